// A game in a list: the archive's, or the sign-off's.

import { isOver } from "../../record.js";
import { boardText, counted, dotted } from "../../wording.js";
import { gameHash } from "../game/commands.js";
import { playersView } from "../people.js";
import { hall, healthOf } from "../state.js";
import { h } from "../view.js";
import { badge, buttons } from "../widgets.js";
import { playedText } from "../words.js";

export function listingRow(listing, ...tools) {
  const { board, game, sheet, opening, plies, result, status, doubts, signed } = listing;
  const isLeft = hall().to_sign.some((one) => one.board === board && one.game === game);
  const health = healthOf(board);
  const mayGoOn = plies > 0 && health?.camera.state !== "ended";
  const isPlaying = health?.game === game && !isOver(listing) && (mayGoOn || !isLeft);
  const facts = [
    boardText(board),
    sheet.round && `Round ${sheet.round}`,
    playedText(listing),
    counted(Math.ceil(plies / 2), "move"),
    opening?.name,
  ];
  return h(
    "li.listing",
    { key: `${board}/${game}` },
    h(
      "a",
      { href: gameHash(board, game) },
      playersView(sheet, result),
      h(
        "span.facts",
        signed && badge("Signed", "good"),
        !signed && doubts > 0 && badge(counted(doubts, "doubt"), "warn"),
        result === "*" && status !== "finished" && (isPlaying ? badge("Playing", "good") : badge("No result", "warn")),
        h("small", dotted(...facts)),
      ),
    ),
    buttons(tools),
  );
}
