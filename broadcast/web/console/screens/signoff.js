// The games that wait for an arbiter.

import { gameHash, openResult, sign } from "../game/commands.js";
import { canChange, hall } from "../state.js";
import { h } from "../view.js";
import { button, empty, heading } from "../widgets.js";
import { listingRow } from "./listing.js";

function row(listing) {
  const { board, game, sheet, status } = listing;
  const finish =
    status !== "finished"
      ? button("Result…", () => openResult(board, game, sheet, status))
      : button("Sign", () => sign(board, game), { symbol: "check" });
  return listingRow(listing, button("Check", gameHash(board, game), { look: "primary" }), canChange() && finish);
}

export function signOffScreen() {
  const view = () =>
    h(
      "div.medium.stack",
      heading("Sign-off", {
        about: "Games that ended with a doubt or with no result. Check each against its scoresheet.",
      }),
      hall().to_sign.length
        ? h("ul.list.card", hall().to_sign.map(row))
        : empty("sign", "Nothing to sign", "No game is waiting for you."),
    );
  return { title: "Sign-off", view };
}
