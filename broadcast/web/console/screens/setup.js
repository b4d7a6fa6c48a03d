// The checklist that leads a newcomer to a live round.

import { counted } from "../../wording.js";
import { icon } from "../icons.js";
import { loopbackNote } from "../links.js";
import { armRound, newRoundButtons, startRound } from "../rounds/actions.js";
import { canChange, hall, isOrganiser, roundIn } from "../state.js";
import { h, redraw } from "../view.js";
import { button, buttons, form, heading, hint, note } from "../widgets.js";
import { eventFields, settingsEditor } from "./settings.js";
import { wallLink } from "./share.js";
import { openOwnPhone } from "./staff.js";

const skipKey = (what) => `boardcast.console.skipped.${hall().event.opened}.${what}`;
const isSkipped = (what) => localStorage.getItem(skipKey(what)) !== null;
const skip = (what) => localStorage.setItem(skipKey(what), "yes");

export const hasBegun = () => hall().rounds.some(({ started }) => started !== null);
const fedBoards = () => hall().boards.filter(({ feed }) => feed !== "typed");
const comingRound = () => roundIn("armed") ?? hall().rounds.find(({ state }) => state === "draft");
const isClubNight = () => !hall().rounds.length && !hall().event.name && hall().boards.some(({ game }) => game);

export const isSettingUp = () => canChange() && !hasBegun() && !isSkipped("all") && !isClubNight();

/** A step's `body` gets the event's editor, and a function that moves on. */
const STEPS = [
  {
    title: "Name the event",
    isDone: () => hall().event.name || hall().rounds.length || !isOrganiser(),
    summary: () => hall().event.name || "No name yet",
    body: ({ draft, save }, moveOn) =>
      !isOrganiser()
        ? hint("Only the organiser can do this.")
        : form(
            () => save().then(moveOn),
            eventFields(draft, { required: true }),
            buttons(button("Save and go on", "submit", { look: "primary" })),
          ),
  },
  {
    title: "Add cameras",
    isDone: () => fedBoards().length || isSkipped("cameras") || hall().rounds.length,
    summary: () => (fedBoards().length ? `For ${counted(fedBoards().length, "board")}` : "None: moves are typed"),
    body: (_, moveOn) => [
      hint("Any phone is a camera once it has scanned its table's QR code. A board with no camera takes typed moves."),
      loopbackNote(),
      buttons(
        button("Add cameras", "#/cameras", { look: "primary", symbol: "camera" }),
        button("Not now", () => moveOn(skip("cameras"))),
      ),
    ],
  },
  {
    title: "Enter the pairings",
    isDone: () => hall().rounds.length,
    summary: () => `Round ${hall().rounds.at(-1).number}, ${counted(hall().rounds.at(-1).pairings.length, "board")}`,
    body: () => [
      hint("Bring the file from your pairing program or spreadsheet, or type the names."),
      buttons(newRoundButtons()),
    ],
  },
  {
    title: "Arm the round",
    isDone: () => roundIn("armed") || hasBegun(),
    summary: () => "Warm-up moves are ignored",
    body: (_, moveOn) => [
      hint("Arm it before the players sit down. From then on, warm-up moves are kept out of the broadcast."),
      cameraNote(),
      roundButton("Arm", armRound, "primary", moveOn),
    ],
  },
  {
    title: "Start the round",
    isDone: hasBegun,
    summary: () => "Games are being recorded",
    body: (_, moveOn) => [
      hint("Start it when the clocks start, with the pieces set up."),
      cameraNote(),
      roundButton("Start", startRound, "good", moveOn),
    ],
  },
  {
    title: "Share it",
    isDone: () => false,
    body: () => [
      wallLink(),
      buttons(
        button("Go to the boards", "#/boards", { look: "primary", symbol: "boards" }),
        button("Hall screen, overlays, Lichess", "#/share"),
      ),
    ],
  },
];

const firstOpen = () => STEPS.find(({ isDone }) => !isDone());
export const nextStep = () => firstOpen().title.toLowerCase();

function cameraNote() {
  const down = fedBoards().filter(({ feed, camera }) => feed === "camera" && camera.state !== "live");
  const link = h("a", { href: "#/cameras" }, "Check the cameras");
  return down.length > 0 && note("warn", `There is no picture yet from ${counted(down.length, "board")}. `, link);
}

function roundButton(verb, action, look, moveOn) {
  const round = comingRound();
  if (!round) return buttons(button("Go to the rounds", "#/rounds"));
  return buttons(button(`${verb} round ${round.number}`, () => action(round).then(moveOn), { look }));
}

export function setupScreen() {
  const editor = settingsEditor();
  let chosen = null;
  const choose = (step) => {
    chosen = step;
    redraw();
  };

  function stepView(step, index) {
    // A step that is being typed into stays open, even if a deputy does it meanwhile.
    const isOpen = step === (chosen ?? (editor.isEdited() ? STEPS[0] : firstOpen()));
    const isDone = Boolean(step.isDone());
    return h(
      "li.step",
      { class: `${isOpen ? "open" : ""} ${isDone ? "done" : ""}` },
      h(
        "button",
        { "aria-expanded": isOpen, onclick: () => choose(step) },
        h("span.number", isDone ? icon("check") : index + 1),
        h("span.words", h("span", step.title), isDone && !isOpen && h("small", step.summary())),
      ),
      isOpen &&
        h(
          "div.stack",
          step.body(editor, () => choose(null)),
        ),
    );
  }

  function skipAll() {
    skip("all");
    location.hash = "#/boards";
  }

  const view = () =>
    h(
      "div.narrow.stack",
      hasBegun()
        ? heading("You are live", { about: "The Boards screen shows what needs attention, and lets you correct it." })
        : heading("Go live in five minutes", { about: "Everything here can be changed later." }),
      h("ol.steps.card", STEPS.map(stepView)),
      buttons(
        button("Put this on my phone", openOwnPhone, { look: "quiet", symbol: "phone" }),
        canChange() && button("Upload a recorded game", "#/upload", { look: "quiet", symbol: "upload" }),
        !hasBegun() && button("A club night, with no rounds", skipAll, { look: "quiet", symbol: "boards" }),
      ),
    );
  return { title: "Set up", view };
}
