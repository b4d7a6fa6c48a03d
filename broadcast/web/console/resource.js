// Something that the server has, kept to hand and asked for again when it may have changed.

import { parse, request } from "./api.js";
import { showNews } from "./thumbs.js";

export class Resource {
  /** Null until it has come. */
  value = null;
  /** The Refusal of the latest request, if any. The last value is kept beside it. */
  error = null;
  #path;
  #tag = null;
  #asked = 0;
  #heard = 0;

  constructor(path) {
    this.#path = path;
  }

  /** Never throws. An answer is dropped if a later request's came first, or if the path has changed since. */
  async load(path = this.#path) {
    if (path !== this.#path) [this.#path, this.#tag] = [path, null];
    const turn = ++this.#asked;
    let [value, tag, error] = [undefined, null, null];
    try {
      const response = await request("GET", path, undefined, this.#tag && { "If-None-Match": this.#tag });
      if (response.status !== 304) [value, tag] = [await parse(response), response.headers.get("ETag")];
    } catch (refusal) {
      error = refusal;
    }
    if (turn < this.#heard || path !== this.#path) return;
    this.#heard = turn;
    if (value !== undefined) [this.value, this.#tag] = [value, tag];
    if (value !== undefined || error?.message !== this.error?.message) showNews();
    this.error = error;
  }
}
