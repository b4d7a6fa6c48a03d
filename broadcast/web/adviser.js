// Advice for whatever position is being looked at: the feed's where it fits, or else asked of the server.

import { getJson } from "./api.js";
import { fenAfter } from "./record.js";

/** Before asking: for the viewer to stop stepping, for the feed to bring it unasked, and for a busy server. */
const WAIT_MS = { stepping: 120, pushed: 4000, busy: 2500, longest: 30000 };
const MAX_KEPT = 400;
const isPassing = (status) => status === 0 || status === 429 || status === 503;

/** The address of a game's `route` for the position after `count` plies and the moves of a `variation`. */
export function positionUrl({ board, record }, route, count, variation) {
  const after = variation.length ? `&after=${variation.map(({ uci }) => uci).join("+")}` : "";
  return `/api/boards/${board}/games/${record.game}/${route}?ply=${count}${after}`;
}

export class Adviser {
  #answers = new Map();
  /** Why the server last had no advice to give: it runs without it, or its advisor is away. */
  #lack = null;
  #wanted = null;
  #timer = null;
  #token;
  #onAnswer;

  constructor(token, onAnswer) {
    [this.#token, this.#onAnswer] = [token, onAnswer];
  }

  /**
   * `{ advice }` or `{ refusal }` for a BoardState or GameView after `count` plies; `{}` until `onAnswer` is called.
   * `pushed` says that the feed should bring it by itself. The moves of a `variation` follow the plies.
   */
  about(game, count, scale, pushed, variation = []) {
    const { record, advice, sheet } = game;
    const fen = variation.at(-1)?.fen ?? fenAfter(record, count);
    const url = `${positionUrl(game, "advice", count, variation)}&scale=${scale}`;
    const key = JSON.stringify([url, fen, record.status, sheet?.white?.rating, sheet?.black?.rating]);
    const fits = count === record.plies.length && advice?.fen === fen && advice.scale === scale;
    const known = fits ? { advice } : this.#answers.get(key);
    if (fits) this.#lack = null;
    // While it is lacking, an audience that asked at every move would only be told so again.
    if (known || (pushed && this.#lack?.refusal.status === 404)) this.rest();
    else if (key !== this.#wanted) this.#ask(key, url, fen, pushed ? WAIT_MS.pushed : WAIT_MS.stepping);
    // The players' ratings are on the event's scale, and would mean other players on another.
    if (known?.advice && scale !== sheet.rating_scale) return { advice: { ...known.advice, own: null } };
    return known ?? this.#lack ?? {};
  }

  /** The moves that players of a rating might go on with, or null so far. An Adviser awaits one answer at a time. */
  likelyLine(game, count, scale, rating, variation) {
    const fen = variation.at(-1)?.fen ?? fenAfter(game.record, count);
    const url = `${positionUrl(game, "line", count, variation)}&scale=${scale}&rating=${rating}`;
    const key = JSON.stringify([url, fen]);
    const known = this.#answers.get(key);
    if (known) this.rest();
    else if (key !== this.#wanted) this.#ask(key, url, fen, WAIT_MS.stepping);
    return known ? (known.advice?.moves ?? []) : null;
  }

  /** Stops asking. */
  rest() {
    clearTimeout(this.#timer);
    this.#wanted = null;
  }

  /** For when the settings may have changed. */
  forget() {
    this.#answers.clear();
    this.#lack = null;
  }

  #ask(key, url, fen, wait, retry = WAIT_MS.busy) {
    this.rest();
    this.#wanted = key;
    this.#timer = setTimeout(async () => {
      const answer = await getJson(url, this.#token).then(
        (advice) => (advice.fen === fen ? { advice } : null), // The move was revised meanwhile.
        (refusal) => ({ refusal }),
      );
      const status = answer?.refusal ? (answer.refusal.status ?? 0) : null;
      this.#lack = status === 404 || status === 503 ? answer : null;
      if (!answer || isPassing(status)) {
        if (key !== this.#wanted) return;
        this.#ask(key, url, fen, retry * (0.5 + Math.random()), Math.min(2 * retry, WAIT_MS.longest));
        return this.#lack && this.#onAnswer();
      }
      if (this.#answers.size >= MAX_KEPT) this.#answers.delete(this.#answers.keys().next().value);
      this.#answers.set(key, answer);
      if (key === this.#wanted) this.#onAnswer();
    }, wait);
  }
}
