// The panel beside a game's board: stepping, the ply that is looked at, and putting it right.

import { byId, element } from "../../dom.js";
import { noteOn, showMoves } from "../../moves.js";
import { START_FEN, isOver, labelOf, turnOf } from "../../record.js";
import { counted } from "../../wording.js";
import { perform } from "../actions.js";
import { canChange } from "../state.js";
import { h, redraw } from "../view.js";
import { button, CODE, confirmSheet, form, hint, input } from "../widgets.js";
import { openClaim } from "./claim.js";
import { openClocks } from "./clocks.js";
import { command, openResult } from "./commands.js";
import { openNames } from "./names.js";
import { openPosition } from "./position.js";
import { doubtedPoints, hasOtherLine, isDoubted } from "./remedies.js";
import { pauseButton } from "./tables.js";

const CLAIMS = { repetitions: 3, moves: 50 };

function turnText(fen) {
  const { white, number } = turnOf(fen);
  return `${white ? "White" : "Black"}'s move ${number}`;
}

const PROMPTS = {
  play: ({ fen }) => [`Tap or type ${turnText(fen)}`, "Play", "e4, or several: e4 e5 Nf3"],
  correct: ({ index }, record) => [
    `What was played instead of ${labelOf(record, index)}?`,
    "Correct",
    "Tap it, or type it",
  ],
  insert: ({ index }, record) => [
    `Moves that were missed before ${labelOf(record, index)}`,
    "Insert",
    "Tap them, or type them",
  ],
  fill: ({ fen }) => [`From the scoresheet, beginning with ${turnText(fen)}`, "Fill", "Tap them, or type them"],
  opening: () => ["From the scoresheet, beginning with White's move 1", "Fill", "Tap them, or type them"],
};

export function entryForm(desk) {
  const { entry, record } = desk;
  const isGone = !["play", "opening"].includes(entry.type) && !record.plies[entry.index];
  const [prompt, verb, placeholder] = isGone
    ? ["That move has been taken back", "Send", ""]
    : PROMPTS[entry.type](entry, record);
  return h(
    "div.entry",
    { class: desk.isEditing && "editing" },
    form(
      () => entry.send(),
      h(
        "div.row",
        h("label.grow", { for: "moves-entered" }, prompt),
        desk.isEditing
          ? button(entry.type === "play" ? "Done" : "Cancel", () => desk.cancel(), { look: "quiet" })
          : desk.ply && button(`Take back ${labelOf(record, desk.shown - 1)}`, () => takeBack(desk), { look: "quiet" }),
      ),
      h(
        "div.address",
        input(entry, "text", {
          ...CODE,
          id: "moves-entered",
          required: true,
          placeholder,
          enterkeyhint: "send",
          changed: () => entry.read(),
        }),
        button("Delete the last move", () => entry.removeLast(), {
          look: "square",
          symbol: "rub",
          quick: true,
          disabled: !entry.text,
        }),
        button(verb, "submit", { look: "primary" }),
      ),
      entry.mayDrop &&
        button(`${verb}, and drop the moves that no longer fit`, () => entry.send({ drop: true }), { look: "danger" }),
    ),
  );
}

export function steppers(desk) {
  const { shown, isEditing, isFollowing } = desk;
  const step = (label, symbol, to, disabled) =>
    button(label, () => desk.show(to), { look: "bare square", symbol, quick: true, disabled: disabled || isEditing });
  return h(
    "div.steppers",
    button("Flip the board", () => (desk.flipped = !desk.flipped), {
      look: "bare square",
      symbol: "flip",
      quick: true,
    }),
    step("First position", "first", 0, !shown),
    step("Previous move", "back", shown - 1, !shown),
    step("Next move", "next", shown + 1, isFollowing),
    step("Latest position", "last", Infinity, isFollowing),
  );
}

async function useOtherLine(desk, { text, ply }) {
  await command(desk.board, desk.game, "the other line is used", { type: "other_line", notice: text });
  desk.cancel();
  desk.show(ply);
}

function noticeButton(desk, notice) {
  const make = (label, action) => element("button", { className: "button", onclick: () => perform(action) }, label);
  if (!canChange()) return null;
  if (hasOtherLine(notice)) return make("Use that line", () => useOtherLine(desk, notice));
  return notice.code === "joined_in_progress" && make("Enter the opening", () => edit(desk, "opening", 0));
}

export function moveList(desk) {
  const select = (plies) => redraw(desk.show(plies));
  return h("div.scoresheet", { draw: (node) => showMoves(node, desk.record, desk.shown, select, (notice) => noticeButton(desk, notice)) });
}

function counts({ repetitions, quiet_plies: quiet }) {
  const moves = Math.floor(quiet / 2);
  return [
    h(
      "span.badge",
      { class: repetitions >= CLAIMS.repetitions && "warn", title: "How many times the current position has occurred" },
      `Repetition ${repetitions} of ${CLAIMS.repetitions}`,
    ),
    h(
      "span.badge",
      { class: moves >= CLAIMS.moves && "warn", title: "Moves since the last capture or pawn move" },
      `Fifty-move count ${moves}`,
    ),
  ];
}

/** What there is to say of the ply that is looked at, or else of the game. */
export function plyPanel(desk) {
  const { board, game, record, ply, shown, health } = desk;
  const remark = ply && noteOn(record, shown - 1);
  const others = doubtedPoints(record).filter((point) => point !== shown).length;
  async function confirm() {
    await command(board, game, `${labelOf(record, shown - 1)} confirmed`, {
      type: "correct",
      index: shown - 1,
      move: ply.uci,
    });
    desk.showNextDoubt();
  }
  const isOpen = canChange() && !desk.isEditing;
  return h(
    "div.remark",
    { class: ply && isDoubted(ply) && "doubted" },
    remark
      ? h("p.grow", ply.san && h("b", `${labelOf(record, shown - 1)} `), remark)
      : h("span.row.grow", health ? counts(health) : hint(desk.view.value.opening?.name)),
    isOpen && ply && !ply.uci && button("Fill the gap", () => edit(desk, "fill", shown - 1), { look: "primary" }),
    isOpen &&
      !ply &&
      record.start_fen !== START_FEN &&
      !record.chess960 &&
      button("Enter the opening", () => edit(desk, "opening", 0)),
    isOpen && ply?.kind === "move" && ply.doubt && button("It is right", confirm, { symbol: "check" }),
    others > 0 &&
      !desk.isEditing &&
      button(`Next doubt, of ${others}`, () => desk.showNextDoubt(), {
        look: "square doubtful",
        symbol: "alert",
        quick: true,
      }),
  );
}

async function edit(desk, type, index) {
  desk.edit(type, index);
  await redraw();
  document.querySelector(".desk").scrollIntoView();
  // On a phone that would bring up the keyboard, over the board.
  if (matchMedia("(pointer: fine)").matches) byId("moves-entered").focus({ preventScroll: true });
}

function takeBack(desk) {
  const { board, game, record, shown } = desk;
  const [label, later] = [labelOf(record, shown - 1), record.plies.length - shown];
  async function send() {
    await command(board, game, `${label} taken back`, { type: "takeback", index: shown - 1 });
    desk.show(Infinity);
  }
  if (!later) return send();
  confirmSheet(
    `Take back ${label}?`,
    `The ${counted(later, "move")} after it ${later > 1 ? "go" : "goes"} too.`,
    "Take back",
    send,
  );
}

/** Always the same buttons in the same places. The first three are about the ply that is looked at. */
export function tools(desk) {
  const { board, game, record, ply, shown, health, isEditing } = desk;
  const tool = (label, symbol, action, isPossible = true, more = {}) =>
    button(label, action, { look: "tool", symbol, disabled: isEditing || !isPossible, ...more });
  return h(
    "div.toolbox",
    tool("Correct", "edit", () => edit(desk, "correct", shown - 1), Boolean(ply?.uci)),
    tool("Insert", "insert", () => edit(desk, "insert", shown - 1), Boolean(ply)),
    tool("Take back", "undo", () => takeBack(desk), Boolean(ply), { "data-about": shown }),
    tool("Add moves", "plus", () => edit(desk, "play", record.plies.length), !desk.entry),
    tool("Claim", "claim", () => openClaim(desk)),
    tool("Result", "flag", () => openResult(board, game, desk.sheet, record.status)),
    tool("Position", "position", () => openPosition(desk)),
    tool("Names", "players", () => openNames(board, game, desk.sheet)),
    tool("Clocks", "clock", () => openClocks(desk), Boolean(health) && !isOver(record)),
    health ? pauseButton(health, "tool") : tool("Pause", "pause", () => {}, false),
  );
}
