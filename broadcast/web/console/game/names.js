// Who played a game.

import { sentence } from "../../dom.js";
import { change } from "../actions.js";
import { api } from "../api.js";
import { askAbout, questionsView, requireAnswers } from "../identity.js";
import { detailInput, detailLabel, Directory, draftOf, entrantOf, peopleOf } from "../people.js";
import { openSheet } from "../sheets.js";
import { h } from "../view.js";
import { button, buttons, field, form } from "../widgets.js";
import { placeText } from "../words.js";
import { gamePath } from "./commands.js";

export async function openNames(board, game) {
  const path = `${gamePath(board, game)}/players`;
  // A scoresheet may have aliases or short names, so the real ones are asked for.
  const { white, black } = peopleOf(await api("GET", path));
  const [drafts, directory] = [{ white: draftOf(white), black: draftOf(black) }, new Directory()];
  const entrants = () => ({ white: entrantOf(drafts.white), black: entrantOf(drafts.black) });
  async function save() {
    await askAbout(`${path}/preview`, entrants(), ({ colour }) => drafts[colour]);
    requireAnswers(Object.values(drafts));
    await change("Names saved", "PUT", path, entrants());
  }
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
  openSheet(`Names ${placeText(board)}`, () =>
    form(
      save,
      Object.entries(drafts).map(seat),
      questionsView(Object.values(drafts)),
      directory.view(),
      buttons(button("Swap", swap, { symbol: "flip" }), button("Save", "submit", { look: "primary" })),
    ),
  );
}
