// Keeps an event's standings current. The server answers 304 until they change, so asking often costs little.

import { request } from "../api.js";

const POLL_MS = 5000;

export class StandingsSource {
  /** Null until they have come. They stay if the server stops answering. */
  standings = null;
  /** The Refusal of the latest request, if it failed. */
  error = null;
  #url = null;
  #text = null;
  #timer = null;
  #asked = 0;
  #token;
  #onChange;

  constructor(token, onChange) {
    this.#token = token;
    this.#onChange = onChange;
    document.addEventListener("visibilitychange", () => this.#url && !document.hidden && this.#ask());
  }

  /** Asks now, and then at intervals. With a `round`, the table is the one after that round. */
  follow(event, round = null) {
    const url = `/api/events/${event}/standings${round ? `?round=${round}` : ""}`;
    if (url !== this.#url) {
      this.standings = null;
      this.#text = null;
    }
    this.#url = url;
    return this.#ask();
  }

  /** Takes each of a Feed's messages, so that a result shows as soon as its board does. */
  hear(feed, message) {
    const isResult = message?.type === "tile" && message.tile.result !== "*";
    if (isResult || message?.type === "snapshot") this.follow(feed.event.id);
  }

  async #ask() {
    clearTimeout(this.#timer);
    const turn = ++this.#asked;
    let text = this.#text;
    let error = null;
    try {
      text = await (await request(this.#url, { token: this.#token })).text();
    } catch (refusal) {
      error = refusal;
    }
    if (turn !== this.#asked) return;

    this.#timer = setTimeout(() => document.hidden || this.#ask(), POLL_MS);
    if (text === this.#text && error?.message === this.error?.message) return;
    if (text !== this.#text) this.standings = JSON.parse(text);
    this.#text = text;
    this.error = error;
    this.#onChange();
  }
}
