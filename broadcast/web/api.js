// Asking the server over HTTP, as the public or with a staff token.

import { NEEDS_HTTPS, maySendToken, showHttpsOffer } from "./https.js";

const TIMEOUT_MS = 20000;
/** Where the console keeps its token, in `localStorage`. */
export const CONSOLE_TOKEN_KEY = "boardcast.console.token";

// Safari lacks this before iOS 16.
AbortSignal.timeout ??= (milliseconds) => {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), milliseconds);
  return controller.signal;
};

/** A refusal, with the server's one sentence as its message. `status` is 0 if there was no answer. */
export class Refusal extends Error {
  constructor(status, message, code = null) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** The token in the address's `#token=`, or null. */
export const tokenInAddress = () => new URLSearchParams(location.hash.slice(1)).get("token");

/** Every token passes here on its way to the server. Throws a Refusal if this page may not send one. */
export function sendable(token) {
  if (!maySendToken) throw new Refusal(403, NEEDS_HTTPS);
  return token;
}

/**
 * The token in the address, which is then wiped so that it can be shared or shown; or else the one last kept.
 * A page that may not send it gets null, and offers its HTTPS address. `canStay` says that it works without.
 */
export function takeToken(storage, key, { canStay = false } = {}) {
  const given = tokenInAddress();
  if (!maySendToken) {
    const token = given ?? storage.getItem(key);
    storage.removeItem(key);
    if (token || !canStay) showHttpsOffer(token, { canStay });
    return null;
  }
  if (given) {
    storage.setItem(key, given);
    history.replaceState(null, "", location.pathname + location.search);
  }
  return storage.getItem(key);
}

/** The Response, or a thrown Refusal. `json` is sent as the body; other options are those of `fetch`. */
export async function request(url, { token, json, headers, ...options } = {}) {
  const response = await fetch(url, {
    signal: AbortSignal.timeout(TIMEOUT_MS),
    body: json && JSON.stringify(json),
    headers: {
      ...(token && { Authorization: `Bearer ${sendable(token)}` }),
      ...(json && { "Content-Type": "application/json" }),
      ...headers,
    },
    ...options,
  }).catch(() => {
    throw new Refusal(0, "the server could not be reached");
  });
  if (response.status < 400) return response;
  const { detail, code } = await response.json().catch(() => ({}));
  const unexplained = `the server could not do that (error ${response.status})`;
  throw new Refusal(response.status, typeof detail === "string" ? detail : unexplained, code);
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const getJson = async (url, token) => (await request(url, { token })).json();

/** Saves what a route gives as a file. A plain link would not carry the token. */
export async function download(url, name, token) {
  saveBlob(await (await request(url, { token })).blob(), name);
}

export function saveBlob(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), TIMEOUT_MS);
}
