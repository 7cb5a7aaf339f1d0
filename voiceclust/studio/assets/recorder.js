// The card on which the speaker records. Its steps are off, opening, ready, recording and saving.

import { Microphone } from "./microphone.js";
import { deliver, waitingTakes } from "./outbox.js";
import { act, byId, element, ownWords, playTake, reporting, setText, silence, studio, watch } from "./page.js";

const FLOOR_DB = -60, GOOD_DB = -30, LOUD_DB = -3;
const FALL_DB = 1.2; // The meter falls by this much for each block, slowly enough to be read.
const BUTTON = { off: "Turn on the microphone", opening: "Turning it on…", recording: "Stop" };
const NO_SENTENCE = "There are no more sentences. Add your own below, or start the studio again with another --text.";

/** A browser may forbid storage, and must then still record. */
function remembered() {
  try {
    return localStorage;
  } catch {
    return {};
  }
}

export class Recorder {
  step = "off";
  sentence = null;
  peak = FLOOR_DB;

  constructor() {
    this.microphone = new Microphone({ onPeak: peak => this.showPeak(peak), onLost: () => this.lose() });
    watch(state => this.follow(state));
    byId("record").onclick = () => this.press();
    byId("skip").onclick = () => this.skip();
    byId("test").onclick = () => this.test();
    byId("device").onchange = () => this.changeDevice();
    byId("own").onsubmit = event => {
      event.preventDefault();
      reporting("own-message", async () => {
        await this.want(byId("own-text").value);
        byId("own-text").value = "";
      });
    };
    document.addEventListener("keydown", event => this.onKey(event));
    window.addEventListener("beforeunload", event => this.isBusy && event.preventDefault());
  }

  get isBusy() {
    return this.step === "recording" || this.step === "saving";
  }

  async sendWaitingTakes() {
    for (const take of await waitingTakes()) await this.save(take, "off");
  }

  follow(state) {
    // The first session begins with a test, and a later one goes straight on.
    this.isTesting ??= !state.takes.some(take => take.in_use || take.verdict?.problems.length === 0);
    this.next = state.sentence;
    this.show();
  }

  onKey(event) {
    if (event.key === "Escape" && this.step === "recording") this.stop("abandoned");
    // Any other control has its own use for the space bar, unless a take must be stopped.
    const isOurs = this.step === "recording" || !event.target.closest("input, textarea, select, summary, audio, button:not(#record)");
    if (event.key !== " " || !isOurs || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (!event.repeat) this.press();
  }

  press() {
    if (this.step === "off") this.open(remembered().microphone);
    else if (this.step === "ready" && this.sentence) this.start();
    else if (this.step === "recording") this.stop(this.isTesting ? "test" : "reading");
  }

  async open(deviceId) {
    this.show("opening");
    try {
      await this.microphone.open(deviceId);
    } catch (error) {
      this.show("off");
      return this.tell("bad", [error.message]);
    }
    const devices = await this.microphone.devices();
    byId("device").replaceChildren(...devices.map(one => new Option(one.label || "Microphone", one.deviceId)));
    byId("device").value = this.microphone.deviceId;
    this.show("ready");
    if (this.microphone.isProcessed) {
      this.tell("bad", ["This browser alters the microphone's sound, which harms a voice. Use Firefox or Chrome."]);
    } else this.tell("", []);
    this.announce(byId("guide").textContent);
  }

  async changeDevice() {
    if (this.step !== "ready") return;
    remembered().microphone = byId("device").value;
    this.isTesting = true;
    await this.open(byId("device").value);
  }

  async lose() {
    if (this.step === "recording") await this.stop("abandoned");
    this.microphone.close();
    this.show("off");
    this.tell("bad", ["The microphone has been disconnected. Plug it in, and turn it on again."]);
  }

  start() {
    silence();
    this.microphone.start();
    this.show("recording");
    this.tell("", []);
    this.limit = setTimeout(() => this.press(), 1000 * studio.maxSeconds);
  }

  async stop(purpose) {
    clearTimeout(this.limit);
    this.show("saving");
    const sound = await this.microphone.stop();
    const upload = `${Date.now()}-${crypto.randomUUID()}`;
    await this.save({ upload, sound, rate: this.microphone.sampleRate, text: this.sentence, purpose }, "ready");
  }

  async save(recorded, stepAfter) {
    this.show("saving");
    const onDelay = error => this.tell("bad", [`Not saved yet. ${error.message} This page keeps the take, and tries again.`]);
    try {
      const take = await deliver(recorded, onDelay);
      if (recorded.purpose === "test" && !take.verdict.problems.length) this.isTesting = false;
      this.show(stepAfter);
      this.showVerdict(take);
    } catch (error) {
      this.show(stepAfter);
      this.tell("bad", [`Nothing was recorded. ${error.message}`]);
    }
  }

  showVerdict({ name, verdict: { problems, purpose, level, contrast } }) {
    const advice = problems.map(problem => problem.advice);
    const play = element("button", { onclick: () => this.andGoOn(() => playTake(name)) }, "Play it");
    const use = element("button", { onclick: () => this.useAnyway(name) }, "Use it anyway");
    const levels = `Your voice is at ${level} dB, and rises ${contrast} dB above the noise.`.replace("-", "−");
    if (purpose === "abandoned") this.tell("plain", ["That take is set aside. Read the sentence again."], [play]);
    else if (purpose === "test" && advice.length) this.tell("bad", [...advice, "Then test again."], [play]);
    else if (purpose === "test") this.tell("good", [`The room and the microphone are good. ${levels}`], [play]);
    else if (advice.length) this.tell("bad", [...advice, "Then record it again."], [play, use]);
    else this.tell("good", ["Saved."], [play]);
    this.announce(byId("verdict-text").innerText);
  }

  useAnyway(name) {
    this.andGoOn(async () => {
      await act("use", { take: name });
      this.tell("good", ["Saved, and put in the corpus."]);
      this.announce("Saved.");
    });
  }

  skip() {
    this.andGoOn(async () => {
      if (this.isTesting) this.isTesting = false;
      else await act("skip", { sentence: this.sentence });
      this.show();
      this.tell("", []);
      this.announce("");
    });
  }

  test() {
    if (this.step !== "ready") return;
    this.isTesting = true;
    this.show();
    this.tell("", []);
    byId("record").focus();
  }

  /** Makes a sentence the next one, and brings the speaker to it. */
  async want(sentence) {
    await act("want", { sentence });
    if (this.isBusy) return;
    this.tell("", []);
    byId("recorder").scrollIntoView();
    byId("record").focus({ preventScroll: true });
  }

  /** Runs a button's action, and gives the space bar back to recording. */
  async andGoOn(action) {
    byId("record").focus();
    try {
      await action();
    } catch (error) {
      this.tell("bad", [error.message]);
    }
  }

  show(step = this.step) {
    this.step = byId("recorder").dataset.step = step;
    // A sentence stays for as long as its take is under way.
    if (!this.isBusy) this.sentence = this.next;
    const isTest = this.isTesting && step !== "off";
    setText("sentence", this.sentence ?? (this.next === null ? NO_SENTENCE : ""));
    byId("sentence").classList.toggle("none", !this.sentence);
    byId("sentence").lang = this.sentence ? studio.language : "en";
    setText("record", BUTTON[step] ?? "Record");
    // The button keeps one name, or a screen reader would speak into the take.
    byId("record").ariaLabel = step === "off" || step === "opening" ? null : "Record or stop";
    byId("record").ariaDisabled = step === "saving" || (step === "ready" && !this.sentence);
    byId("skip").hidden = step === "off" || !this.sentence;
    byId("skip").disabled = step !== "ready";
    setText("skip", isTest ? "Skip the test" : "Skip this sentence");
    byId("devices").hidden = step === "off";
    byId("keys").replaceChildren(element("kbd", {}, "Space"), ...this.keys());
    setText("guide", this.guide());
  }

  keys() {
    if (this.step === "off") return [" turns it on."];
    return [" records and stops. ", element("kbd", {}, "Esc"), " abandons a take."];
  }

  guide() {
    if (this.step === "off") return "Find a quiet room. Your recordings stay on this computer.";
    if (this.step === "recording") return "● Recording. Read the sentence, and then stop.";
    if (this.step === "saving") return "Saving…";
    if (this.isTesting) return "First, a test. Read this about 20 cm from the microphone.";
    return this.sentence ? "Read this in your usual voice." : "";
  }

  tell(kind, sentences, buttons = []) {
    const text = sentences.join(" ");
    byId("verdict").className = `message ${kind}`;
    setText("verdict-text", text);
    byId("verdict-actions").replaceChildren(...buttons);
    if (kind === "bad") setText("announcement", text);
  }

  /** A screen reader says this, and then the sentence to read. */
  announce(text) {
    byId("announcement").replaceChildren(`${text} `, this.sentence ? ownWords(this.sentence) : NO_SENTENCE);
  }

  showPeak(peak) {
    this.peak = Math.min(Math.max(20 * Math.log10(peak), this.peak - FALL_DB, FLOOR_DB), 0);
    const meter = byId("meter");
    meter.firstElementChild.style.width = `${100 * (1 - this.peak / FLOOR_DB)}%`;
    meter.className = this.peak > LOUD_DB ? "loud" : this.peak > GOOD_DB ? "good" : "";
    // Some screen readers beep whenever a meter moves.
    if (this.step !== "recording") meter.ariaValueNow = 10 * Math.round(this.peak / 10);
  }
}
