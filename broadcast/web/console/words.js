// How things are written.

import { counted, pgnDateText, UPLOAD_BOARD } from "../wording.js";

const format = (options) => {
  const formatter = new Intl.DateTimeFormat(undefined, options);
  return (seconds) => formatter.format(seconds * 1000);
};
export const timeOf = format({ timeStyle: "short" });
const dayOf = format({ dateStyle: "medium" });

/** The time, with the day unless that is today. */
export const whenOf = (seconds) =>
  dayOf(seconds) === dayOf(Date.now() / 1000) ? timeOf(seconds) : `${dayOf(seconds)}, ${timeOf(seconds)}`;

/** When a game was played. */
export const playedText = ({ sheet, started }) => (sheet.date ? pgnDateText(sheet.date) : whenOf(started));

/** Where a game is, within a sentence. */
export const placeText = (board) => (board === UPLOAD_BOARD ? "in the uploaded game" : `on board ${board}`);

export const minutesOf = (seconds) => (seconds < 60 ? "under a minute" : counted(Math.round(seconds / 60), "minute"));

export const ROUND_STATES = {
  draft: { label: "Paired", tone: "" },
  armed: { label: "Armed", tone: "warn" },
  live: { label: "Live", tone: "good" },
  closed: { label: "Closed", tone: "" },
};
