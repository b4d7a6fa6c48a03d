// Setting a position, by tapping or as a FEN.

import { pieceUrl, placementOf } from "../../board.js";
import { START_FEN } from "../../record.js";
import { icon } from "../icons.js";
import { openSheet } from "../sheets.js";
import { h, redraw } from "../view.js";
import { button, CODE, digits, field, form, hint, input, select } from "../widgets.js";
import { placeText } from "../words.js";
import { command } from "./commands.js";
import { boardView } from "./diagram.js";
import { frames, hasPictures, latestShot } from "./picture.js";

const PIECES = { K: "king", Q: "queen", R: "rook", B: "bishop", N: "knight", P: "pawn" };
const SIDES = [
  ["w", "White"],
  ["b", "Black"],
];
/** Each right, with its name and the squares of its king and rook. */
const CASTLINGS = {
  K: ["White O-O", "e1", "h1"],
  Q: ["White O-O-O", "e1", "a1"],
  k: ["Black O-O", "e8", "h8"],
  q: ["Black O-O-O", "e8", "a8"],
};
const DRAWABLE = /^([1-8kqrbnp]{1,8}\/){7}[1-8kqrbnp]{1,8}(\s|$)/i;

function rowsOf(pieces) {
  const row = (rank) => [..."abcdefgh"].map((file) => pieces.get(file + rank) ?? ".").join("");
  return [8, 7, 6, 5, 4, 3, 2, 1]
    .map(row)
    .join("/")
    .replace(/\.+/g, (run) => run.length);
}

class Editor {
  /** A FEN letter to put down, "erase", or "move". */
  tool = "move";
  lifted = null;

  constructor(fen) {
    this.read(fen);
  }

  read(fen) {
    this.fen = fen;
    if (!DRAWABLE.test(fen.trim())) return;
    const [rows, turn = "w", rights = "-", , , number = "1"] = fen.trim().split(/\s+/);
    Object.assign(this, { pieces: placementOf(rows), turn, number });
    this.rights = Object.fromEntries(Object.keys(CASTLINGS).map((right) => [right, rights.includes(right)]));
  }

  canCastle(right) {
    const [, king, rook] = CASTLINGS[right];
    return `${this.pieces.get(king)}${this.pieces.get(rook)}` === (right < "a" ? "KR" : "kr");
  }

  write() {
    const rights = Object.keys(CASTLINGS).filter((right) => this.rights[right] && this.canCastle(right));
    this.fen = `${rowsOf(this.pieces)} ${this.turn} ${rights.join("") || "-"} - 0 ${Number(this.number) || 1}`;
  }

  tap(square) {
    const { pieces, tool, lifted } = this;
    this.lifted = tool === "move" && !lifted && pieces.has(square) ? square : null;
    if (tool === "move" && (!lifted || lifted === square)) return;
    if (tool === "move") pieces.set(square, pieces.get(lifted)).delete(lifted);
    else if (tool === "erase" || pieces.get(square) === tool) pieces.delete(square);
    else pieces.set(square, tool);
    this.write();
  }
}

function palette(editor) {
  function tile(tool, label, picture) {
    const onclick = () => redraw(Object.assign(editor, { tool, lifted: null }));
    return h(
      "button.tile.quick",
      { type: "button", "aria-label": label, title: label, "aria-pressed": editor.tool === tool, onclick },
      picture,
    );
  }
  const men = (side, cased) =>
    Object.entries(PIECES).map(([letter, name]) =>
      tile(cased(letter), `${side} ${name}`, h("img", { src: pieceUrl(cased(letter)), alt: "" })),
    );
  return h(
    "div.palette",
    tile("move", "Move a piece", icon("arrow")),
    men("White", String),
    tile("erase", "Take a piece off", icon("trash")),
    men("Black", (letter) => letter.toLowerCase()),
  );
}

export function openPosition(desk) {
  const { board, game, record, flipped } = desk;
  const editor = new Editor(record.plies.at(-1)?.fen ?? record.start_fen);
  const changed = () => editor.write();
  const save = () => command(board, game, "position set", { type: "position", fen: editor.fen.trim() });
  const position = () => ({
    fen: rowsOf(editor.pieces),
    flipped,
    marks: { selected: editor.lifted ? [editor.lifted] : [] },
  });
  const castling = ([right, [name]]) =>
    h(
      "label.check",
      input(editor.rights, right, { type: "checkbox", disabled: !editor.canCastle(right), changed }),
      name,
    );
  const view = () =>
    form(
      save,
      h(
        "div.setter",
        h("div.stack", boardView(position(), { onTap: (square) => editor.tap(square) }), palette(editor)),
        h(
          "div.stack",
          hasPictures(desk) && frames.sheet.view(board, latestShot(desk)),
          hint(
            record.plies.length
              ? "The moves so far are kept, and play goes on from here."
              : "The game starts from here.",
          ),
          h(
            "div.pair",
            field("To move", select(editor, "turn", SIDES, { changed })),
            field("Move number", input(editor, "number", { ...digits(3), changed })),
          ),
          h("div.castlings", Object.entries(CASTLINGS).map(castling)),
          field("FEN", input(editor, "fen", { ...CODE, required: true, changed: (fen) => editor.read(fen) })),
          h(
            "div.row",
            button("Starting position", () => editor.read(START_FEN), { quick: true }),
            button("Empty board", () => editor.write(editor.pieces.clear()), { quick: true }),
          ),
        ),
      ),
      h("div.savebar.pinned", button("Set this position", "submit", { look: "primary" })),
    );
  openSheet(`Position ${placeText(board)}`, view, { wide: true, onClose: () => frames.sheet.hide() });
}
