// The front page. It asks for speech as any other client does.

import { ListenBox } from "./listen.js";
import { ask, asSentence, blobOfBase64 } from "./requests.js";

const [key, voice, unlock] = ["key", "voice", "unlock"].map(id => document.getElementById(id));
const headers = () => (key ? { Authorization: `Bearer ${key.value}` } : {});
const box = new ListenBox({ speak });

async function speak(input, signal) {
  const json = { input, voice: voice.value || null, response_format: "wav", timestamp_granularities: ["word"] };
  const response = await ask("v1/audio/speech", { json, signal, headers: headers() });
  const lines = (await response.text()).split("\n\n").filter(Boolean);
  const events = lines.map(line => JSON.parse(line.slice("data: ".length)));
  const { error } = events.pop();
  if (error) throw new Error(asSentence(error.message));
  const unreadable = events.flatMap(event => event.unreadable);
  return {
    sound: new Blob(events.map(event => blobOfBase64(event.audio)), { type: "audio/wav" }),
    words: events.flatMap(event => event.words),
    note: unreadable.length ? `The voice cannot read ${unreadable.join(", ")}.` : "",
  };
}

async function listVoices() {
  try {
    const { voices } = await (await ask("v1/audio/voices", { headers: headers() })).json();
    voice.replaceChildren(...voices.map(({ id }) => new Option(id, id)));
    if (unlock) unlock.hidden = true;
    box.tell("");
    box.input.focus();
  } catch (error) {
    box.tell(error.status === 401 ? "That is not the server's key." : error.message, "bad");
  }
}

const base = new URL("v1", location.href).href;
const authorization = key ? ' -H "Authorization: Bearer $VOICECLUST_KEY"' : "";
document.getElementById("base").textContent = base;
document.getElementById("example").textContent =
  `curl ${base}/audio/speech${authorization} -d '{"input": "Good morning."}' -o morning.mp3`;
if (unlock) {
  unlock.addEventListener("submit", event => {
    event.preventDefault();
    listVoices();
  });
} else {
  listVoices();
}
