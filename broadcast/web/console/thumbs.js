// Keeps a tap from landing on something other than what was aimed at.

import { redraw } from "./view.js";

const SETTLE_MS = 400;
const LONGEST_PRESS_MS = 3000;
const GATHER_MS = 100;
const timers = new WeakMap();
let pressed = -Infinity;
let active = -Infinity;
let waiting = null;

for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel", "scroll", "keydown"]) {
  const note = () => {
    active = performance.now();
    if (type === "pointerdown") pressed = active;
    if (type === "pointerup" || type === "pointercancel") pressed = -Infinity;
  };
  addEventListener(type, note, { capture: true, passive: true });
}

/** The milliseconds since the user last touched, pointed, scrolled or typed. */
export const idleFor = () => performance.now() - active;

/** For a moment, the buttons and links inside take no taps: they have just appeared, changed or moved. */
export function settle(node = document.body) {
  clearTimeout(timers.get(node));
  node.toggleAttribute("data-settling", true);
  timers.set(
    node,
    setTimeout(() => node.removeAttribute("data-settling"), SETTLE_MS),
  );
}

const controls = () => [...document.querySelectorAll("main :is(button, a), dialog :is(button, a)")];

/** Where a control is and what it would do. `data-about` tells apart two uses of one label. */
function placeOf(control) {
  const { x, y } = control.getBoundingClientRect();
  return `${Math.round(x)} ${Math.round(y)} ${control.dataset.does} ${control.dataset.about}`;
}

/** Draws what the server said, but not during a press. A control that this moves or changes takes no tap at once. */
export function showNews() {
  waiting ??= setTimeout(async () => {
    waiting = null;
    if (performance.now() - pressed < LONGEST_PRESS_MS) return showNews();
    const before = new Map(controls().map((control) => [control, placeOf(control)]));
    await redraw();
    const shifted = controls().filter((control) => before.get(control) !== placeOf(control));
    for (const control of shifted) settle(control);
  }, GATHER_MS);
}
