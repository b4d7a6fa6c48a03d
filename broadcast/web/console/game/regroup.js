// Changes to a game as a whole: its date and event, and splitting, joining or removing it.

import { labelOf } from "../../record.js";
import { counted, dotted, UPLOAD_BOARD } from "../../wording.js";
import { change } from "../actions.js";
import { api } from "../api.js";
import { closeSheet, openSheet } from "../sheets.js";
import { h } from "../view.js";
import { button, buttons, confirmSheet, field, form, hint, input, menu, select, TEXT } from "../widgets.js";
import { playedText } from "../words.js";
import { gameHash, gamePath } from "./commands.js";
import { boardView } from "./diagram.js";

const START_PLACEMENT = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR";

/** A game's date as a date field holds it, which is empty unless the day is known. */
function dayOf({ sheet, started }) {
  if (sheet.date) return sheet.date.includes("?") ? "" : sheet.date.replaceAll(".", "-");
  const time = new Date(started * 1000);
  return new Date(time - time.getTimezoneOffset() * 60000).toISOString().slice(0, 10);
}

async function openTags(board, game, hasRound) {
  const [view, events] = await Promise.all([api("GET", `${gamePath(board, game)}/view`), api("GET", "/api/events")]);
  const before = { date: dayOf(view), event: view.sheet.event };
  const draft = { ...before };
  function save() {
    const edits = Object.entries(draft).filter(([name, value]) => value !== before[name]);
    return edits.length
      ? change("Saved", "PATCH", `${gamePath(board, game)}/tags`, Object.fromEntries(edits))
      : closeSheet();
  }
  const names = events.filter(({ name }) => name).map(({ name }) => h("option", { value: name }));
  openSheet("Date and event", () =>
    form(
      save,
      field("Date", input(draft, "date", { type: "date" })),
      field(
        "Event",
        input(draft, "event", { ...TEXT, list: "known-events", disabled: hasRound }),
        hasRound ? "A round's game belongs to the round's event." : "One of your events, or any other name.",
      ),
      h("datalist", { id: "known-events" }, names),
      buttons(button("Save", "submit", { look: "primary" })),
    ),
  );
}

/** The ply that most likely begins another game: the first after the pieces were set up again, or after a gap. */
function likeliestSplit({ plies }, points) {
  const after = (test) => points.findLast((index) => test(plies[index - 1]));
  return after(({ fen }) => fen.startsWith(START_PLACEMENT)) ?? after(({ uci }) => !uci) ?? points.at(-1);
}

function openSplit(board, record, points, shown) {
  const { game } = record;
  const draft = { index: points.includes(shown - 1) && shown < record.plies.length ? shown - 1 : null, keep: "first" };
  draft.index ??= likeliestSplit(record, points);
  async function split() {
    const index = Number(draft.index);
    const made = await change("Split into two games", "POST", `${gamePath(board, game)}/split`, { ...draft, index });
    location.hash = gameHash(board, made.game);
  }
  const moves = points.map((index) => [index, labelOf(record, index)]);
  const parts = [
    ["first", "The first game"],
    ["second", "The second game"],
  ];
  openSheet("Split this game", () =>
    form(
      split,
      field("The second game begins with", select(draft, "index", moves)),
      h("div.split-position", boardView({ fen: record.plies[Number(draft.index) - 1].fen })),
      field("The names and the pairing stay with", select(draft, "keep", parts)),
      buttons(button("Split", "submit", { look: "primary" })),
    ),
  );
}

async function openJoin(board, game) {
  const { earlier, later } = await api("GET", `${gamePath(board, game)}/neighbours`);
  const item = (side) => (other) => ({
    label: `Game ${other.game}, ${side} this one`,
    detail: dotted(
      other.sheet.white && other.sheet.black && `${other.sheet.white.name} – ${other.sheet.black.name}`,
      playedText(other),
      counted(Math.ceil(other.plies / 2), "move"),
      other.opening?.name,
    ),
    async action() {
      const joined = await change("Joined into one game", "POST", `${gamePath(board, game)}/join`, {
        game: other.game,
      });
      location.hash = gameHash(board, joined.game);
    },
  });
  const items = [...earlier.map(item("before")), ...later.map(item("after"))];
  openSheet("Join with", () => [
    hint(
      items.length
        ? "The two become one game. If the later one does not begin where the earlier ends, a gap stands between them."
        : "There is no game before or after this one.",
    ),
    menu(items),
  ]);
}

function confirmRemoval(board, game) {
  async function remove() {
    await change("Game removed", "DELETE", gamePath(board, game));
    location.hash = "#/sign-off";
  }
  confirmSheet("Remove this game?", "It leaves the archive. You can undo that in the Journal.", "Remove", remove);
}

/** The items of a game's menu. `shown` is how many plies are being looked at, if the game is on the screen. */
export function regroupItems(board, record, { hasRound, shown }) {
  const { game, plies } = record;
  const firstMove = plies.findIndex(({ uci }) => uci);
  const points = plies.flatMap(({ uci }, index) => (uci && index > firstMove ? [index] : []));
  if (record.aside && !plies.length) return [];
  return [
    { label: "Date and event…", symbol: "rounds", action: () => openTags(board, game, hasRound) },
    points.length > 0 && {
      label: "Split…",
      detail: "Two games were recorded as one",
      symbol: "insert",
      action: () => openSplit(board, record, points, shown),
    },
    { label: "Join…", detail: "One game was recorded as two", symbol: "plus", action: () => openJoin(board, game) },
    board === UPLOAD_BOARD && {
      label: "Remove the game…",
      symbol: "trash",
      look: "perilous",
      action: () => confirmRemoval(board, game),
    },
  ];
}
