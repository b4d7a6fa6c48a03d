// Testing a claim of a draw. Nothing is changed until the arbiter gives the draw, or the penalty.

import { marksOf } from "../../board.js";
import { sentence } from "../../dom.js";
import { isOver, labelOf } from "../../record.js";
import { counted } from "../../wording.js";
import { api, withQuery } from "../api.js";
import { openSheet } from "../sheets.js";
import { h, redraw } from "../view.js";
import { button, buttons, CODE, field, form, hint, input, note, soon } from "../widgets.js";
import { addTime, penaltyMinutes } from "./clocks.js";
import { gamePath, giveResult } from "./commands.js";
import { boardView } from "./diagram.js";

const moveText = (label) => label.replace("...", "…").replace(" ", "\u00a0");
const momentText = ({ after }) => (after ? `after ${moveText(after)}` : "at the start");

function repetitionView({ is_threefold: isValid, occurrences, look_alikes: lookAlikes }) {
  const times = counted(occurrences.length, "time");
  return note(
    isValid ? "good" : "",
    h("b", `Threefold repetition: ${isValid ? "yes" : "no"}`),
    h("p", `The position has stood ${times}: ${occurrences.map(momentText).join(", ")}.`),
    lookAlikes.map((other) => hint(`Not counted ${momentText(other)}: ${other.difference}.`)),
  );
}

function fiftyMovesView({ is_fifty_moves: isValid, quiet_plies: plies, counted_from: from }) {
  const since = from ? `since ${moveText(from)}` : "since the start";
  return note(
    isValid ? "good" : "",
    h("b", `Fifty moves: ${isValid ? "yes" : "no"}`),
    h("p", `${counted(plies, "half-move")} of the 100 needed, with no capture or pawn move ${since}.`),
  );
}

/** The claim is about the position that the board's screen shows. */
export async function openClaim(desk) {
  const { board, game, record, shown, isAtEnd, sheet, flipped } = desk;
  const draft = { move: "" };
  let check = null;
  let problem = null;

  async function test() {
    const { move } = draft;
    const answer = await api("GET", withQuery(`${gamePath(board, game)}/claim`, { ply: String(shown), move })).then(
      (tested) => [tested, null],
      (refusal) => [null, refusal.message],
    );
    if (move === draft.move) [check, problem] = answer;
    redraw();
  }
  const testSoon = soon(test);
  function changed() {
    [check, problem] = [null, null]; // An answer about another move must not stay in sight.
    testSoon();
  }

  const giveDraw = () => giveResult(board, game, "1/2-1/2", "claim");

  function decision() {
    if (!isAtEnd || record.status === "finished") return null;
    if (check.is_threefold || check.is_fifty_moves) {
      return buttons(button("Give the draw", giveDraw, { look: "primary" }));
    }
    const opponent = check.claimant === "white" ? "black" : "white";
    const minutes = penaltyMinutes(sheet.time_control);
    const label = `Add ${counted(minutes, "minute")} for ${sentence(opponent)}`;
    return [
      hint(`If the claim is wrong, the opponent gets more time${check.move ? ", and the move must be played" : ""}.`),
      desk.health &&
        desk.view.value.clocks &&
        !isOver(record) &&
        buttons(button(label, () => addTime(desk, opponent, minutes))),
    ];
  }

  await test();
  const place = shown ? `after ${labelOf(record, shown - 1)}` : "at the start";
  let fen = check?.fen;
  openSheet(`Claim ${place}`, () => {
    fen = check?.fen ?? fen;
    const marks = check && !check.move ? marksOf(record.plies[shown - 1]) : {};
    return form(
      test,
      !isAtEnd && note("warn", "This is not the game's latest position."),
      field(
        "Intended move",
        input(draft, "move", { ...CODE, maxlength: 32, placeholder: "None: the position as it stands", changed }),
        "The move that the player has written down. It is not entered.",
      ),
      fen && h("div.claim-board", boardView({ fen, marks, flipped })),
      problem && note("bad", problem),
      check && [
        repetitionView(check),
        fiftyMovesView(check),
        check.warnings.length > 0 && note("warn", `Check the scoresheets: ${check.warnings.join("; ")}.`),
        decision(),
      ],
    );
  });
}
