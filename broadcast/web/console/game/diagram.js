// The shared chess board, within a screen's description.

import { Board } from "../../board.js";
import { h, redraw } from "../view.js";

const diagrams = new WeakMap();

/** `position` is what `Board.show` takes. `onTap` gets a square's name and the FEN letter on it. */
export function boardView(position, { coordinates = true, onTap = null } = {}) {
  function draw(node) {
    if (!diagrams.has(node)) {
      const tapped = (square, letter) => {
        diagrams.get(node).onTap(square, letter);
        redraw();
      };
      diagrams.set(node, { board: new Board(node, { coordinates, onTap: onTap && tapped }) });
    }
    Object.assign(diagrams.get(node), { onTap }).board.show(position);
  }
  return h("div", { draw });
}
