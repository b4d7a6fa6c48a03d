// How things are written.

export const count = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;

const format = (options) => {
  const formatter = new Intl.DateTimeFormat(undefined, options);
  return (seconds) => formatter.format(seconds * 1000);
};
export const timeOf = format({ timeStyle: "short" });
const dayOf = format({ dateStyle: "medium" });

/** The time, with the day unless that is today. */
export const whenOf = (seconds) =>
  dayOf(seconds) === dayOf(Date.now() / 1000) ? timeOf(seconds) : `${dayOf(seconds)}, ${timeOf(seconds)}`;

export const minutesOf = (seconds) => (seconds < 60 ? "under a minute" : count(Math.round(seconds / 60), "minute"));

export const ROUND_STATES = {
  draft: { label: "Paired", tone: "" },
  armed: { label: "Armed", tone: "warn" },
  live: { label: "Live", tone: "good" },
  closed: { label: "Closed", tone: "" },
};

/** "5400+30" as "90 min + 30 s", which the server reads back. One of several periods stays as PGN has it. */
export function timeControlText(pgn) {
  const [, base, increment] = /^(\d+)(?:\+(\d+))?$/.exec(pgn) ?? [];
  if (!base || base % 60) return pgn;
  return `${base / 60} min${increment > 0 ? ` + ${increment} s` : ""}`;
}
