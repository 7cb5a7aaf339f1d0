// What all parts of the page share: the server's state, and small helpers for the document.

import { ask } from "./requests.js";

const meta = document.querySelector("meta[name=studio]");
export const studio = { id: meta.content, ...meta.dataset };
export const byId = id => document.getElementById(id);

const watchers = [];
let sent = 0, shown = 0;

/** `show(state)` is called with each new state of the server. */
export function watch(show) {
  watchers.push(show);
}

/** Sends an action, shows the state that comes back, and gives the answer. `options` are those of `ask`. */
export async function act(path, json = {}, { query = {}, ...options } = {}) {
  const number = ++sent;
  const response = await ask(addressOf(path, query), options.body ? options : { json, ...options });
  const answer = await response.json();
  // An answer may overtake an earlier one, whose state is then the older. A take's is always news.
  if (number > shown || answer.take) watchers.forEach(show => show(answer.state));
  shown = Math.max(number, shown);
  return answer;
}

export function addressOf(path, query = {}) {
  return `${path}?${new URLSearchParams({ ...query, studio: studio.id })}`;
}

/** Runs an action, and shows its failure in the element with that id. */
export async function reporting(id, action) {
  byId(id).textContent = "";
  try {
    await action();
  } catch (error) {
    byId(id).textContent = error.message;
  }
}

/** An element. Its children may be strings, which always stay text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Words in the speaker's language, which keep their own direction among ours. */
export function ownWords(text) {
  return element("bdi", { lang: studio.language }, text);
}

/** A screen reader announces a text again each time that it is set, even if it is the same. */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function pause(seconds) {
  return new Promise(resolve => setTimeout(resolve, 1000 * seconds));
}

export function silence() {
  document.querySelectorAll("audio").forEach(audio => audio.pause());
}

export function playTake(name) {
  silence();
  byId("take-player").src = `takes/${name}`;
  byId("take-player").play().catch(() => {});
}
