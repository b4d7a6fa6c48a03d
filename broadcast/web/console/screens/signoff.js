// The games that wait for an arbiter.

import { dotted } from "../../wording.js";
import { gameHash, openResult, sign } from "../game/commands.js";
import { peopleOf, playersView } from "../people.js";
import { openPairingMenu, pairingsWithoutGame } from "../rounds/pairing.js";
import { canChange, findPairing, hall } from "../state.js";
import { h } from "../view.js";
import { badge, button, buttons, empty, heading } from "../widgets.js";
import { listingRow } from "./listing.js";

function row(listing) {
  const { board, game, sheet, status } = listing;
  const finish =
    status !== "finished"
      ? button("Result…", () => openResult(board, game, sheet, status))
      : button("Sign", () => sign(board, game), { symbol: "check" });
  const noShow = !listing.plies && findPairing((one) => one.board === board && one.game === game);
  const check =
    noShow && canChange()
      ? button("Start or forfeit…", () => openPairingMenu(noShow), { look: "primary" })
      : button("Check", gameHash(board, game), { look: "primary" });
  return listingRow(listing, check, canChange() && finish);
}

function unplayedRow(pairing) {
  const { id, board, round } = pairing;
  return h(
    "li.listing",
    { key: `pairing ${id}` },
    h(
      "a",
      { href: "#/rounds" },
      playersView(peopleOf(pairing)),
      h("span.facts", badge("Never started", "warn"), h("small", dotted(`Board ${board}`, `Round ${round.number}`))),
    ),
    buttons(canChange() && button("Start or forfeit…", () => openPairingMenu(pairing))),
  );
}

export function signOffScreen() {
  function view() {
    const rows = [...hall().to_sign.map(row), ...pairingsWithoutGame().map(unplayedRow)];
    return h(
      "div.medium.stack",
      heading("Sign-off", {
        about: "Games with a doubt, games left with no result, and uploaded games. Check each against its scoresheet.",
      }),
      rows.length ? h("ul.list.card", rows) : empty("sign", "Nothing to sign", "No game is waiting for you."),
    );
  }
  return { title: "Sign-off", view };
}
