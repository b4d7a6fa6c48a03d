// A small board for each of several, to choose from.

import { Board, marksOf } from "./board.js";
import { classes, element, showText } from "./dom.js";
import { START_FEN, headline, labelOf } from "./record.js";

export class Wall {
  #root;
  #choose;
  #cards = new Map();

  constructor(root, choose) {
    [this.#root, this.#choose] = [root, choose];
  }

  show(boards, chosen) {
    this.#root.hidden = boards.size < 2;
    for (const [number, card] of this.#cards) card.button.hidden = !boards.has(number);
    for (const { board: number, fen, record, camera } of this.#root.hidden ? [] : boards.values()) {
      const card = this.#cards.get(number) ?? this.#add(number);
      const playing = record?.status === "playing" && record.plies.length;
      const lost = camera.state === "lost";
      card.board.show({ fen: fen ?? START_FEN, marks: marksOf(record?.plies.at(-1)) });
      card.button.ariaPressed = String(number === chosen);
      card.state.className = classes({
        warning: lost || ["needs_attention", "result_needed"].includes(record?.status),
      });
      showText(
        card.state,
        lost ? "Camera lost" : playing ? labelOf(record, record.plies.length - 1) : headline(record),
      );
    }
  }

  #add(number) {
    const [diagram, state] = [element("span", { ariaHidden: "true" }), element("span")];
    const words = element("span", { className: "words" }, element("b", {}, `Board ${number}`), state);
    const button = element("button", { onclick: () => this.#choose(number) }, diagram, words);
    this.#root.append(button);
    this.#cards.set(number, { button, state, board: new Board(diagram) });
    return this.#cards.get(number);
  }
}
