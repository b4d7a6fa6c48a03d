// What may happen to one pairing.

import { change } from "../actions.js";
import { peopleOf, playersView } from "../people.js";
import { closeSheet, openSheet } from "../sheets.js";
import { isInPlay } from "../state.js";
import { h } from "../view.js";
import { button, buttons, confirmSheet, digits, field, form, hint, input } from "../widgets.js";

const DONE = {
  late: "waits until you start it",
  start: "its game has begun",
  restart: "its game begins again",
  swap: "colours swapped",
  forfeit: "forfeit given",
  use: "that game is now the pairing's",
  move: "pairing moved",
};
const FORFEITS = { "1-0": ["+ −", "White wins"], "0-0": ["− −", "Neither came"], "0-1": ["− +", "Black wins"] };

export const pairingAction = ({ id, board }, action, fields) =>
  change(`Board ${board}: ${DONE[action]}`, "POST", `/api/pairings/${id}`, { action, ...fields });

function openForfeit(pairing) {
  const choice = ([result, [label, detail]]) =>
    button(label, () => pairingAction(pairing, "forfeit", { result }), { look: "result", detail });
  openSheet(`Forfeit on board ${pairing.board}`, () => [
    playersView(peopleOf(pairing)),
    h("div.trio.choices", Object.entries(FORFEITS).map(choice)),
  ]);
}

function openMove(pairing) {
  const draft = { board: "" };
  openSheet(`Move the pairing of board ${pairing.board}`, () =>
    form(
      () => pairingAction(pairing, "move", { board: Number(draft.board) }),
      playersView(peopleOf(pairing)),
      field("To board", input(draft, "board", { ...digits(3), required: true, autofocus: true })),
      hint(
        "The names move; cameras and recorded moves stay with their tables. Whoever is paired there takes this board.",
      ),
      buttons(button("Cancel", closeSheet), button("Move", "submit", { look: "primary" })),
    ),
  );
}

/** For a menu. The pairing has its `round`. */
export function pairingItems(pairing) {
  const { game, late, round, board, status } = pairing;
  const act = (action) => () => pairingAction(pairing, action);
  const restart = () =>
    confirmSheet(
      `Restart the game on board ${board}?`,
      "Its moves so far are taken for a warm-up, and no longer shown.",
      "Restart",
      act("restart"),
    );
  const cutShort = () =>
    confirmSheet(
      `Start it on board ${board}?`,
      "Another game is still in play there, and will no longer be followed.",
      "Start",
      act("start"),
    );
  const canWait = !late && round.state !== "closed" && (!game || (status === "playing" && !isInPlay(board)));
  const isArmed = round.state !== "draft";
  return [
    !game &&
      isArmed && { label: "Start its game now", symbol: "play", action: isInPlay(board) ? cutShort : act("start") },
    canWait && {
      label: "Starts late",
      detail: "Its moves are a warm-up until you start it",
      symbol: "clock",
      action: act("late"),
    },
    { label: "Swap colours", detail: "The players sit the other way round", symbol: "flip", action: act("swap") },
    isArmed && { label: "Forfeit…", symbol: "flag", action: () => openForfeit(pairing) },
    { label: "Move to another board…", symbol: "arrow", action: () => openMove(pairing) },
    game && { label: "Restart the game…", symbol: "undo", action: restart },
  ];
}
