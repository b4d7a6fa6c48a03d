// Moves and arrows that are made on the board with a mouse or a finger. The server says which moves are legal.

import { getJson } from "../api.js";
import { PROMOTIONS, pieceUrl, selectionMarks } from "../board.js";
import { byId, element, sentence } from "../dom.js";
import { turnOf } from "../record.js";

/** The server takes no more. */
const MAX_ARROWS = 32;
const RIGHT_BUTTON = 2;

const originOf = (move) => move.uci.slice(0, 2);
const targetOf = (move) => move.uci.slice(2, 4);

export class BoardInput {
  /** Whether any drag draws an arrow. A touch screen has no right button. */
  isDrawing = false;
  /** Each is two squares, such as `e2e4`. The same square twice is a ring. */
  arrows = [];
  /** Why the last move could not be tried, or "". */
  problem = "";
  /** Has `fen` and `legalUrl`, and `legal` once the server has answered. Null if nothing can be moved. */
  #position = null;
  #selected = null;
  /** The pointer that is down: `from`, `to`, `isArrow` and `isTouch`. */
  #press = null;
  /** Actions run in order, since a quick hand is ahead of the server's list of moves. */
  #queue = Promise.resolve();
  #board;
  #token;
  #onMove;
  #onChange;

  /** `board` is the Board that is drawn in `root`. `onMove` gets a move's `uci`, `san` and `fen`. */
  constructor(root, board, token, { onMove, onChange }) {
    this.#board = board;
    this.#token = token;
    this.#onMove = onMove;
    this.#onChange = onChange;
    root.classList.add("tappable");
    root.oncontextmenu = (event) => event.preventDefault();
    root.onpointerdown = (event) => {
      root.setPointerCapture(event.pointerId);
      this.#begin(event);
    };
    root.onpointermove = (event) => this.#drag(event);
    root.onpointerup = (event) => this.#end(event);
    root.onpointercancel = () => {
      this.#press = null;
      board.drop();
    };
  }

  /** A new position loses the selection and the arrows. `legalUrl` lists its moves, or is null if there is no game. */
  setPosition(fen, legalUrl) {
    if (fen === this.#position?.fen && legalUrl === this.#position.legalUrl) return;
    this.#position = legalUrl ? { fen, legalUrl, legal: null } : null;
    this.clear();
  }

  clear() {
    this.#selected = null;
    this.arrows = [];
    this.problem = "";
  }

  get marks() {
    if (!this.#selected) return {};
    const moves = this.#position.legal.filter((move) => originOf(move) === this.#selected);
    return selectionMarks(this.#position.fen, this.#selected, moves);
  }

  /** The arrows, with the one that is being drawn. */
  get visibleArrows() {
    const press = this.#press;
    return press?.isArrow ? [...this.arrows, press.from + press.to] : this.arrows;
  }

  play(uci) {
    this.#withLegalMoves((legal) => this.#choose(legal.filter((move) => move.uci === uci)));
  }

  #begin(event) {
    if (!this.#position) return;
    const square = this.#board.squareAt(event);
    const isArrow = this.isDrawing || event.button === RIGHT_BUTTON || event.shiftKey;
    // A finger may be scrolling the page, so it acts only when it is lifted.
    const isTouch = event.pointerType === "touch";
    this.#press = { from: square, to: square, isArrow, isTouch };
    if (!isArrow && !isTouch) this.#tap(square);
  }

  #drag(event) {
    const press = this.#press;
    if (!press) return;
    const square = this.#board.squareAt(event);
    const hasMoved = square !== press.to;
    press.to = square;
    if (press.isArrow && hasMoved) this.#onChange();
    if (!press.isArrow && press.from === this.#selected) this.#board.drag(press.from, event);
  }

  #end(event) {
    const press = this.#press;
    if (!press) return;
    this.#press = null;
    const square = this.#board.squareAt(event);
    const isOnBoard = event.currentTarget.contains(document.elementFromPoint(event.clientX, event.clientY));
    if (!isOnBoard) this.#onChange();
    else if (press.isArrow) this.#toggleArrow(press.from + square);
    else if (square !== press.from) this.#withLegalMoves((legal) => this.#choose(between(legal, press.from, square)));
    else if (press.isTouch) this.#tap(square);
    this.#queue = this.#queue.then(() => this.#board.drop());
  }

  #toggleArrow(arrow) {
    const others = this.arrows.filter((other) => other !== arrow);
    this.arrows = others.length < this.arrows.length ? others : [...others, arrow].slice(-MAX_ARROWS);
    this.#onChange();
  }

  #tap(square) {
    this.#withLegalMoves(async (legal) => {
      const moves = between(legal, this.#selected, square);
      this.#selected = legal.some((move) => originOf(move) === square) ? square : null;
      if (!this.#selected) this.arrows = [];
      await this.#choose(moves);
    });
  }

  /** Plays one of these moves, if there is any. Several differ in their promotion. */
  async #choose(moves) {
    const position = this.#position;
    const move = moves.length > 1 ? await askPromotion(moves, turnOf(position.fen).white) : moves[0];
    if (move && position === this.#position) this.#onMove(move);
  }

  /** The moves are fetched only now, since most viewers never touch the board. */
  #withLegalMoves(action) {
    this.#queue = this.#queue.then(async () => {
      const position = this.#position;
      if (!position) return;
      this.problem = "";
      try {
        position.legal ??= await getJson(position.legalUrl, this.#token);
      } catch (refusal) {
        this.problem = `${sentence(refusal.message)}.`;
      }
      if (position.legal && position === this.#position) await action(position.legal);
      this.#onChange();
    });
  }
}

const between = (moves, from, to) => moves.filter((move) => originOf(move) === from && targetOf(move) === to);

/** The chosen move, or undefined if the dialog is dismissed. */
function askPromotion(moves, isWhite) {
  const dialog = byId("promotion");
  const choice = ([letter, name]) => {
    const picture = element("img", { src: pieceUrl(isWhite ? letter.toUpperCase() : letter), alt: name });
    return element("button", { className: "button", onclick: () => dialog.close(letter) }, picture);
  };
  const cancel = element("button", { className: "button quiet", onclick: () => dialog.close("") }, "Cancel");
  dialog.replaceChildren(...Object.entries(PROMOTIONS).map(choice), cancel);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(moves.find((move) => move.uci[4] === dialog.returnValue));
  });
}
