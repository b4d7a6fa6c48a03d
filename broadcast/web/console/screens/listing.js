// A game in a list: the archive's, or the sign-off's.

import { gameHash } from "../game/commands.js";
import { playersView } from "../people.js";
import { h } from "../view.js";
import { badge, buttons } from "../widgets.js";
import { count, whenOf } from "../words.js";

export function listingRow(listing, ...tools) {
  const { board, game, sheet, opening, plies, result, status, doubts, signed, started } = listing;
  const facts = [
    sheet.round && `Round ${sheet.round}`,
    `Board ${board}`,
    whenOf(started),
    count(Math.ceil(plies / 2), "move"),
    opening?.name,
  ];
  return h(
    "li.listing",
    { key: `${board}/${game}` },
    h(
      "a",
      { href: gameHash(board, game) },
      playersView(sheet, result),
      h("small.clip", facts.filter(Boolean).join(" · ")),
    ),
    h(
      "span.row.marks",
      signed && badge("Signed", "good"),
      !signed && doubts > 0 && badge(count(doubts, "doubt"), "warn"),
      result === "*" && badge(status === "playing" ? "Unfinished" : "No result", "warn"),
    ),
    buttons(tools),
  );
}
