// Every game that was recorded: to find, to name and to export.

import { download } from "../../api.js";
import { session, withQuery } from "../api.js";
import { reviewButton } from "../game/commands.js";
import { openNames } from "../game/names.js";
import { Resource } from "../resource.js";
import { canChange } from "../state.js";
import { h } from "../view.js";
import { button, empty, field, heading, input, loaded, pager, select, soon, TEXT } from "../widgets.js";
import { listingRow } from "./listing.js";

/** Kept while one looks at a game, so that Back finds the list as it was. */
const filters = { player: "", opening: "", from: "", to: "", event: "" };
const starts = [];

function row(listing) {
  const { board, game, sheet } = listing;
  const [label, look] = sheet.white && sheet.black ? ["Names", "bare square"] : ["Add names", ""];
  return listingRow(
    listing,
    listing.status === "finished" &&
      listing.plies > 0 &&
      reviewButton(board, game),
    canChange() && button(label, () => openNames(board, game, sheet), { look, symbol: "edit" }),
  );
}

export function archiveScreen() {
  const [page, events] = [new Resource(), new Resource("/api/events")];
  const refresh = () => page.load(withQuery("/api/archive", { ...filters, offset: starts.at(-1) }));
  const changed = soon(() => {
    starts.length = 0;
    refresh();
  });
  const exportAs = (type) => () => download(withQuery(`/api/archive.${type}`, filters), `games.${type}`, session.token);
  const eventOptions = () => [
    ["", "All events"],
    ...(events.value ?? []).map(({ id, name }) => [id, name || `Event ${id}`]),
  ];
  const isFiltered = () => Object.values(filters).some(Boolean);
  const list = ({ games, more }) => [
    games.length
      ? h("ul.list.card", games.map(row))
      : empty(
          "archive",
          isFiltered() ? "No game matches" : "No games yet",
          "Every game is kept here. Names can be added at any time.",
        ),
    pager(starts, more && (starts.at(-1) ?? 0) + games.length, refresh),
  ];
  const view = () =>
    h(
      "div.medium.stack",
      heading(
        "Archive",
        {},
        button("PGN", exportAs("pgn"), { symbol: "download" }),
        button("CSV", exportAs("csv"), { symbol: "download" }),
      ),
      h(
        "div.filters",
        field("Player", input(filters, "player", { ...TEXT, type: "search", changed })),
        field("Opening", input(filters, "opening", { ...TEXT, type: "search", changed })),
        field("From", input(filters, "from", { type: "date", changed })),
        field("To", input(filters, "to", { type: "date", changed })),
        field("Event", select(filters, "event", eventOptions(), { changed })),
      ),
      loaded(page, list),
    );
  events.load();
  return { title: "Archive", view, refresh, isCostly: true };
}
