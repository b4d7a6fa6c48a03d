// Every board's health, those that need attention first.

import { headline, labelOf, START_FEN } from "../../record.js";
import { sentence } from "../../dom.js";
import { marksOf } from "../../board.js";
import { counted, dotted } from "../../wording.js";
import { boardView } from "../game/diagram.js";
import { openResult } from "../game/commands.js";
import { openBoardMenu } from "../game/menu.js";
import { remediesFor, TONES } from "../game/remedies.js";
import { feedBadge, openAddBoard, pauseButton } from "../game/tables.js";
import { peopleOf, playersView } from "../people.js";
import { canChange, comingPairing, hall, healthOf, liveRecord, presentGame } from "../state.js";
import { idleFor, showNews } from "../thumbs.js";
import { h } from "../view.js";
import { button, buttons, empty, heading } from "../widgets.js";
import { lichessAlarm } from "./lichess.js";

/** Boards change places only once the user has left the screen alone for this long. */
const REORDER_AFTER_MS = 4000;

function standing(record, coming) {
  if (!record && coming) return `Waiting for round ${coming.round.number}`;
  if (record?.status === "finished") return sentence(record.reason) || "Finished";
  return dotted(record?.plies.length && labelOf(record, record.plies.length - 1), headline(record));
}

function tools(health, record) {
  const { board, game } = health;
  const remedies = remediesFor(health, record);
  const result = button(
    health.result === "*" ? "Result…" : "Change the result…",
    () => openResult(board, game, health, health.status),
    { disabled: !record },
  );
  return buttons(
    h("span.row.remedies", remedies.length ? remedies : result),
    pauseButton(health, "square"),
    button(`More for board ${board}`, () => openBoardMenu(board), { look: "square", symbol: "more" }),
  );
}

function boardCard(health) {
  const { board, troubles, urgency } = health;
  const record = liveRecord(board)?.game === presentGame(board) ? liveRecord(board) : null;
  const coming = comingPairing(board);
  const last = record?.plies.at(-1);
  const position = {
    fen: last?.fen ?? record?.start_fen ?? START_FEN,
    marks: { ...marksOf(last), disputed: record?.squares ?? [] },
  };
  return h(
    "li.health.card",
    { key: board, class: TONES[urgency], "data-board": board },
    h(
      "a",
      { href: `#/boards/${board}` },
      h("span.mini", { class: !record && "faded", "aria-hidden": true }, boardView(position, { coordinates: false })),
      h("span.row", h("h2.grow", `Board ${board}`), feedBadge(health)),
      playersView(coming && !presentGame(board) ? peopleOf(coming) : health, record?.result),
      h("span.trouble", troubles.length ? troubles.join(" ") : standing(record, coming)),
    ),
    canChange() && tools(health, record),
  );
}

export function boardsScreen() {
  const lichess = lichessAlarm();
  let order = null;
  const urgentOrder = () => hall().boards.map(({ board }) => board);
  const isSorted = () => String(order) === String(urgentOrder());

  function ordered() {
    if (!order || idleFor() > REORDER_AFTER_MS) order = urgentOrder();
    order = [...new Set([...order.filter(healthOf), ...urgentOrder()])];
    return order.map(healthOf);
  }

  function summary() {
    const { boards } = hall();
    const troubled = boards.filter(({ urgency }) => urgency).map(({ board }) => board);
    if (!troubled.length) return `${counted(boards.length, "board")}, all well`;
    return troubled.length > 4
      ? `${troubled.length} of ${boards.length} need attention`
      : `Look at ${troubled.length > 1 ? "boards" : "board"} ${troubled.join(", ")}`;
  }

  function view() {
    const add = canChange() && button("Add a board", openAddBoard, { symbol: "plus" });
    if (!hall().boards.length) {
      const ways = canChange() && [
        button("Add cameras", "#/cameras", { look: "primary" }),
        button("Enter pairings", "#/rounds"),
        add,
      ];
      return [
        heading("Boards"),
        empty("boards", "No boards yet", "A board appears when it gets a camera or a pairing.", ways),
      ];
    }
    return [heading("Boards", { about: summary() }, add), lichess.view(), h("ul.healths", ordered().map(boardCard))];
  }

  function refresh() {
    if (!isSorted()) showNews();
    return lichess.refresh();
  }
  return { title: "Boards", view, refresh };
}
