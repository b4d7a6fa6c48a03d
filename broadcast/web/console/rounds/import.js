// Pairings from a file or from pasted text, looked over before anything is stored.

import { counted, timeControlText } from "../../wording.js";
import { change, perform } from "../actions.js";
import { api } from "../api.js";
import { hall, isOrganiser } from "../state.js";
import { h } from "../view.js";
import { card, digits, field, form, heading, input, note, numberOf, select, toggle } from "../widgets.js";
import { roundsHash, saveBar } from "./editor.js";
import { fileSources, warningsView } from "./files.js";
import { offerResults } from "./results.js";
import { nextRoundNumber, PairingSheet } from "./sheet.js";

const FORMATS = { pgn: "PGN", trf: "FIDE TRF", csv: "a table", workbook: "a workbook", livechess: "DGT LiveChess" };
const EXAMPLE = "Board, White, Black\n1, White A, Black A\n2, White B, Black B";

/** What the file says of the event that the event does not say itself. */
function newFacts(preview) {
  const names = ["name", "site", "time_control"].filter(
    (name) => isOrganiser() && preview[name] && !hall().event[name],
  );
  return Object.fromEntries(names.map((name) => [name, preview[name]]));
}

class Review {
  takesFacts = true;

  constructor(file, preview) {
    this.file = file;
    this.preview = preview;
    this.index = preview.likeliest;
    this.#choose();
  }

  #choose() {
    const { number, pairings } = this.preview.rounds[this.index];
    this.sheet = new PairingSheet(number ?? nextRoundNumber(), pairings);
    this.most = "";
  }

  askAboutNames() {
    return this.sheet.askAboutNames(this.#replaced()?.id);
  }

  async save() {
    const old = this.#replaced();
    const round = await this.sheet.toCheckedForm(old?.id, numberOf(this.most) ?? Infinity);
    const facts = newFacts(this.preview);
    if (this.takesFacts && Object.keys(facts).length) await api("PATCH", "/api/event", facts);
    await change(
      `Round ${round.number} is paired`,
      old ? "PUT" : "POST",
      old ? `/api/rounds/${old.id}` : "/api/rounds",
      round,
    );
    location.hash = roundsHash();
    await offerResults(this.file, round.number);
  }

  #replaced() {
    return hall().rounds.find(({ number }) => number === Number(this.sheet.number));
  }

  view() {
    const { preview, sheet } = this;
    const most = numberOf(this.most) ?? Infinity;
    const choices = preview.rounds.map(({ number, pairings, played }, index) => [
      index,
      `${number ? `Round ${number}` : "No number"}: ${counted(pairings.length, "board")}${played ? ", played" : ""}`,
    ]);
    const facts = Object.entries(newFacts(preview)).map(([name, text]) =>
      name === "time_control" ? timeControlText(text) : text,
    );
    const old = this.#replaced();
    const changed = () => {
      this.#choose();
      perform(() => this.askAboutNames());
    };
    return form(
      () => this.save(),
      choices.length > 1 && field("Round in the file", select(this, "index", choices, { changed })),
      h(
        "div.filters",
        sheet.numberField(),
        field("Only the top boards", input(this, "most", { ...digits(3), placeholder: `All ${sheet.filled.length}` })),
      ),
      warningsView([...preview.warnings, ...preview.rounds[this.index].warnings]),
      old &&
        note(
          "warn",
          `There is a round ${old.number} already. These pairings will replace it, unless you give them another number.`,
        ),
      facts.length > 0 &&
        card(null, toggle("Take the event's details from the file", this, "takesFacts", facts.join(" · "))),
      sheet.view(most),
      saveBar(Math.min(most, sheet.filled.length), old ? `Replace round ${old.number}` : "Save the round"),
    );
  }
}

export function importScreen() {
  const draft = { text: "" };
  let review = null;

  async function read(blob) {
    review = new Review(blob, await api("POST", "/api/pairings/preview", blob));
    await review.askAboutNames();
  }
  const sources = () => fileSources("pairings", draft, EXAMPLE, read);

  function view() {
    if (!review) return h("div.narrow.stack", heading("Import pairings", { back: roundsHash() }), sources());
    const about = `Read as ${FORMATS[review.preview.format]}. Nothing is saved yet.`;
    return h("div.medium.stack", heading("Look them over", { back: () => (review = null), about }), review.view());
  }
  return { title: "Import pairings", view };
}
