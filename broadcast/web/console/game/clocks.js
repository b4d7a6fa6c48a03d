// Setting, pausing and adding to a game's estimated clocks.

import { Refusal } from "../../api.js";
import { sentence } from "../../dom.js";
import { Seat } from "../../seat.js";
import { counted } from "../../wording.js";
import { change } from "../actions.js";
import { openSheet } from "../sheets.js";
import { state } from "../state.js";
import { h } from "../view.js";
import { button, buttons, CODE, field, form, hint, input } from "../widgets.js";
import { gamePath } from "./commands.js";

const SIDES = ["white", "black"];
const TICK_MS = 250;
const HOUR = 3600;

/** The time that the Laws add for a wrong claim or an illegal move: two minutes, or one in rapid and blitz. */
export function penaltyMinutes(timeControl) {
  const [, moves, seconds, increment = 0] = /^(?:(\d+)\/)?(\d+)(?:\+(\d+))?/.exec(timeControl) ?? [];
  return !moves && Number(seconds) + 60 * Number(increment) < HOUR ? 1 : 2;
}

const changeClocks = ({ board, game }, done, body) =>
  change(`Board ${board}: ${done}`, "PATCH", `${gamePath(board, game)}/clocks`, body);

export const addTime = (desk, side, minutes) =>
  changeClocks(desk, `${counted(minutes, "minute")} more for ${sentence(side)}`, { [`add_${side}`]: 60 * minutes });

/** The seconds in `1:05:00`, `4:30` or `45`, which is minutes. A phone's keypad has a dot or a comma for the colon. */
function secondsIn(text, side) {
  const parts = text.trim().split(/[:.,]/);
  const isTime = parts.length <= 3 && parts.every((part, at) => (at ? /^[0-5]\d$/ : /^\d{1,3}$/).test(part));
  if (!isTime)
    throw new Refusal(422, `write ${sentence(side)}'s time as 1:05:00, or as minutes and seconds, like 4:30`);
  if (parts.length === 1) parts.push("00");
  return parts.reduce((total, part) => 60 * total + Number(part), 0);
}

export function openClocks(desk) {
  const draft = { white: "", black: "" };
  const seats = {};
  const tick = () => {
    for (const seat of Object.values(seats)) seat.tick(state.feed.now());
  };
  const timer = setInterval(tick, TICK_MS);

  function set() {
    const typed = SIDES.filter((side) => draft[side].trim());
    if (!typed.length) throw new Refusal(422, "type a time for at least one player");
    return changeClocks(
      desk,
      "clocks set",
      Object.fromEntries(typed.map((side) => [side, secondsIn(draft[side], side)])),
    );
  }

  function seatRow(side) {
    const { clocks, sheet } = desk.view.value;
    const minutes = penaltyMinutes(sheet.time_control);
    function draw(node) {
      if (seats[side]?.root !== node) seats[side] = new Seat(node);
      seats[side].show(desk.view.value, side, state.feed.now());
    }
    const label = `Add ${counted(minutes, "minute")} for ${sentence(side)}`;
    const add = () => addTime(desk, side, minutes);
    return [h("div", { draw }), button(`+${minutes} min`, add, { "aria-label": label, disabled: !clocks })];
  }

  function view() {
    if (!desk.sheet.time_control) return hint("Clocks are estimated from the time control. Set it in Settings first.");
    const { clocks } = desk.view.value;
    const isPaused = Boolean(clocks?.current?.paused);
    const toggle = () => changeClocks(desk, isPaused ? "clocks started" : "clocks paused", { paused: !isPaused });
    const timeField = (side) =>
      field(`${sentence(side)}'s time`, input(draft, side, { ...CODE, inputmode: "decimal", placeholder: "h:mm:ss" }));
    return [
      hint("These are the clocks that viewers see. Change the players' own clock by hand."),
      h("div.clock-rows", SIDES.map(seatRow)),
      button(isPaused ? "Start the clocks" : "Pause the clocks", toggle, {
        symbol: isPaused ? "play" : "pause",
        disabled: !clocks,
      }),
      form(
        set,
        h("div.filters", SIDES.map(timeField)),
        hint("4:30 is minutes and seconds, and 45 is minutes. An empty field leaves that clock as it is."),
        buttons(button("Set the clocks", "submit", { look: "primary" })),
      ),
    ];
  }

  openSheet(`Clocks on board ${desk.board}`, view, { onClose: () => clearInterval(timer) });
}
