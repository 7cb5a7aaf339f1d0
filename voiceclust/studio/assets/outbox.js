// A take waits in the browser's own storage until the server has it, so it outlives both the server and the tab.

import { act, pause, studio } from "./page.js";

const RETRY_SECONDS = 1;
const INVALID = 422;

function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** A browser may forbid storage. The take then waits only in memory, and the page warns before it closes. */
async function inStorage(use) {
  try {
    const opening = indexedDB.open(`studio-${studio.id}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore("takes", { keyPath: "upload" });
    const database = await outcome(opening);
    const transaction = database.transaction("takes", "readwrite");
    const request = use(transaction.objectStore("takes"));
    await new Promise(resolve => (transaction.oncomplete = transaction.onabort = resolve));
    database.close();
    return request.result;
  } catch {
    return undefined;
  }
}

/** The takes that an earlier page could not deliver. */
export async function waitingTakes() {
  return (await inStorage(store => store.getAll())) ?? [];
}

/** Sends {upload, sound, rate, text, purpose} until the server answers. `onDelay(error)` hears of each failure. */
export async function deliver(take, onDelay) {
  const { sound, ...query } = take;
  await inStorage(store => store.put(take));
  for (;;) {
    const answer = await act("takes", null, { method: "POST", body: sound, query }).catch(error => error);
    const hasFailed = answer instanceof Error;
    if (hasFailed && answer.status !== INVALID) {
      onDelay(answer);
      await pause(RETRY_SECONDS);
      continue;
    }
    await inStorage(store => store.delete(take.upload));
    if (hasFailed) throw answer;
    return answer.take;
  }
}
