// How numbers and names are written for people.

const twoDigits = (number) => String(number).padStart(2, "0");

export const ESTIMATED = "≈ marks an estimated clock";

/** Uploaded games are stored under this number. */
export const UPLOAD_BOARD = 1000;

export const boardText = (board) => (board === UPLOAD_BOARD ? "Uploaded" : `Board ${board}`);

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

export function clockText(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(whole % 60)}`;
}

export const dateText = (unixTime, options = {}) =>
  new Date(unixTime * 1000).toLocaleString(undefined, { dateStyle: "medium", ...options });

/** As much as is known of PGN's `2026.03.14` or `2026.??.??`. */
export function pgnDateText(pgnDate) {
  const [year, month, day] = pgnDate.split(".").map(Number);
  if (!month) return year ? String(year) : "";
  const format = day ? { dateStyle: "medium" } : { year: "numeric", month: "short" };
  return new Date(year, month - 1, day || 1).toLocaleDateString(undefined, format);
}

/** The day on which a game was played. */
export const gameDateText = ({ sheet, started }) => (sheet?.date ? pgnDateText(sheet.date) : started && dateText(started));

const spanText = (seconds) => (seconds % 60 ? `${Math.round(seconds)} s` : `${seconds / 60} min`);

/** PGN's `40/5400+30:1800+30` as `90 min for 40 moves + 30 s, then 30 min + 30 s`. */
export function timeControlText(control) {
  const periods = control.split(":").map((period) => /^(?:(\d+)\/)?(\d+)(?:\+(\d+))?$/.exec(period));
  if (!periods.every(Boolean)) return "";
  const describe = ([, moves, seconds, increment]) =>
    `${spanText(Number(seconds))}${moves ? ` for ${moves} moves` : ""}${Number(increment) ? ` + ${increment} s` : ""}`;
  return periods.map(describe).join(", then ");
}

export const delayText = ({ delay_minutes }) =>
  delay_minutes && `Delayed by ${spanText(Math.round(delay_minutes * 60))}`;

/** The round that an audience is watching. */
export const roundOf = (event) => event.rounds.find(({ id }) => id === event.current_round);

export function roundText(event) {
  const round = roundOf(event);
  return round && `Round ${round.number}${{ live: "", armed: " is about to start", closed: " is over" }[round.state]}`;
}

export const openingText = (opening) => (opening ? `${opening.eco} ${opening.name}` : "");

/** Each move of a line from a position, with its number if it needs one. */
export function numberedMoves(fen, moves) {
  const [, turn, , , , number] = fen.split(" ");
  const numbered = ({ san }, index) => {
    const ply = index + (turn === "b");
    if (ply % 2 === 0) return `${Number(number) + ply / 2}.\u00a0${san}`;
    return index ? san : `${number}…\u00a0${san}`;
  };
  return moves.map(numbered);
}

/** A line of moves from a position, numbered: `5… dxe5 6. Qxg4 Nf6`. */
export const lineText = (fen, moves) => numberedMoves(fen, moves).join(" ");

/** Points as players write them: `½`, `3`, `3½`. */
export const pointsText = (points) => (points % 1 ? `${Math.floor(points) || ""}½` : String(points));
