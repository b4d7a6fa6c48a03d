// What an overlay's address may say. The overlays read it, and the page that builds addresses writes it.

import { RATINGS } from "../ladder.js";

const MAX_RATINGS = 6;
const MAX_ROWS = 40;

/** Each kind's options, and the size of browser source that suits it. */
export const KINDS = {
  board: {
    options: ["board", "names", "eval", "number", "moves", "scores", "logo", "flip", "arrows", "scale", "analysis"],
    size: [720, 820],
  },
  names: { options: ["board", "flip"], size: [1400, 100] },
  eval: { options: ["board", "flip", "analysis"], size: [70, 720] },
  suggestions: { options: ["board", "ratings", "scale", "analysis"], size: [900, 250] },
  camera: { options: ["board"], size: [720, 720] },
  logo: { options: [], size: [480, 160] },
  standings: { options: ["table", "rows", "from", "logo"], size: [720, 540] },
};

export const DEFAULTS = {
  board: "auto",
  names: "1",
  eval: "1",
  number: "0",
  moves: "0",
  scores: "0",
  logo: "1",
  analysis: "1",
  flip: "0",
  arrows: "off",
  ratings: "1200,1600,2000",
  scale: "event",
  table: "auto",
  rows: "10",
  from: "1",
};

const isRating = (text) => text === "own" || (/^\d+$/.test(text) && text >= RATINGS.lowest && text <= RATINGS.highest);
const rating = (text) => (text === "own" ? text : Number(text));
const listed = (text) => text.split(/[\s,]+/).filter(Boolean);
const A_RATING = `own or from ${RATINGS.lowest} to ${RATINGS.highest}`;
const SWITCH = ["0 or 1", (text) => /^[01]$/.test(text), (text) => text === "1"];

/** For each option: what it must be, in words and as a test, and its value. */
const READERS = {
  board: ["a board's number or auto", (text) => /^(auto|[1-9]\d*)$/.test(text), (text) => Number(text) || text],
  names: SWITCH,
  eval: SWITCH,
  number: SWITCH,
  moves: SWITCH,
  scores: SWITCH,
  logo: SWITCH,
  analysis: SWITCH,
  flip: SWITCH,
  arrows: [
    `off, ${A_RATING}`,
    (text) => text === "off" || isRating(text),
    (text) => (text === "off" ? null : rating(text)),
  ],
  ratings: [
    `up to ${MAX_RATINGS} ratings, each ${A_RATING}`,
    (text) => listed(text).length > 0 && listed(text).length <= MAX_RATINGS && listed(text).every(isRating),
    (text) => listed(text).map(rating),
  ],
  table: ["auto, players, teams or matches", (text) => /^(auto|players|teams|matches)$/.test(text), String],
  rows: [`from 1 to ${MAX_ROWS}`, (text) => /^[1-9]\d?$/.test(text) && text <= MAX_ROWS, Number],
  from: ["a row's number", (text) => /^[1-9]\d{0,3}$/.test(text), Number],
  scale: [
    "event, online or fide",
    (text) => /^(event|online|fide)$/.test(text),
    (text) => (text === "event" ? null : text),
  ],
};

/** Throws an Error that names the option, if one is wrong. */
export function readOptions(kind, query) {
  const read = (name) => {
    const [words, isValid, value] = READERS[name];
    const text = (query.get(name) ?? DEFAULTS[name]).trim().toLowerCase();
    if (!isValid(text)) throw new Error(`“${name}” must be ${words}.`);
    return [name, value(text)];
  };
  return Object.fromEntries(KINDS[kind].options.map(read));
}
