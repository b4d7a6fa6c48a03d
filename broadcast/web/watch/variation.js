// Moves that are tried on the board, and were not played in the game.

import { byId, classes, element, fill } from "../dom.js";
import { fenAfter } from "../record.js";
import { numberedMoves } from "../wording.js";

/** The server takes no longer variation. */
export const MAX_VARIATION_PLIES = 60;

export class Variation {
  /** Each has `uci`, `san` and `fen`. */
  moves = [];
  /** How many of the moves are on the board. */
  shown = 0;

  /** It branches off after `ply` of the record's half-moves. */
  constructor(record, ply) {
    this.game = record.game;
    this.ply = ply;
    this.start_fen = fenAfter(record, ply);
  }

  get played() {
    return this.moves.slice(0, this.shown);
  }

  /** A move that differs from the next one replaces the rest. */
  play(move) {
    if (this.moves[this.shown]?.uci !== move.uci) this.moves = [...this.played, move];
    this.shown += 1;
  }
}

/** Lists a variation's moves, or hides the list for null. `onShow` gets the number of moves to put on the board. */
export function showVariation(variation, onShow) {
  byId("variation").hidden = !variation;
  if (!variation) return;

  const list = byId("variation-moves");
  const button = (text, index) => {
    const className = classes({ current: index + 1 === variation.shown });
    return element("button", { className, onclick: () => onShow(index + 1) }, text);
  };
  const isRedrawn = fill(list, variation, () => numberedMoves(variation.start_fen, variation.moves).map(button));
  const current = list.querySelector(".current");
  if (isRedrawn && current) list.scrollTo(current.offsetLeft - list.clientWidth / 2, current.offsetTop);
}
