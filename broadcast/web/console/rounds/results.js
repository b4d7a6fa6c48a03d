// Results from a pairing program's file, compared with ours before anything is stored.

import { download } from "../../api.js";
import { resultText } from "../../record.js";
import { AS_SIGNED_IN } from "../../shell.js";
import { counted, dotted } from "../../wording.js";
import { change } from "../actions.js";
import { api, session } from "../api.js";
import { gameHash } from "../game/commands.js";
import { questionsView, requireAnswers } from "../identity.js";
import { canChange, hall } from "../state.js";
import { h } from "../view.js";
import { button, buttons, card, digits, field, form, heading, hint, input, numberOf } from "../widgets.js";
import { fileSources, warningsView } from "./files.js";

const RESULTS_HASH = "#/rounds/results";
const EXAMPLE = "White A - Black A 1-0\nWhite B - Black B ½-½\nPlayer C - bye 1-0";
const NAMES_AT_ONCE = 12;
const BYE_POINTS = { "1-0": "1 point", "1/2-1/2": "½ point", "0-1": "no point" };
const DISAGREEMENTS = {
  result: "The results differ",
  forfeit: "Only one says it was a forfeit",
  colours: "The colours are reversed",
  opponent: "The opponents differ",
  position: "The final position rules that result out",
};

/** A comparison that the next results screen opens with. */
let offered = null;

function lineText({ white, black, result, type }) {
  if (type.endsWith("bye")) return `${white} has a bye, ${BYE_POINTS[result]}`;
  const outcome = result === "*" ? "no result" : resultText(result);
  return `${white} – ${black ?? "?"}, ${outcome}${type === "forfeit" ? " by forfeit" : ""}`;
}

function changeRow({ round, board, game, ours, theirs, about, location, plies }, oursLabel) {
  const place = dotted(`Round ${round}`, board && `Board ${board}`);
  const recorded = !oursLabel && plies > 0 && `${counted(Math.ceil(plies / 2), "move")} recorded`;
  return h(
    "li.result-change",
    h(
      "div.grow",
      h("b", dotted(place, DISAGREEMENTS[about], recorded)),
      oursLabel && h("p", `${oursLabel}: ${lineText(ours)}`),
      h("p", oursLabel && `The file${location ? `, ${location}` : ""}: `, lineText(theirs)),
    ),
    about && game && button("Open", gameHash(board, game), { look: "quiet" }),
  );
}

const changesCard = (title, text, changes, oursLabel) =>
  changes.length > 0 &&
  card(
    title,
    hint(text),
    h(
      "ul.list",
      changes.map((one) => changeRow(one, oursLabel)),
    ),
  );

const hasNews = ({ filled, added, replaced }) => filled.length + added + replaced.length > 0;

class ResultsComparison {
  round = "";
  isImported = false;
  /** The questions about names, by the entrant's number. One stays once it has been answered. */
  #drafts = new Map();
  #compared = null;

  constructor(file) {
    this.file = file;
  }

  get #query() {
    const query = new URLSearchParams(numberOf(this.round) ? { round: numberOf(this.round) } : {});
    for (const [entrant, { answer }] of this.#drafts) {
      if (answer) query.append("answer", `${entrant}:${answer.replace(" ", ":")}`);
    }
    return String(query);
  }

  async compare() {
    const query = this.#query;
    this.report = await api("POST", `/api/results/preview?${query}`, this.file);
    this.#compared = query;
    for (const question of this.report.questions) {
      if (this.#drafts.has(question.entrant)) continue;
      const { name } = question;
      this.#drafts.set(question.entrant, { name, answer: "", question: { ...question, typed: name } });
    }
  }

  /** Nothing is imported until the arbiter has seen what it would do with these very answers. */
  async #submit() {
    requireAnswers([...this.#drafts.values()]);
    if (this.#query !== this.#compared) return this.compare();
    this.report = await change("Results imported", "POST", `/api/results?${this.#query}`, this.file);
    this.isImported = true;
    if (!this.report.disagreements.length) location.hash = "#/rounds";
  }

  #summary() {
    const { agreed, filled, added, replaced, disagreements, rounds, new_players: newPlayers } = this.report;
    const counts = [
      agreed > 0 && `${counted(agreed, "result")} ${agreed > 1 ? "agree" : "agrees"} with ours.`,
      disagreements.length > 0 && `The file disagrees with us about ${counted(disagreements.length, "game")}.`,
      filled.length > 0 && `${filled.length} of our games will get a result.`,
      added > 0 && `${added} other ${added > 1 ? "games and byes" : "game or bye"} will be added.`,
      replaced.length > 0 && `${counted(replaced.length, "imported result")} will be corrected.`,
      !hasNews(this.report) && "There is nothing new in the file.",
    ];
    const more = newPlayers.length - NAMES_AT_ONCE;
    const names = `${newPlayers.slice(0, NAMES_AT_ONCE).join("; ")}${more > 0 ? `; and ${more} more` : ""}`;
    return card(
      rounds.length
        ? `${rounds.length > 1 ? "Rounds" : "Round"} ${rounds.join(", ")}`
        : "No round that is paired or played",
      h("p", counts.filter(Boolean).join(" ")),
      newPlayers.length > 0 && hint(`${counted(newPlayers.length, "new player")}: ${names}.`),
    );
  }

  view() {
    const { report } = this;
    const disagreements = changesCard(
      "Disagreements",
      "Our record stands. Correct the game here, or the result in your pairing program.",
      report.disagreements,
      "Ours",
    );
    if (this.isImported) return [disagreements, buttons(button("Done", "#/rounds", { look: "primary" }))];

    const isCurrent = this.#query === this.#compared && !report.questions.length;
    const roundField = input(this, "round", { ...digits(2), placeholder: String(report.assumed_round) });
    return form(
      () => this.#submit(),
      report.assumed_round && h("div.filters", field("Round of these results", roundField, "The file does not say.")),
      warningsView(report.warnings),
      questionsView([...this.#drafts.values()]),
      isCurrent && [
        this.#summary(),
        disagreements,
        changesCard("Corrections", "These replace results from an earlier file.", report.replaced, "Before"),
        changesCard("Our games", "These have no result yet, and get the file's.", report.filled),
      ],
      h(
        "div.savebar.pinned",
        hint("Nothing is saved yet."),
        isCurrent && !hasNews(report)
          ? button("Done", "#/rounds", { look: "primary" })
          : button(isCurrent ? "Import the results" : "Compare", "submit", { look: "primary" }),
      ),
    );
  }
}

/** Once a file's pairings are saved, goes on to its results if they matter, unless the arbiter has moved on. */
export async function offerResults(file, round) {
  const { hash } = location;
  const comparison = new ResultsComparison(file);
  comparison.round = String(round);
  try {
    await comparison.compare();
  } catch {
    return; // Most lists of pairings have no results.
  }
  const matters = hasNews(comparison.report) || comparison.report.disagreements.length > 0;
  if (!matters || location.hash !== hash) return;
  offered = comparison;
  location.hash = RESULTS_HASH;
}

export function standingsButtons() {
  const { id } = hall().event;
  const saveTrf = () => download(`/api/events/${id}.trf`, `event-${id}.trf`, session.token);
  return buttons(
    button("Standings", `/standings${AS_SIGNED_IN}`, { look: "quiet", target: "_blank", rel: "noopener" }),
    canChange() && button("Import results", RESULTS_HASH, { look: "quiet" }),
    button("Download TRF", saveTrf, { look: "quiet" }),
  );
}

export function resultsScreen() {
  const draft = { text: "" };
  let comparison = offered;
  const wasOffered = Boolean(offered);
  offered = null;

  async function read(file) {
    const next = new ResultsComparison(file);
    await next.compare();
    comparison = next;
  }

  function view() {
    if (!comparison) {
      const about = "They fill in boards with no camera, and byes. No result of ours is changed.";
      const sources = fileSources("results", draft, EXAMPLE, read);
      return h("div.narrow.stack", heading("Import results", { back: "#/rounds", about }), sources);
    }
    const title = comparison.isImported ? "Results imported" : "Look the results over";
    const about = wasOffered && !comparison.isImported && "The pairings are saved. The same file has these results.";
    const back = wasOffered ? "#/rounds" : close;
    return h("div.medium.stack", heading(title, { back, about }), comparison.view());
  }

  function close() {
    comparison = null;
  }
  return { title: "Import results", view };
}
