// Requests to our own server. A failure is thrown as an Error whose message can be shown to the user.

/** Gives the Response. `json` is sent as the body, and the other options are those of `fetch`. */
export async function ask(path, { json, ...options } = {}) {
  if (json !== undefined) {
    const headers = { "Content-Type": "application/json", ...options.headers };
    options = { method: "POST", ...options, headers, body: JSON.stringify(json) };
  }
  let response;
  try {
    response = await fetch(path, options);
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is it still running?");
  }
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  const message = asSentence(answer?.error?.message ?? response.statusText);
  throw Object.assign(new Error(message), { status: response.status });
}

/** The server words its errors for a terminal, with no capital and no full stop. */
export function asSentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");
}

/** Sound that came inside JSON. */
export function blobOfBase64(text, type = "audio/wav") {
  return new Blob([Uint8Array.from(atob(text), character => character.charCodeAt(0))], { type });
}
