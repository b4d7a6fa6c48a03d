// One image that shows either a stored picture or a camera's latest.

import { request } from "./api.js";

const POLL_MS = 250;

export class Picture {
  #image;
  #token;
  #onForbidden;
  #wanted = null;
  #live = false;
  #shown = null;
  #tag = null;
  #wake = () => {};

  /** `onForbidden` is called if this audience may not see the picture. */
  constructor(image, token = null, onForbidden = () => {}) {
    [this.#image, this.#token, this.#onForbidden] = [image, token, onForbidden];
    this.#run();
  }

  /** A live picture is fetched again and again; null shows nothing. */
  show(url, live) {
    if (url === this.#wanted && live === this.#live) return;
    [this.#wanted, this.#live, this.#shown] = [url, live, null];
    if (!url) [this.#image.hidden, this.#tag] = [true, null];
    this.#wake();
  }

  async #run() {
    for (;;) {
      const url = this.#wanted;
      if (url && !document.hidden && (this.#live || url !== this.#shown)) {
        await this.#load(url).catch(() => {}); // The server is away: try again at the next turn.
      }
      if (url !== this.#wanted) continue;
      await new Promise((resolve) => setTimeout((this.#wake = resolve), POLL_MS));
    }
  }

  async #load(url) {
    const response = await request(url, { token: this.#token }).catch((refusal) => {
      if (!refusal.status) throw refusal;
      return new Response(null, { status: refusal.status });
    });
    const jpeg = await response.blob();
    if (url !== this.#wanted) return;
    const tag = response.status === 200 ? response.headers.get("ETag") : null;
    if (response.status === 200 && (!tag || tag !== this.#tag)) {
      URL.revokeObjectURL(this.#image.src);
      this.#image.src = URL.createObjectURL(jpeg);
    }
    this.#image.hidden = response.status !== 200;
    [this.#shown, this.#tag] = [url, tag];
    if (response.status === 403) this.#onForbidden();
  }
}
