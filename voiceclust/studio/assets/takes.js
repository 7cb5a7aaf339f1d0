// The list of takes, newest first.

import { act, byId, counted, element, ownWords, playTake, reporting, setText, watch } from "./page.js";

const FEW = 5;

export class TakeList {
  showsAll = false;

  /** `want(sentence)` makes a sentence the next one to record. */
  constructor(want) {
    this.want = want;
    watch(state => this.show(state.takes));
    byId("all-takes").onclick = () => {
      this.showsAll = !this.showsAll;
      this.show(this.takes);
    };
  }

  show(takes) {
    this.takes = takes;
    const newest = takes.toReversed();
    const shown = newest.filter((take, place) => this.showsAll || place < FEW || (take.in_use && take.left_out));
    setText("takes-note", takes.length ? "No take is ever deleted. One that is set aside can be used again." : "Each take will be listed here.");
    byId("all-takes").hidden = takes.length <= FEW;
    setText("all-takes", this.showsAll ? "Show only the latest" : `Show all ${counted(takes.length, "take")}`);
    if (this.drawn === (this.drawn = JSON.stringify(shown))) return;
    const focused = byId("takes").contains(document.activeElement) && document.activeElement.id;
    byId("takes").replaceChildren(...shown.map(take => this.row(take)));
    if (focused) (byId(focused) ?? byId("takes-heading")).focus();
  }

  row(take) {
    const { name, text } = take;
    const button = (kind, label, action) => {
      const made = element("button", { id: `${name}-${kind}`, onclick: () => reporting("takes-message", action) }, label);
      made.setAttribute("aria-describedby", name);
      return made;
    };
    const status = element("span", { className: "aside" }, `${statusOf(take)} · ${take.seconds.toFixed(1)} s`);
    status.classList.toggle("wrong", take.in_use && take.left_out);
    const buttons = [
      button("play", "Play", () => playTake(name)),
      button("again", "Record again", () => this.want(text)),
      button("move", take.in_use ? "Set aside" : "Use this", () => act(take.in_use ? "set-aside" : "use", { take: name })),
    ];
    const about = element("div", { className: "about", id: name }, ownWords(text), status);
    return element("li", {}, about, element("div", { className: "controls" }, ...buttons));
  }
}

function statusOf({ in_use, left_out, verdict }) {
  if (in_use) return left_out ? "Left out of the voice, since it does not sound like its sentence" : "In use";
  const kinds = verdict?.problems.map(problem => problem.kind).join(", ");
  const status = verdict?.purpose === "test" ? "Test" : "Set aside";
  return kinds ? `${status}: ${kinds}` : status;
}
