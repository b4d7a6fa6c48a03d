// One player's line: title, name, rating, and the clock or the score. Its styles are in parts.css.

import { classes, element, fill, showText } from "./dom.js";
import { fenAfter, isOver, turnOf } from "./record.js";
import { clockText } from "./wording.js";

const LOW_SECONDS = 60;

/** A side's seconds after `count` plies, or null if they are not known. */
function secondsLeft({ record, clocks }, side, count) {
  if (clocks.current && count === record.plies.length) return clocks.current[side];
  for (let index = count - 1; index >= 0; index--) {
    const mover = turnOf(record.plies[index].fen).white ? "black" : "white";
    if (mover === side) return clocks.left[index] ?? null;
  }
  return clocks.start;
}

const isToMove = (game, fen, side) => !isOver(game) && turnOf(fen).white === (side === "white");

export const titleOf = (person) => person?.title && element("span", { className: "title" }, person.title);

export class Seat {
  #who = element("span", { className: "who" });
  #score = element("b", { className: "score" });
  #clock = element("span", { className: "clock" });
  /** The server's time at which a running clock reaches zero, or null if it stands. */
  #flagFall = null;
  #mark = "";

  constructor(root = element("div")) {
    this.root = root;
    root.append(element("span", { className: "side" }), this.#who, this.#score, this.#clock);
  }

  /** `game` is a BoardState or a GameView, `side` is "white" or "black", and `count` the plies on the board. */
  show(game, side, now, count = game.record?.plies.length) {
    const { record, sheet, clocks } = game;
    const toMove = record && isToMove(record, fenAfter(record, count), side);
    const seconds = record && clocks ? secondsLeft(game, side, count) : null;
    const since = count > 0 && count === record.plies.length && game.since;
    const paused = count === record?.plies.length && clocks?.current?.paused;
    this.#draw(side, sheet?.[side], record, toMove, { seconds, since, estimated: clocks?.estimated, paused }, now);
  }

  /** For a TileState. */
  showTile({ tile, sheet }, side, now) {
    const [seconds, estimated] = [tile?.clocks?.[side] ?? null, tile?.clocks?.estimated];
    const toMove = tile && isToMove(tile, tile.fen, side);
    const [since, paused] = [tile?.last && tile.since, tile?.clocks?.paused];
    this.#draw(side, sheet?.[side], tile, toMove, { seconds, since, estimated, paused }, now);
  }

  /** Nothing tells when White's clock is started, so there is no `since` before the first move. */
  #draw(side, person, record, toMove, { seconds, since, estimated, paused }, now) {
    this.root.className = classes({ seat: true, [side]: true, "to-move": toMove });
    fill(this.#who, [person, side], () => [
      titleOf(person),
      element(
        "bdi",
        { className: "name clip", title: person?.name ?? "" },
        person?.name ?? (side === "white" ? "White" : "Black"),
      ),
      person?.rating && element("span", { className: "elo" }, person.rating),
      person?.federation && element("span", { className: "federation" }, person.federation),
    ]);

    const score =
      record?.status === "finished" &&
      record.result.split("-").length === 2 &&
      record.result.split("-")[side === "white" ? 0 : 1];
    showText(this.#score, score && score.replace("1/2", "½"));
    this.#score.classList.toggle("won", score === "1");

    this.#flagFall = seconds !== null && toMove && since && !paused ? since + seconds : null;
    this.#mark = estimated ? "≈" : "";
    this.#clock.title = estimated ? "Estimated from the time control and from when moves were seen" : "";
    this.#clock.classList.toggle("paused", Boolean(paused && toMove));
    if (paused && toMove) this.#clock.title = "The arbiter has paused the clocks";
    this.#showClock(seconds);
    this.tick(now);
  }

  tick(now) {
    if (this.#flagFall !== null) this.#showClock(this.#flagFall - now);
  }

  #showClock(seconds) {
    showText(this.#clock, seconds !== null && this.#mark + clockText(seconds));
    this.#clock.classList.toggle("low", seconds < LOW_SECONDS);
  }
}

const TICK_MS = 500;

/** Calls `tick` with the server's time while the feed is connected: without it, who is to move is not known. */
export const keepTime = (feed, tick) =>
  setInterval(() => feed.connected && !document.hidden && tick(feed.now()), TICK_MS);

/** The sides from the top of a board to its bottom. */
export const sidesDown = (flipped) => (flipped ? ["white", "black"] : ["black", "white"]);
