// Who played a game.

import { sentence } from "../../dom.js";
import { change } from "../actions.js";
import { detailInput, detailLabel, Directory, draftOf, entrantOf, peopleOf } from "../people.js";
import { openSheet } from "../sheets.js";
import { findPairing } from "../state.js";
import { h } from "../view.js";
import { button, buttons, field, form } from "../widgets.js";
import { gamePath } from "./commands.js";

export function openNames(board, game, sheet) {
  // A pairing has the real names, where a scoresheet may have aliases.
  const pairing = findPairing((one) => one.board === board && one.game === game);
  const { white, black } = pairing ? peopleOf(pairing) : sheet;
  const [drafts, directory] = [{ white: draftOf(white), black: draftOf(black) }, new Directory()];
  const save = () =>
    change("Names saved", "PUT", `${gamePath(board, game)}/players`, {
      white: entrantOf(drafts.white),
      black: entrantOf(drafts.black),
    });
  const swap = () => Object.assign(drafts, { white: drafts.black, black: drafts.white });
  const seat = ([side, draft]) =>
    h(
      "div.stack.seat",
      field(
        sentence(side),
        detailInput(draft, "name", { changed: directory.completing(draft), autofocus: side === "white" && !white }),
      ),
      h(
        "div.details",
        ["rating", "title", "federation", "fide_id"].map((name) => field(detailLabel(name), detailInput(draft, name))),
      ),
    );
  openSheet(`Names on board ${board}`, () =>
    form(
      save,
      Object.entries(drafts).map(seat),
      directory.view(),
      buttons(button("Swap", swap, { symbol: "flip" }), button("Save", "submit", { look: "primary" })),
    ),
  );
}
