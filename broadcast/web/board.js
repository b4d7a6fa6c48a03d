// A chess board that shows positions. Pieces glide from one to the next. Its styles are in board.css.

import { element, fill, svgElement } from "./dom.js";

const FILES = "abcdefgh";
const NAMES = { k: "king", q: "queen", r: "rook", b: "bishop", n: "knight", p: "pawn" };

export const PROMOTIONS = { q: "Queen", r: "Rook", b: "Bishop", n: "Knight" };

const fileOf = (square) => FILES.indexOf(square[0]);
const rankOf = (square) => square[1] - 1;
const distance = (a, b) => Math.hypot(fileOf(a) - fileOf(b), rankOf(a) - rankOf(b));

/** Square names to FEN letters. */
export function placementOf(fen) {
  const placement = new Map();
  fen
    .split(" ")[0]
    .split("/")
    .forEach((row, down) => {
      [...row.replace(/\d/g, (count) => ".".repeat(count))].forEach((letter, file) => {
        if (letter !== ".") placement.set(FILES[file] + (8 - down), letter);
      });
    });
  return placement;
}

/** The drawing of a FEN letter's piece. */
export const pieceUrl = (letter) => `/static/${letter < "a" ? "w" : "b"}${letter.toUpperCase()}.svg`;

export class Board {
  #root;
  #marks = element("div");
  #coordinates;
  #men = element("div");
  #arrows = svgElement("svg", { viewBox: "0 0 8 8" });
  #pieces = new Map();
  #flipped = false;

  /** Draws in `root`. `onTap` gets the name of a square that is tapped, and the FEN letter on it, if any. */
  constructor(root, { coordinates = true, onTap = null } = {}) {
    this.#root = root;
    this.#coordinates = coordinates ? element("div", { ariaHidden: "true" }) : null;
    root.classList.add("board");
    root.append(this.#marks, this.#coordinates ?? "", this.#men, this.#arrows);
    if (!onTap) return;
    root.classList.add("tappable");
    root.addEventListener("click", (event) => {
      const square = this.squareAt(event);
      onTap(square, this.#pieces.get(square)?.dataset.piece);
    });
  }

  /**
   * `marks` maps a kind (last, check, disputed, selected, target, capture) to its squares. An arrow has `uci`, and may
   * have a `probability`, which sets its weight, and a `kind` (trap, line, drawn), which sets its colour. One that ends
   * where it begins is a ring.
   */
  show({ fen, flipped = false, marks = {}, arrows = [] }) {
    if (fen !== this.#root.dataset.fen || flipped !== this.#flipped) {
      [this.#root.dataset.fen, this.#flipped] = [fen, flipped];
      this.#movePieces(placementOf(fen));
    }
    if (this.#coordinates) fill(this.#coordinates, flipped, () => this.#labels());
    fill(this.#marks, [marks, flipped], () =>
      Object.entries(marks).flatMap(([kind, squares]) =>
        squares.map((square) => this.#put(element("div", { className: `mark ${kind}` }), square)),
      ),
    );
    fill(this.#arrows, [arrows, flipped], () => arrows.map((arrow) => this.#arrow(arrow)));
  }

  /** Holds a square's piece under a pointer, until `drop`. */
  drag(square, { clientX, clientY }) {
    const node = this.#pieces.get(square);
    const { left, top, width } = this.#root.getBoundingClientRect();
    const [x, y] = this.#cell(square);
    node.classList.add("dragged");
    node.style.translate = `${clientX - left - ((x + 0.5) * width) / 8}px ${clientY - top - ((y + 0.5) * width) / 8}px`;
  }

  drop() {
    for (const node of this.#men.querySelectorAll(".dragged")) {
      node.style.translate = "";
      node.getBoundingClientRect(); // It lands before its transition is back, and so does not glide.
      node.classList.remove("dragged");
    }
  }

  #movePieces(placement) {
    const leaving = [...this.#pieces].filter(([square, node]) => placement.get(square) !== node.dataset.piece);
    for (const [square] of leaving) this.#pieces.delete(square);
    for (const [square, letter] of placement) {
      if (!this.#pieces.has(square)) {
        const [nearest] = leaving
          .filter(([, node]) => node.dataset.piece === letter)
          .sort(([a], [b]) => distance(a, square) - distance(b, square));
        if (nearest) leaving.splice(leaving.indexOf(nearest), 1);
        this.#pieces.set(square, nearest ? nearest[1] : this.#newPiece(letter));
      }
      const node = this.#put(this.#pieces.get(square), square);
      node.alt = `${letter < "a" ? "white" : "black"} ${NAMES[letter.toLowerCase()]} on ${square}`;
      if (!node.parentNode) this.#men.append(node);
    }
    for (const [, node] of leaving) node.remove();
  }

  #newPiece(letter) {
    const node = element("img", { className: "piece", src: pieceUrl(letter), draggable: false });
    node.dataset.piece = letter;
    return node;
  }

  #cell(square) {
    return this.#flipped ? [7 - fileOf(square), rankOf(square)] : [fileOf(square), 7 - rankOf(square)];
  }

  /** The square under a pointer, or the nearest one. */
  squareAt({ clientX, clientY }) {
    const { left, top, width } = this.#root.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top].map((at) => Math.max(0, Math.min(7, Math.floor((8 * at) / width))));
    return this.#flipped ? FILES[7 - x] + (y + 1) : FILES[x] + (8 - y);
  }

  #put(node, square) {
    const [x, y] = this.#cell(square);
    node.style.transform = `translate(${x * 100}%, ${y * 100}%)`;
    return node;
  }

  #labels() {
    const label = (square, kind, text) => {
      const shade = (fileOf(square) + rankOf(square)) % 2 ? "on-light" : "on-dark";
      return this.#put(element("span", { className: `coordinate ${kind} ${shade}` }, text), square);
    };
    return [...FILES].flatMap((file, index) => [
      label(file + (this.#flipped ? 8 : 1), "file", file),
      label((this.#flipped ? "a" : "h") + (index + 1), "rank", String(index + 1)),
    ]);
  }

  #arrow({ uci, probability = 0.6, kind = "" }) {
    const [[x, y], [toX, toY]] = [uci.slice(0, 2), uci.slice(2, 4)].map((square) => this.#cell(square));
    const tip = Math.hypot(toX - x, toY - y);
    if (!tip) return svgElement("circle", { class: "ring", cx: x + 0.5, cy: y + 0.5, r: 0.45 });
    const half = 0.035 + 0.09 * probability;
    const [neck, barb] = [tip - 0.2 - 1.8 * half, 0.09 + 1.7 * half];
    const angle = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
    return svgElement("path", {
      class: `arrow ${kind}`,
      d: `M0.3 ${-half}H${neck}V${-barb}L${tip} 0L${neck} ${barb}V${half}H0.3z`,
      transform: `translate(${x + 0.5} ${y + 0.5}) rotate(${angle})`,
      opacity: 0.35 + 0.45 * probability,
    });
  }
}

/** The squares to light up for a ply: where it went, and a king that it checks. */
export function marksOf(ply) {
  if (!ply?.uci) return {};
  const king = ply.fen.split(" ")[1] === "w" ? "K" : "k";
  const kings = [...placementOf(ply.fen)].filter(([, letter]) => letter === king).map(([square]) => square);
  return { last: [ply.uci.slice(0, 2), ply.uci.slice(2, 4)], check: /[+#]$/.test(ply.san) ? kings : [] };
}

/** The marks for a selected square, given the moves from it. */
export function selectionMarks(fen, square, moves) {
  const pieces = placementOf(fen);
  const targets = [...new Set(moves.map(({ uci }) => uci.slice(2, 4)))];
  return {
    selected: square ? [square] : [],
    target: targets.filter((target) => !pieces.has(target)),
    capture: targets.filter((target) => pieces.has(target)),
  };
}

/** An arrow that a person drew, from its two squares. */
export const drawnArrow = (uci) => ({ uci, kind: "drawn", probability: 0.9 });
