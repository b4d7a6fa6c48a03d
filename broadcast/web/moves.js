// The list of moves, with the notices that arose between them. Its styles are in moves.css.

import { classes, element, fill, sentence } from "./dom.js";
import { fenAfter, resultText, turnOf } from "./record.js";

/** The plies that are no move, and take a row of their own. */
const LEAPS = { gap: "Moves missed", position: "Position set" };

function duration(seconds) {
  if (seconds == null) return "";
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole}s` : `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** Everything that a viewer should know before trusting a ply. */
export function noteOn(record, index) {
  const ply = record.plies[index];
  const notes = [
    ply.kind === "illegal" && !ply.doubt && "An illegal move that was not taken back",
    ply.kind === "gap" && !ply.doubt && "Moves were missed here",
    ply.kind === "position" && "The arbiter set this position",
    ply.doubt && `In doubt: ${ply.doubt}`,
    ply.inferred && !ply.doubt && "Worked out from a later position",
  ];
  return notes.filter(Boolean).join(". ");
}

function plyButton(record, index, select) {
  const ply = record.plies[index];
  const provisional = index >= record.settled;
  const flag = ply.kind === "illegal" ? "illegal" : ply.doubt && ply.kind === "move" && "doubt";
  return element(
    "button",
    {
      className: classes({ ply: true, provisional, doubted: ply.doubt, [ply.kind]: true }),
      title: noteOn(record, index) || (provisional ? "Provisional: it may still change" : ""),
      onclick: () => select(index + 1),
    },
    element("span", { className: "san" }, LEAPS[ply.kind] ?? ply.san),
    flag && element("span", { className: "flag" }, flag),
    !flag && element("span", { className: "time" }, duration(ply.elapsed)),
  );
}

function cells(record, select, remedyFor) {
  const found = [];
  let awaitingBlack = false;
  const addBlank = () => found.push(element("span", { className: "blank" }, "…"));
  const endRow = () => {
    if (awaitingBlack) addBlank();
    awaitingBlack = false;
  };
  const addNotices = (count) => {
    for (const notice of record.notices) {
      const { ply, text, doubt } = notice;
      if (Math.min(ply, record.plies.length) !== count) continue;
      endRow();
      found.push(element("p", { className: classes({ notice: true, doubted: doubt }) }, remedyFor?.(notice), sentence(text)));
    }
  };
  addNotices(0);
  record.plies.forEach((ply, index) => {
    const { white, number } = turnOf(fenAfter(record, index));
    if (white || LEAPS[ply.kind]) endRow();
    if (!LEAPS[ply.kind]) {
      if (!awaitingBlack) found.push(element("span", { className: "number" }, number));
      if (!awaitingBlack && !white) addBlank();
      awaitingBlack = white;
    }
    found.push(plyButton(record, index, select));
    addNotices(index + 1);
  });
  if (record.status === "finished") found.push(element("p", { className: "result" }, resultText(record.result)));
  return found;
}

const offsetsToCentre = (list, item) => [
  item.offsetLeft - (list.clientWidth - item.offsetWidth) / 2,
  item.offsetTop - (list.clientHeight - item.offsetHeight) / 2,
];

/** `shown` counts the plies that lead to the position on the board. A tap on a ply calls `select` with such a count.
 * `remedyFor` may give a button to go with a notice. */
export function showMoves(list, record, shown, select, remedyFor) {
  list.classList.add("moves");
  const redrawn = fill(list, record, () => (record ? cells(record, select, remedyFor) : []));
  const buttons = list.querySelectorAll(".ply");
  const current = buttons[shown - 1];
  const moved = list.dataset.shown !== String(shown);
  list.dataset.shown = shown;
  buttons.forEach((button) => button.classList.toggle("current", button === current));
  // Not scrollIntoView, which would move a phone's whole page too.
  if (shown === buttons.length && (moved || redrawn)) list.scrollTo(list.scrollWidth, list.scrollHeight);
  else if (moved) list.scrollTo(...(current ? offsetsToCentre(list, current) : [0, 0]));
}
