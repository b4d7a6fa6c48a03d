// Players' names: shown, and typed.

import { resultText } from "../record.js";
import { Resource } from "./resource.js";
import { hall } from "./state.js";
import { h } from "./view.js";
import { digits, input, numberOf, TEXT } from "./widgets.js";

const DETAILS = {
  name: ["Name", { ...TEXT, list: "known-players", autocapitalize: "words", spellcheck: "false" }],
  rating: ["Rating", digits(4)],
  title: ["Title", { ...TEXT, autocapitalize: "characters" }],
  federation: ["Federation", { ...TEXT, autocapitalize: "characters" }],
  fide_id: ["FIDE id", digits(11)],
};

function personLine(person, side, point) {
  return h(
    "span.person",
    h("i.side", { class: side, role: "img", "aria-label": side }),
    person?.title && h("b.rank", person.title),
    h("bdi.clip", { class: !person && "dim" }, person?.name ?? "No name"),
    person?.rating && h("small", person.rating),
    h("b.point", point),
  );
}

/** White above Black, each with their share of the result. */
export function playersView({ white, black }, result = "*") {
  const points = resultText(result).split("–");
  return h(
    "span.people",
    personLine(white, "white", result !== "*" && points[0]),
    personLine(black, "black", points[1]),
  );
}

/** A pairing's two entries, in the shape of a scoresheet's people. */
export function peopleOf({ white, black }) {
  const personOf = (entry) => entry && { ...entry.player, rating: entry.rating };
  return { white: personOf(white), black: personOf(black) };
}

export const draftOf = (person) =>
  Object.fromEntries(Object.keys(DETAILS).map((name) => [name, String(person?.[name] ?? "")]));

/** What the server is sent for a draft: null for an empty seat. */
export const entrantOf = (draft) =>
  draft.name.trim() ? { ...draft, rating: numberOf(draft.rating), fide_id: numberOf(draft.fide_id) } : null;

export const detailLabel = (name) => DETAILS[name][0];
export const detailInput = (draft, name, attributes) => input(draft, name, { ...DETAILS[name][1], ...attributes });

const isRetyped = (before, after) => before.length > 1 && after.length <= 1;

/** Offers the names that the server knows, and fills in the rest for one that is chosen. */
export class Directory {
  #players = new Resource("/api/players");

  constructor() {
    this.#players.load();
  }

  #known() {
    return (this.#players.value ?? []).filter(({ erased }) => !erased);
  }

  view() {
    return h(
      "datalist",
      { id: "known-players" },
      this.#known().map(({ name }) => h("option", { value: name })),
    );
  }

  /** For a name's input. A known player's details go with their name, and never stay behind for another's. */
  completing(draft) {
    const find = () => this.#known().find(({ name }) => name === draft.name.trim());
    const [before, nameBefore] = [find(), draft.name];
    return () => {
      const player = find();
      if (player && player !== before) {
        const entries = hall().rounds.flatMap(({ pairings }) => pairings.flatMap(({ white, black }) => [white, black]));
        const rating = entries.findLast((entry) => entry?.player.id === player.id)?.rating;
        Object.assign(draft, draftOf({ ...player, rating }), { name: draft.name });
      } else if (!player && (before || isRetyped(nameBefore, draft.name)))
        Object.assign(draft, draftOf(null), { name: draft.name });
    };
  }
}
