// A board with its players, as the wall and the hall screen show it. Its styles are in parts.css.

import { Board, marksOf } from "./board.js";
import { element, showText } from "./dom.js";
import { nextPairingText, otherRoundText } from "./lineup.js";
import { START_FEN, headline } from "./record.js";
import { Seat } from "./seat.js";
import { dotted } from "./wording.js";

const REASONS = {
  checkmate: "mate",
  stalemate: "stalemate",
  resignation: "resigned",
  time: "on time",
  agreement: "agreed",
  claim: "claimed",
  forfeit: "forfeit",
  double_forfeit: "forfeit",
};

/** A few words on a board, and whether they are a warning. */
function stateOf({ tile, camera, lineup }) {
  if (tile?.status === "finished") return [dotted(headline(tile), REASONS[tile.reason_code]), false];
  if (camera.state === "lost") return ["Camera lost", true];
  if (lineup.waiting) return ["Not started", false];
  if (tile?.status !== "playing") return [headline(tile), Boolean(tile)];
  return [tile.last?.label.replace("...", "…") ?? "Not started", false];
}

export class Tile {
  #seats = { black: new Seat(), white: new Seat() };
  #diagram = element("div", { ariaHidden: "true" });
  #board = new Board(this.#diagram, { coordinates: false });
  #state = element("span", { className: "state clip" });
  #name = element("b");
  #next = element("p", { className: "next", hidden: true });

  /** `beside` goes next to the board. */
  constructor(root, number, beside = null) {
    this.root = root;
    root.classList.add("tile");
    root.dataset.board = number;
    root.append(
      element("div", { className: "caption" }, this.#name, this.#state),
      this.#seats.black.root,
      element("div", { className: "diagram" }, this.#diagram, beside),
      this.#seats.white.root,
      this.#next,
    );
    this.#name.textContent = `Board ${number}`;
  }

  /** The words of a TileState, which are cheap; `showPosition` is for tiles that are in sight. */
  show(state, event, now) {
    showText(this.#name, dotted(`Board ${state.board}`, otherRoundText(state, event)));
    showText(this.#next, nextPairingText(state));
    const [text, warning] = stateOf(state);
    showText(this.#state, text);
    this.#state.classList.toggle("warning", warning);
    for (const [side, seat] of Object.entries(this.#seats)) seat.showTile(state, side, now);
  }

  showPosition({ tile }) {
    this.#diagram.classList.toggle("waiting", !tile);
    this.#board.show({ fen: tile?.fen ?? START_FEN, marks: marksOf({ ...tile?.last, fen: tile?.fen }) });
  }

  tick(now) {
    for (const seat of Object.values(this.#seats)) seat.tick(now);
  }
}
