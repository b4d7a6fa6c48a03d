// Taking a round from its pairings to its close.

import { change } from "../actions.js";
import { roundIn } from "../state.js";
import { button, confirmSheet } from "../widgets.js";
import { count } from "../words.js";

const advance = ({ id, number }, step, done) => change(`Round ${number} ${done}`, "POST", `/api/rounds/${id}/${step}`);

export const unfinished = (round) => round.pairings.filter(({ status }) => status !== "finished");

export const armRound = (round) => advance(round, "arm", "is armed");

export async function startRound(round) {
  const [live, start] = [roundIn("live"), () => advance(round, "start", "is live")];
  if (!live || !unfinished(live).length) return start();
  const text = `That closes round ${live.number}, where ${count(unfinished(live).length, "game has", "games have")} no result. A board that is still in play joins round ${round.number} when it is free.`;
  confirmSheet(`Start round ${round.number}?`, text, "Start", start, "good");
}

export async function closeRound(round) {
  const [open, close] = [unfinished(round).length, () => advance(round, "close", "is closed")];
  if (!open) return close();
  const text = `${count(open, "game has", "games have")} no result. One that is in play is followed to its end, and the rest wait for sign-off.`;
  confirmSheet(`Close round ${round.number}?`, text, "Close the round", close, "primary");
}

export const newRoundButtons = (look = "primary") => [
  button("Import pairings", "#/rounds/import", { look, symbol: "upload" }),
  button("Type them", "#/rounds/new", { symbol: "keyboard" }),
];
