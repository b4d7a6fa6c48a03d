// What the server last said, kept current for as long as someone is signed in.

import { Feed } from "../feed.js";
import { isOver } from "../record.js";
import { Resource } from "./resource.js";
import { showNews } from "./thumbs.js";

const POLL_MS = 1500;
const PATH = "/api/console";

export const state = {
  report: new Resource(PATH),
  /** The boards' games as they are played. */
  feed: null,
  /** The one that is shown. It has a `view()`, and may have `refresh()`, `hear(message)` and `leave()`.
   * One that `isCostly` is refreshed after a change, but not at each poll. */
  screen: null,
};

export const hall = () => state.report.value;
export const canChange = () => hall().you.role !== "commentator";
export const isOrganiser = () => hall().you.role === "organiser";
export const healthOf = (board) => hall().boards.find((health) => health.board === board);
export const urgentCount = () => hall().boards.filter(({ urgency }) => urgency >= 2).length;
export const liveRecord = (board) => state.feed?.boards?.get(board)?.record ?? null;
export const roundIn = (roundState) => hall().rounds.findLast((round) => round.state === roundState);

const pairingLists = new WeakMap();

/** The first pairing that passes the test, with its `round`. */
export function findPairing(test) {
  const { rounds } = hall();
  const listed = (round) => round.pairings.map((pairing) => ({ ...pairing, round }));
  if (!pairingLists.has(rounds)) pairingLists.set(rounds, rounds.flatMap(listed));
  return pairingLists.get(rounds).find(test);
}

/** The next pairing that is to begin on a board. */
export const comingPairing = (board) =>
  findPairing((one) => one.board === board && one.game === null && one.round.state !== "closed");

/** The number of the game that a board shows. An empty one that only holds a pairing's place is none. */
export function presentGame(board) {
  const { game = null, pairing } = healthOf(board) ?? {};
  return !pairing && comingPairing(board) && !liveRecord(board)?.plies.length ? null : game;
}

/** Whether a board's game has moves and has not ended. */
export const isInPlay = (board) => liveRecord(board)?.plies.length > 0 && !isOver(liveRecord(board));

export const refresh = () => Promise.all([state.report.load(), state.screen?.refresh?.()]);

export function watch(token) {
  const hear = (message) => {
    if (message) state.screen?.hear?.(message);
    showNews();
  };
  state.feed = new Feed(hear, { token, advice: false }).follow("lean");
  const poll = async () => {
    if (!document.hidden || !hall()) await (state.screen?.isCostly ? state.report.load() : refresh());
    setTimeout(poll, POLL_MS);
  };
  poll();
  addEventListener("online", refresh);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
