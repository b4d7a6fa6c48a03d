// What an arbiter says about a game.

import { resultText } from "../../record.js";
import { AS_SIGNED_IN } from "../../shell.js";
import { UPLOAD_BOARD } from "../../wording.js";
import { change } from "../actions.js";
import { playersView } from "../people.js";
import { openSheet } from "../sheets.js";
import { h } from "../view.js";
import { button, confirmSheet, field, select } from "../widgets.js";
import { placeText } from "../words.js";

const RESULTS = { "1-0": "White won", "1/2-1/2": "Draw", "0-1": "Black won" };
const REASONS = {
  resignation: { label: "Resignation", results: ["1-0", "0-1"] },
  time: { label: "Time", results: ["1-0", "1/2-1/2", "0-1"] },
  agreement: { label: "Agreement", results: ["1/2-1/2"] },
  claim: { label: "Claim: repetition or fifty moves", results: ["1/2-1/2"] },
  forfeit: { label: "Forfeit", results: ["1-0", "0-1"] },
};

export const gamePath = (board, game) => `/api/boards/${board}/games/${game}`;
export const gameHash = (board, game) => `#/boards/${board}/games/${game}`;
export const reviewPath = (board, game) => `/board/${board}/game/${game}/review${AS_SIGNED_IN}`;
export const reviewButton = (board, game) => button("Review", reviewPath(board, game), { target: "_blank", rel: "noopener" });

/** `done` is what to tell the user afterwards, if anything. */
export const command = (board, game, done, order) =>
  change(done && `${board === UPLOAD_BOARD ? `Game ${game}` : `Board ${board}`}: ${done}`, "POST", `/api/boards/${board}/commands`, { game, command: order });

export const sign = (board, game) => command(board, game, "signed off", { type: "sign" });
const signUnfinished = (board, game) =>
  command(board, game, "signed off with no result", { type: "sign", no_result: true });
export const resume = (board, game) => command(board, game, "play goes on", { type: "resume" });

export async function giveResult(board, game, result, reason) {
  const text = resultText(result);
  const send = (overrule) => command(board, game, text, { type: "result", result, reason, overrule });
  try {
    await send(false);
  } catch (error) {
    if (error.code !== "result_contradicts_board") throw error;
    const [contradiction] = error.message.split(";"); // What follows is advice for programs.
    const question = `Really ${text} ${placeText(board)}?`;
    confirmSheet(question, `${contradiction.replace(/[\d/]+-[\d/]+/g, resultText)}.`, `Give ${text}`, () => send(true));
  }
}

export const resultButtons = (board, game, { explained = false, reason = null } = {}) =>
  Object.entries(RESULTS).map(([result, detail]) =>
    button(resultText(result), () => giveResult(board, game, result, reason), {
      look: "result",
      disabled: Boolean(reason) && !REASONS[reason].results.includes(result),
      ...(explained ? { detail } : { title: detail }),
    }),
  );

export function openResult(board, game, people, status) {
  const draft = { reason: "" };
  const reasons = [["", "Not given"], ...Object.entries(REASONS).map(([reason, { label }]) => [reason, label])];
  openSheet(`Result ${placeText(board)}`, () => [
    playersView(people),
    field("Reason", select(draft, "reason", reasons)),
    h("div.trio.choices", resultButtons(board, game, { explained: true, reason: draft.reason || null })),
    status !== "finished" && button("Sign it off with no result", () => signUnfinished(board, game), { look: "quiet" }),
  ]);
}
