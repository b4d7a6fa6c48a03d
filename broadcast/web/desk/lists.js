// The desk's two lists: the boards by interest, and the feed of news.

import { classes, element, fill, sentence, showText } from "../dom.js";
import { currentView } from "../lineup.js";

/** Each kind of news, with its words and its tone. */
const KINDS = {
  blunder: ["Blunder", "bad"],
  trap: ["Trap ahead", "warn"],
  time_trouble: ["Time trouble", "warn"],
  result: ["Result", "good"],
};

const kindBadge = (kind) => element("span", { className: `badge ${KINDS[kind][1]}` }, KINDS[kind][0]);

function card(id, title, list) {
  const heading = element("div", { className: "heading" }, element("h2", {}, title));
  return element("section", { id, className: "card" }, heading, list);
}

export class RankedBoards {
  #list = element("ol");
  root = card("ranking", "Boards", this.#list);
  /** By board. Rows are kept, so that no click is lost to a redraw. */
  #rows = new Map();
  #actions;

  /** `onOpen` and `onTake` get a board's number. */
  constructor(actions) {
    this.#actions = actions;
  }

  show(ranked, states, { opened, onAir }) {
    for (const { board, reason, kind } of ranked) {
      if (!this.#rows.has(board)) this.#rows.set(board, this.#newRow(board));
      const row = this.#rows.get(board);
      const sheet = currentView(states?.get(board))?.sheet;
      row.root.className = classes({ opened: board === opened, "on-air": board === onAir });
      showText(row.players, sheet?.white && sheet.black && `${sheet.white.name} – ${sheet.black.name}`);
      showText(row.reason, sentence(reason.replace(`Board ${board}: `, "")));
      showText(row.take, board === onAir ? "On air" : "Take");
      row.take.disabled = board === onAir;
      fill(row.kind, kind, () => [kind && kindBadge(kind)]);
    }

    // A row must not move away from under the pointer, or Take would cut to another board.
    const isPointedAt = matchMedia("(hover: hover)").matches && this.#list.matches(":hover");
    if (isPointedAt && ranked.length === this.#list.children.length) return;
    const order = ranked.map(({ board }) => board);
    fill(this.#list, order, () => order.map((board) => this.#rows.get(board).root));
  }

  #newRow(board) {
    const kind = element("span");
    const players = element("span", { className: "clip small dim" });
    const reason = element("span", { className: "reason" });
    const title = element("span", { className: "row" }, element("b", {}, `Board ${board}`), kind);
    const open = element("button", { className: "open", onclick: () => this.#actions.onOpen(board) });
    open.append(title, players, reason);
    const take = element("button", { className: "button take", onclick: () => this.#actions.onTake(board) });
    const root = element("li", {}, open, take);
    root.dataset.board = board;
    return { root, kind, players, reason, take };
  }
}

export class NewsList {
  #list = element("ol");
  root = card("news", "Feed", this.#list);
  #onOpen;

  /** `onOpen` gets the board and the ply of an item that is clicked. */
  constructor(onOpen) {
    this.#onOpen = onOpen;
  }

  show(items) {
    fill(this.#list, items, () => items.map((item) => this.#row(item)));
  }

  #row({ time, board, ply, kind, text }) {
    const when = new Date(time * 1000).toLocaleTimeString(undefined, { timeStyle: "short" });
    const title = element(
      "span",
      { className: "row" },
      kindBadge(kind),
      element("span", { className: "small dim" }, when),
    );
    const open = element("button", { className: "open", onclick: () => this.#onOpen(board, ply) });
    open.append(title, element("span", { className: "reason" }, text));
    return element("li", {}, open);
  }
}
