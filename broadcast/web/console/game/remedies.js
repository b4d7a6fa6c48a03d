// The one or two buttons that put a board right.

import { pairingAction } from "../rounds/pairing.js";
import { comingPairing, findPairing, isInPlay } from "../state.js";
import { button } from "../widgets.js";
import { gameHash, resultButtons } from "./commands.js";
import { newGame, openFeed, setPaused } from "./tables.js";

/** By urgency. */
export const TONES = ["", "info", "warn", "bad"];
const PRIMARY = { look: "primary" };

export const isDoubted = (ply) => Boolean(ply.doubt) || ply.kind === "gap";

export const hasOtherLine = (notice) => notice.moves?.length > 0 || Boolean(notice.plies);

/** After how many plies each doubt is to be looked at, in order: of a ply, or of a line that may be the right one. */
export function doubtedPoints({ plies, notices }) {
  const ofPlies = plies.flatMap((ply, index) => (isDoubted(ply) ? [index + 1] : []));
  const ofLines = notices.filter((notice) => notice.doubt && hasOtherLine(notice)).map(({ ply }) => ply);
  return [...new Set([...ofPlies, ...ofLines])].sort((first, second) => first - second);
}

/** The pairing of a live round that has yet to begin on a board. */
const waitingPairing = (board) =>
  findPairing((one) => one.board === board && one.round.state === "live" && one.game === null);

/** `isOpen`: the board's own screen is shown, so nothing need lead there. */
export function remediesFor(health, record, { isOpen = false } = {}) {
  const { board, game, status, paused, feed, camera, aside } = health;
  const waiting = waitingPairing(board);
  const open = (label) => (isOpen ? [] : [button(label, `#/boards/${board}`, PRIMARY)]);
  if (status === "result_needed") return resultButtons(board, game);
  if (paused) return [button("Follow again", () => setPaused(board, false), PRIMARY)];
  if (feed === "camera" && camera.state !== "live") return [button("Check the camera", "#/cameras", PRIMARY)];
  if (feed === "sensor" && camera.state !== "live") return [button("Check the file", () => openFeed(health), PRIMARY)];
  if (status === "needs_attention") return open("Fix it");
  if (waiting && !isInPlay(board)) return [button("Start its game", () => pairingAction(waiting, "start"), PRIMARY)];
  if (aside && health.urgency > 1 && !isOpen) return [button("See the warm-up game", gameHash(board, aside), PRIMARY)];
  if (record && !record.signed && doubtedPoints(record).length) return open("Check the doubt");
  const isFree = (!game || status === "finished") && !health.pairing && !comingPairing(board);
  if (isFree && feed === "typed") return [button("New game", () => newGame(board), PRIMARY)];
  return [];
}
