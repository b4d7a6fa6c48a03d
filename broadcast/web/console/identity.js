// Who an entry is: the questions asked before names are saved, and the decisions that wait afterwards.

import { Refusal } from "../api.js";
import { sentence } from "../dom.js";
import { counted, dotted } from "../wording.js";
import { api } from "./api.js";
import { canChange, hall } from "./state.js";
import { h } from "./view.js";
import { button, buttons, card, field, hint, note, select } from "./widgets.js";

/** With more questions than this, they can be answered all at once. */
const FEW_QUESTIONS = 3;

/** A known player in a few words, enough to tell namesakes apart. */
export function describePlayer({ id, name, alias, erased, federation, fide_id: fideId }) {
  if (erased) return `erased player ${id}`;
  return `${name} (${dotted(federation, fideId ? `FIDE ${fideId}` : `player ${id}`, alias && `shown as ${alias}`)})`;
}

/** The question about a draft's name, unless the name has been edited since it was asked. */
const questionOf = (draft) => (draft.question?.typed === draft.name ? draft.question : null);

/** The entrant's `player` and `rename`, as its question was answered. Null if there is no such answer. */
export function answerOf(draft) {
  if (!questionOf(draft)) return null;
  const [choice, id] = draft.answer.split(" ");
  if (choice === "new") return { player: "new" };
  return id ? { player: Number(id), rename: choice === "rename" } : null;
}

/** Puts the server's questions about `body` on the drafts. `find(question)` gives the draft that one is about. */
export async function askAbout(path, body, find) {
  for (const question of await api("POST", path, body)) {
    const draft = find(question);
    if (!questionOf(draft)) draft.answer = "";
    draft.question = { ...question, typed: draft.name };
  }
}

export function requireAnswers(drafts) {
  const open = drafts.filter((draft) => questionOf(draft) && !draft.answer);
  if (!open.length) return;
  requestAnimationFrame(() => document.querySelector(".questions")?.scrollIntoView({ block: "nearest" }));
  throw new Refusal(409, `first say who ${open.length > 1 ? `these ${open.length} are` : `${open[0].name} is`}`);
}

function choicesOf({ name, candidates, hidden }) {
  const same = candidates.flatMap((player) => {
    const keep = [`keep ${player.id}`, `The same as ${describePlayer(player)}`];
    const rename = [`rename ${player.id}`, `Correct the name of ${describePlayer(player)}`];
    return player.erased || player.name === name ? [keep] : [keep, rename];
  });
  const later = hidden ? [["later", "Decide later, and hide the name until then"]] : [];
  return [["", "Choose…"], ...same, ["new", "Another person"], ...later];
}

function questionView(draft) {
  const { board, colour, name, candidates } = draft.question;
  const place = board ? `${sentence(colour)} on board ${board}` : sentence(colour);
  const choice = select(draft, "answer", choicesOf(draft.question), { "aria-label": `Who is ${name}?` });
  return field(place ? `${place}: ${name}` : name, choice, `May be ${candidates.map(describePlayer).join(" or ")}.`);
}

export function questionsView(drafts) {
  const asked = drafts.filter(questionOf);
  if (!asked.length) return false;
  const answerRest = (answerFor) => () => {
    for (const draft of asked) draft.answer ||= answerFor(draft.question.candidates);
  };
  const known = answerRest((candidates) => (candidates.length === 1 ? `keep ${candidates[0].id}` : ""));
  const others = answerRest(() => "new");
  return h(
    "div.questions",
    card(
      "Who are they?",
      hint("A correction changes the name in all that player's games."),
      asked.map(questionView),
      asked.length > FEW_QUESTIONS &&
        buttons(
          button("The rest are the known players", known, { quick: true }),
          button("The rest are other people", others, { quick: true }),
        ),
    ),
  );
}

/** For every screen: says that names are hidden until someone decides, and leads there. */
export function undecidedNote() {
  const count = hall().undecided_players;
  if (!count || !canChange() || location.hash === "#/players") return false;
  const text = `${counted(count, "name")} may belong to a player who has an alias or was erased, and will stay hidden until you decide.`;
  return note("warn", h("div.row", h("span.grow", text), button("Decide", "#/players")));
}
