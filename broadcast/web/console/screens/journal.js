// Who changed what, and the way back.

import { boardText, UPLOAD_BOARD } from "../../wording.js";
import { undo } from "../actions.js";
import { withQuery } from "../api.js";
import { Resource } from "../resource.js";
import { canChange } from "../state.js";
import { h } from "../view.js";
import { badge, button, empty, heading, loaded, pager } from "../widgets.js";
import { whenOf } from "../words.js";

const PAGE = 50;

const boardLink = (board) => h("a", { href: board === UPLOAD_BOARD ? "#/upload" : `#/boards/${board}` }, boardText(board));

const entryRow = ({ id, time, who, text, board, undoable, undone }) =>
  h(
    "li",
    { key: id, class: undone && "undone" },
    h(
      "span.words.grow",
      h("span", text),
      h("small", `${whenOf(time)} · ${who}`, board && [" · ", boardLink(board)]),
    ),
    undone ? badge("Undone") : undoable && canChange() && button("Undo", () => undo(id), { symbol: "undo" }),
  );

export function journalScreen() {
  const entries = new Resource();
  /** For each page after the first, the entry that it begins before. */
  const starts = [];
  const refresh = () => entries.load(withQuery("/api/journal", { before: starts.at(-1) }));
  const list = (page) => [
    page.length
      ? h("ul.list.card", page.map(entryRow))
      : empty("journal", "Nothing here", "Every change is listed here, and can be undone."),
    pager(starts, page.length === PAGE && page.at(-1).id, refresh),
  ];
  const view = () =>
    h("div.narrow.stack", heading("Journal", { about: "Every change, the latest first." }), loaded(entries, list));
  return { title: "Journal", view, refresh };
}
