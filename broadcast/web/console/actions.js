// Doing things: one at a time, each told of afterwards, with a way back.

import { Refusal } from "../api.js";
import { sentence } from "../dom.js";
import { parse, request } from "./api.js";
import { closeSheet, sheet } from "./sheets.js";
import { refresh } from "./state.js";
import { settle } from "./thumbs.js";
import { redraw } from "./view.js";

const TOAST_MS = { plain: 4000, undoable: 10000 };

/** `toast` has `text`, and either `bad` or, if the change can be undone, its journal `entry`. */
export const messages = { toast: null };
let timer = null;

export function tell(text, { bad = false, entry = null } = {}) {
  clearTimeout(timer);
  messages.toast = text ? { text, bad, entry } : null;
  if (text && !bad) timer = setTimeout(tell, entry ? TOAST_MS.undoable : TOAST_MS.plain);
  redraw();
}

/** Runs what a button stands for, unless something else is under way. A refusal is shown, and stays. */
export async function perform(task) {
  if (document.body.hasAttribute("data-busy")) return;
  document.body.toggleAttribute("data-busy", true);
  if (messages.toast?.bad) tell();
  sheet.error = null;
  try {
    await task();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (sheet.view) sheet.error = sentence(error.message);
    else tell(sentence(error.message), { bad: true });
  } finally {
    document.body.removeAttribute("data-busy");
    settle();
    redraw();
  }
}

/** Makes a change, closes the sheet that asked for it and says `done`. Returns the server's answer. */
export async function change(done, method, path, body) {
  const response = await request(method, path, body);
  const answer = await parse(response);
  await refresh();
  closeSheet();
  tell(done, { entry: response.headers.get("Journal-Entry") });
  return answer;
}

export async function undo(entry) {
  await request("POST", `/api/journal/${entry}/undo`);
  await refresh();
  tell("Undone");
}
