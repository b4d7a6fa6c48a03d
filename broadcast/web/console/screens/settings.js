// The event's settings.

import { SAFE_DELAY_MINUTES } from "../../gauge.js";
import { timeControlText } from "../../wording.js";
import { change, perform } from "../actions.js";
import { closeSheet, openSheet } from "../sheets.js";
import { hall, isOrganiser, state } from "../state.js";
import { h } from "../view.js";
import {
  button,
  buttons,
  card,
  CODE,
  field,
  form,
  heading,
  hint,
  input,
  overlay,
  select,
  TEXT,
  toggle,
} from "../widgets.js";
import { tieBreaksCard } from "./tie-breaks.js";
import { enginePanel } from "./website.js";

const NUMBERS = new Set(["delay_minutes", "picture_days"]);
const SCALES = [
  ["fide", "FIDE, or a national rating"],
  ["online", "Online, such as Lichess"],
];

export function settingsEditor() {
  const edits = {};
  const stored = () => ({ ...hall().event, time_control: timeControlText(hall().event.time_control) });
  async function save() {
    const sent = Object.entries(edits);
    const fields = sent.map(([name, value]) => [name, NUMBERS.has(name) ? Number(value) : value]);
    if (sent.length) await change("Settings saved", "PATCH", "/api/event", Object.fromEntries(fields));
    for (const [name, value] of sent) if (edits[name] === value) delete edits[name];
  }
  return { draft: overlay(edits, stored), save, isEdited: () => Object.keys(edits).length > 0 };
}

const range = (min, max, step) => ({ type: "number", min, max, step, required: true });

/** The few that every event needs. */
export const eventFields = (draft, { required = false } = {}) => [
  field("Event name", input(draft, "name", { ...TEXT, required, placeholder: "Spring Open" })),
  h(
    "div.pair",
    field(
      "Time control",
      input(draft, "time_control", { ...TEXT, ...CODE, placeholder: "90+30" }),
      "Minutes, plus seconds a move.",
    ),
    field(
      "Delay in minutes",
      input(draft, "delay_minutes", range(0, 60, "any")),
      "0 to 60, for everything the public sees.",
    ),
  ),
];

function logoCard() {
  const logo = state.feed.event?.logo;
  async function upload({ target }) {
    if (target.files[0]) await perform(() => change("Logo saved", "PUT", "/api/event/logo", target.files[0]));
    target.value = ""; // So that the same file can be chosen again once it is mended.
  }
  return card(
    "Logo",
    h(
      "label.dropzone",
      logo && h("img.event-logo", { src: logo, alt: "The event's logo" }),
      h("b", logo ? "Choose another logo" : "Choose a logo"),
      h("small", "PNG, JPEG, WebP or GIF. It is shown on the wall, the hall screen and the overlays, which are dark."),
      h("input", { type: "file", accept: "image/png,image/jpeg,image/webp,image/gif", onchange: upload }),
    ),
    logo && buttons(button("Remove the logo", () => change("Logo removed", "DELETE", "/api/event/logo"))),
  );
}

function openNewEvent() {
  const draft = { name: "" };
  async function open() {
    await change("A new event is open", "POST", "/api/events", draft);
    location.hash = "#/setup";
  }
  openSheet("Start a new event", () =>
    form(
      open,
      h("p", "The current event ends, and its games stay in the archive. Cameras and staff stay as they are."),
      field("Name of the new event", input(draft, "name", { ...TEXT, required: true, autofocus: true })),
      buttons(button("Cancel", closeSheet), button("Start the new event", "submit", { look: "primary" })),
    ),
  );
}

export function settingsScreen() {
  const { draft, save, isEdited } = settingsEditor();
  const engine = enginePanel();
  const fields = () => [
    card(
      "Event",
      eventFields(draft),
      h(
        "div.pair.wraps",
        field("Place", input(draft, "site", TEXT)),
        field("Ratings are", select(draft, "rating_scale", SCALES)),
      ),
    ),
    tieBreaksCard(draft),
    card(
      "Fair play and privacy",
      toggle(
        "Public advice during rounds",
        draft,
        "live_advice",
        `With this off, the public gets a round's suggestions and evaluations only once a game has ended, or behind a delay of ${SAFE_DELAY_MINUTES} minutes. With it on, a player's phone could show the best move.`,
        { disabled: draft.withhold_advice },
      ),
      toggle(
        "Withhold advice until a game ends",
        draft,
        "withhold_advice",
        "In every game, in a round or not, and whatever the delay. Staff still get it.",
      ),
      toggle(
        "Pictures are public",
        draft,
        "public_pictures",
        "Only the part of the picture that shows the board is ever stored. With this off, only staff see it.",
      ),
      toggle(
        "First names only",
        draft,
        "short_names",
        "For junior events. Every page, file and feed shows “Anna S.” for “Smith, Anna”, and no FIDE id.",
      ),
      field(
        "Days to keep pictures",
        input(draft, "picture_days", range(1, 365, 1)),
        "1 to 365. Then they are deleted; the moves stay.",
      ),
    ),
  ];
  const view = () =>
    h(
      "div.narrow.stack",
      heading("Settings", { about: !isOrganiser() && "Only the organiser can change these." }),
      form(
        save,
        h("fieldset.stack", { disabled: !isOrganiser() }, fields()),
        isOrganiser() &&
          h(
            "div.savebar",
            { class: isEdited() && "pinned" },
            hint(isEdited() ? "Not saved yet" : "All saved"),
            button("Save", "submit", { look: "primary", disabled: !isEdited() }),
          ),
      ),
      isOrganiser() && logoCard(),
      engine(),
      isOrganiser() &&
        card(
          "The next event",
          hint("Its rounds count from 1 again."),
          buttons(button("Start a new event…", openNewEvent)),
        ),
    );
  return { title: "Settings", view };
}
