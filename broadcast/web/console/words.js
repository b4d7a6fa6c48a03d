// How things are written.

import { counted } from "../wording.js";

const format = (options) => {
  const formatter = new Intl.DateTimeFormat(undefined, options);
  return (seconds) => formatter.format(seconds * 1000);
};
export const timeOf = format({ timeStyle: "short" });
const dayOf = format({ dateStyle: "medium" });

/** The time, with the day unless that is today. */
export const whenOf = (seconds) =>
  dayOf(seconds) === dayOf(Date.now() / 1000) ? timeOf(seconds) : `${dayOf(seconds)}, ${timeOf(seconds)}`;

export const minutesOf = (seconds) => (seconds < 60 ? "under a minute" : counted(Math.round(seconds / 60), "minute"));

export const ROUND_STATES = {
  draft: { label: "Paired", tone: "" },
  armed: { label: "Armed", tone: "warn" },
  live: { label: "Live", tone: "good" },
  closed: { label: "Closed", tone: "" },
};
