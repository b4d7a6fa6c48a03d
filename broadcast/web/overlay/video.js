// A board's live video. Frames come in batches, and are played a little late so that they are evenly spaced.

import { getJson, pause } from "../api.js";

const POLL_MS = 120;
const RETRY_MS = 2000;
/** Seconds by which a frame is shown late. It is also about the time that a move takes to reach the diagram. */
const PLAYOUT_DELAY = 0.3;
/** Nothing is played in a hidden page, and frames must not pile up there. */
const MAX_WAITING = 30;

export class BoardVideo {
  /** The server gives this audience no video of the board at present. */
  isRefused = false;
  #frames = [];
  #isRunning = true;
  #feed;

  /** `onRefusal` is called whenever `isRefused` changes. */
  constructor(board, feed, token, onRefusal) {
    this.#feed = feed;
    this.#fetchFrames(board, token, onRefusal);
  }

  stop() {
    this.#isRunning = false;
  }

  /** The frame to show now, with its `time` and `jpeg`. Undefined until there is one. */
  currentFrame() {
    const due = this.#feed.now() - PLAYOUT_DELAY;
    while (this.#frames.length > 1 && this.#frames[1].time <= due) this.#frames.shift();
    return this.#frames[0];
  }

  async #fetchFrames(board, token, onRefusal) {
    while (this.#isRunning) {
      const latest = this.#frames.at(-1)?.time;
      const url = `/api/boards/${board}/video${latest ? `?after=${latest}` : ""}`;
      const wasRefused = this.isRefused;
      try {
        const frames = await getJson(url, token);
        // An earlier time means that the server's clock was set back.
        const kept = frames[0]?.time <= latest ? [] : this.#frames;
        this.#frames = [...kept, ...frames].slice(-MAX_WAITING);
        this.isRefused = false;
      } catch (refusal) {
        if (refusal.status) {
          this.#frames = [];
          this.isRefused = true;
        }
      }
      if (this.isRefused !== wasRefused) onRefusal();
      await pause(this.isRefused ? RETRY_MS : POLL_MS);
    }
  }
}
