// The evaluation of each position of a game. The server works them out in the background, so it is asked again.

import { getJson } from "../api.js";
import { isOver } from "../record.js";

const RETRY_MS = { first: 500, longest: 60000 };

const positionsOf = (record) => [record.start_fen, ...record.plies.map((ply) => ply.fen)];

export class Evaluations {
  /** By FEN, so that a revised move takes its evaluation with it. */
  #known = new Map();
  #url = null;
  /** The address at which the server said that it has none. */
  #lacking = null;
  #positions = [];
  #timer = null;
  #wait = RETRY_MS.first;
  #token;
  #onMore;

  constructor(token, onMore) {
    [this.#token, this.#onMore] = [token, onMore];
  }

  /** An Evaluation, or null so far, for the start and for each ply. `advice` may bring one. */
  of({ board, record, advice: pushed }, advice) {
    const url = `/api/boards/${board}/games/${record.game}/evaluations`;
    const positions = positionsOf(record);
    if (url !== this.#url) this.#known.clear();
    if (url !== this.#url || positions.at(-1) !== this.#positions.at(-1)) this.forget();
    [this.#url, this.#positions] = [url, positions];
    for (const given of [pushed, advice]) if (given?.evaluation) this.#known.set(given.fen, given.evaluation);
    // The feed brings that of a position that is being played.
    const wanted = isOver(record) ? positions : positions.slice(0, -1);
    const isDue = url !== this.#lacking && wanted.some((fen) => !this.#known.has(fen));
    if (isDue) this.#timer ??= setTimeout(() => this.#ask(), this.#wait);
    return positions.map((fen) => this.#known.get(fen) ?? null);
  }

  /** Stops asking. */
  rest() {
    clearTimeout(this.#timer);
    this.#timer = null;
  }

  /** Forgets how long the server has had nothing to add. */
  forget() {
    if (this.#wait > RETRY_MS.first) this.rest();
    this.#wait = RETRY_MS.first;
  }

  async #ask() {
    const [url, positions, timer, before] = [this.#url, this.#positions, this.#timer, this.#known.size];
    const answer = await getJson(url, this.#token).catch(({ status }) => {
      if (status === 404) this.#lacking = url;
      return [];
    });
    if (timer !== this.#timer) return;
    // The answer goes by ply, so it is of no use if the game was revised meanwhile.
    if (url === this.#url && positions.every((fen, ply) => fen === this.#positions[ply])) {
      positions.forEach((fen, ply) => answer[ply] && this.#known.set(fen, answer[ply]));
    }
    this.#wait = Math.min(this.#known.size > before ? 3 * RETRY_MS.first : 2 * this.#wait, RETRY_MS.longest);
    this.#timer = null;
    this.#onMore();
  }
}
