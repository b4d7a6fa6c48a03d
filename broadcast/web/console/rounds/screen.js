// The event's rounds.

import { counted } from "../../wording.js";
import { gameHash } from "../game/commands.js";
import { icon } from "../icons.js";
import { peopleOf, playersView } from "../people.js";
import { canChange, hall, healthOf, isInPlay } from "../state.js";
import { h, redraw } from "../view.js";
import { badge, button, buttons, empty, heading, note } from "../widgets.js";
import { minutesOf, ROUND_STATES, whenOf } from "../words.js";
import { armRound, closeRound, newRoundButtons, startRound, unfinished } from "./actions.js";
import { openPairingMenu } from "./pairing.js";
import { standingsButtons } from "./results.js";

function stateOf({ late, waiting, status, game, result, board, round }) {
  if (late && !game) return badge("Late", "warn");
  if (waiting) return h("span.badge.warn", { title: waiting }, "Waiting");
  if (status === "needs_attention") return badge("Needs attention", "bad");
  if (status === "result_needed") return badge("Result needed", "warn");
  if (status === "finished") return result === "*" && badge("No result");
  const isPlayed = healthOf(board)?.game === game && isInPlay(board);
  if (game && round.state === "closed" && !isPlayed) return badge("No result", "warn");
  return status === "playing" && badge("Playing", "good");
}

function pairingRow(pairing) {
  const { id, board, game, result } = pairing;
  const more = () => openPairingMenu(pairing);
  return h(
    "li.pairing",
    { key: id },
    h(
      "a",
      { href: game ? gameHash(board, game) : `#/boards/${board}` },
      h("b.table", board),
      playersView(peopleOf(pairing), result),
    ),
    h("span.marks", stateOf(pairing)),
    canChange() && button(`More for board ${board}`, more, { look: "bare square", symbol: "more" }),
  );
}

function summary(round) {
  const { state, pairings, started, closed } = round;
  if (state === "draft") return `${counted(pairings.length, "board")}. Arm it before the players sit down.`;
  if (state === "armed") return "Warm-up moves are ignored. Start it with the clocks.";
  const finished = `${pairings.length - unfinished(round).length} of ${pairings.length} finished`;
  return `${finished} · ${state === "live" ? `started ${whenOf(started)}` : `closed ${whenOf(closed)}`}`;
}

function steps(round) {
  const { id, state } = round;
  return buttons(
    state === "draft" && button("Arm", () => armRound(round), { look: "primary" }),
    ["draft", "armed"].includes(state) &&
      button("Start", () => startRound(round), { look: state === "armed" ? "good" : "", symbol: "play" }),
    state === "live" && button("Close", () => closeRound(round), { look: unfinished(round).length ? "" : "primary" }),
    button("Edit", `#/rounds/${id}`, { symbol: "edit" }),
  );
}

export function roundsScreen() {
  /** By id. It is settled when a round is first shown, so that a deputy's closing it does not fold it away. */
  const opened = new Map();

  function roundCard(round) {
    const { id, number, state, pairings, draining } = round;
    if (!opened.has(id)) opened.set(id, state !== "closed" || round === hall().rounds.at(-1));
    const isOpen = opened.get(id);
    return h(
      "section.round.card",
      { key: id, "aria-label": `Round ${number}` },
      h(
        "header",
        h(
          "button.fold.quick",
          { "aria-expanded": isOpen, onclick: () => redraw(opened.set(id, !isOpen)) },
          icon("next"),
          h(
            "span.words",
            h("span.row", h("h2", `Round ${number}`), badge(ROUND_STATES[state].label, ROUND_STATES[state].tone)),
            h("small", summary(round)),
          ),
        ),
        canChange() && isOpen && steps(round),
      ),
      draining > 0 &&
        note("", `The public sees the end of this round in ${minutesOf(draining)}. Leave the server running.`),
      isOpen &&
        h(
          "ul.list",
          pairings.map((pairing) => pairingRow({ ...pairing, round })),
        ),
    );
  }

  function view() {
    const { rounds } = hall();
    const add = canChange() && newRoundButtons(rounds.length ? "" : "primary");
    if (!rounds.length)
      return [
        heading("Rounds"),
        empty("rounds", "No rounds yet", "Import a PGN, FIDE TRF, CSV or Excel file, or type the names.", add),
        standingsButtons(),
      ];
    return h("div.medium.stack", heading("Rounds", {}, add), standingsButtons(), rounds.toReversed().map(roundCard));
  }
  return { title: "Rounds", view };
}
