// The desk's link to the server: it fetches the report, and sends cuts and the analysis.

import { getJson, pause, request } from "../api.js";

const POLL_MS = 1000;

export class DeskLink {
  /** The latest DeskReport, or null. */
  report = null;
  /** Why the last change failed, as a Refusal, or null. */
  refusal = null;
  /** Whether the token is wrong, revoked or only for a screen. */
  isRefused = false;
  /** The analysis on this desk's board, or null while it follows the game. */
  analysis = null;
  /** Changes go out one at a time, so that the last one made is the one that stands. */
  #sending = Promise.resolve();
  #reportsAsked = 0;
  #token;
  #view;
  #onChange;

  /** `view` is "staff" or "public". */
  constructor(token, view, onChange) {
    this.#token = token;
    this.#view = view;
    this.#onChange = onChange;
    // A desk that is closed or reloaded must not leave its analysis on air.
    addEventListener("pagehide", () => {
      if (this.analysis) this.#request("DELETE", "analysis", { keepalive: true }).catch(() => {});
    });
    this.#poll();
  }

  take(board, { hold }) {
    this.#send(() => this.#request("PUT", "featured", { json: { board, hold } }));
  }

  /** Sends an analysis, or with null ends this desk's, if that is a change. */
  mirror(analysis) {
    if (JSON.stringify(analysis) === JSON.stringify(this.analysis)) return;
    this.analysis = analysis;
    if (analysis === null) return this.endAnalysis();
    this.#send(() => analysis === this.analysis && this.#request("PUT", "analysis", { json: analysis }));
  }

  /** Ends the analysis on air, even if another desk made it. */
  endAnalysis() {
    this.#send(() => this.#request("DELETE", "analysis"));
  }

  #request(method, route, options) {
    return request(`/api/desk/${route}?view=${this.#view}`, { method, token: this.#token, ...options });
  }

  #send(change) {
    this.#sending = this.#sending.then(async () => {
      try {
        await change();
        this.refusal = null;
      } catch (refusal) {
        this.refusal = refusal;
      }
      this.#refresh();
    });
  }

  async #poll() {
    while (!this.isRefused) {
      await this.#refresh();
      await pause(POLL_MS);
    }
  }

  async #refresh() {
    const turn = ++this.#reportsAsked;
    try {
      const report = await getJson(`/api/desk?view=${this.#view}`, this.#token);
      if (turn === this.#reportsAsked) this.report = report;
    } catch (refusal) {
      this.isRefused = refusal.status === 401 || refusal.status === 403;
    }
    this.#onChange();
  }
}
