// Starts the page, shows the progress, and keeps in touch with the server.

import { Corrector } from "./corrector.js";
import { act, addressOf, byId, counted, element, ownWords, setText, studio, watch } from "./page.js";
import { Recorder } from "./recorder.js";
import { ask } from "./requests.js";
import { TakeList } from "./takes.js";

const SOON_MS = 500, SELDOM_MS = 5000;
let timer, shownProgress;

function showTotals({ seconds, recordings, voice, build_command }) {
  setText("minutes", (seconds / 60).toFixed(1));
  setText("recordings", recordings.toLocaleString("en"));
  setText("in-voice", voice.recordings.toLocaleString("en"));
  setText("build-command", build_command);
  byId("download").disabled = !voice.recordings;
}

function showProgress({ progress }) {
  if (shownProgress === (shownProgress = JSON.stringify(progress))) return;
  const { phones, rare, rare_count, enough } = progress;
  const shares = {
    "Sounds": phones ? 1 - rare_count / phones : 0,
    "Pairs of sounds": progress.pairs,
    "Beginnings": progress.beginnings,
    "Endings": progress.endings,
  };
  const rows = Object.entries(phones ? shares : {}).map(([name, share]) => {
    const filled = element("i"), percent = `${Math.floor(100 * share)}%`;
    filled.style.width = percent;
    const cells = [element("td", {}, element("span", { className: "bar" }, filled)), element("td", {}, percent)];
    return element("tr", {}, element("th", { scope: "row" }, name), ...cells);
  });
  byId("coverage").tBodies[0].replaceChildren(...rows);
  setText("kinds", `You have recorded ${counted(progress.short, "short phrase")} and ${counted(progress.questions, "question")}.`);
  const lack = `${counted(rare_count, "sound")} ${rare_count === 1 ? "has" : "have"} fewer than ${enough} examples`;
  const rareText = rare_count ? `${lack}${rare_count > rare.length ? ". Here are the rarest" : ""}:` : `Every sound has ${enough} examples or more.`;
  setText("rare-text", phones ? rareText : "Start the studio with --text, and it will show what the recordings lack.");
  const chip = ({ phone, word }) => element("li", {}, element("b", {}, ownWords(phone)), " in ", ownWords(word));
  byId("rare").replaceChildren(...rare.map(chip));
}

/** The page asks often only while the voice is being built, or while the server is away. */
function askAgain(isUrgent) {
  clearTimeout(timer);
  timer = setTimeout(refresh, isUrgent ? SOON_MS : SELDOM_MS);
}

async function refresh() {
  try {
    await act("state");
  } catch (error) {
    const advice = error.status ? "" : " Start the studio again, and this page will go on where it was.";
    setText("connection", error.message + advice);
    askAgain(!error.status);
  }
}

async function download() {
  const message = byId("download-message");
  message.className = "message";
  message.textContent = "Packing the voice…";
  try {
    const file = await (await ask(addressOf("voice"), { method: "POST" })).blob();
    const link = element("a", { href: URL.createObjectURL(file), download: `${studio.name}.voice` });
    link.click();
    message.className = "message good";
    message.textContent = `${link.download} is ready, with ${(file.size / 1e6).toFixed(1)} MB. Look in your downloads.`;
  } catch (error) {
    message.className = "message bad";
    message.textContent = error.message;
  }
}

const recorder = new Recorder();
const want = sentence => recorder.want(sentence);
new Corrector(want);
new TakeList(want);
watch(showTotals);
watch(showProgress);
watch(state => {
  setText("connection", "");
  askAgain(state.voice.is_busy);
});
byId("download").onclick = download;
await refresh();
await recorder.sendWaitingTakes();
