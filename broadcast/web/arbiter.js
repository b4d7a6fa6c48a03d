// The arbiter's controls, for one who opened the page with the token.

import { byId, sentence, showText } from "./dom.js";
import { resultText } from "./record.js";

/** Takes the token out of the address, so that the address can be shared or shown on a screen. */
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    sessionStorage.setItem("token", given);
    history.replaceState(null, "", location.pathname + location.search);
  }
  return sessionStorage.getItem("token");
}

const firstGap = (record) => record?.plies.findIndex((ply) => ply.kind === "gap") ?? -1;

export class Arbiter {
  #token = takeToken();
  #shown = null;

  constructor() {
    addEventListener("hashchange", () => {
      this.#token = takeToken();
      this.show(this.#shown);
    });
    byId("resume").onclick = () => this.#send({ type: "resume" });
    byId("fill").onsubmit = async (event) => {
      event.preventDefault();
      const filled = await this.#send({ type: "fill", index: firstGap(this.#shown.record), moves: byId("missed").value });
      if (filled) byId("fill").reset();
    };
    for (const button of document.querySelectorAll("[data-result]")) {
      const { result } = button.dataset;
      button.onclick = () => {
        const { board, record } = this.#shown;
        if (confirm(`End game ${record.game} on board ${board} as ${resultText(result)}?`)) {
          this.#send({ type: "result", result });
        }
      };
    }
  }

  show(shown) {
    this.#shown = shown;
    byId("arbiter").hidden = !(this.#token && shown?.record);
    const stopped = shown?.isLatest && shown.record && ["result_needed", "finished"].includes(shown.record.status);
    byId("resume").hidden = !stopped;
    if (stopped) showText(byId("resume"), shown.record.status === "finished" ? "Not over" : "It was a takeback");
    const gap = firstGap(shown?.record);
    byId("fill").hidden = gap < 0;
    if (gap >= 0) {
      const [, turn, , , , number] = (shown.record.plies[gap - 1]?.fen ?? shown.record.start_fen).split(" ");
      byId("missed").placeholder = `Missed moves, from ${number}${turn === "w" ? "." : "…"}`;
    }
  }

  async #send(command) {
    const { board, record } = this.#shown;
    try {
      const response = await fetch(`api/boards/${board}/commands`, {
        method: "POST",
        headers: { Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" },
        body: JSON.stringify({ game: record.game, command }),
      });
      showText(byId("refusal"), response.ok ? "" : sentence((await response.json()).detail));
      return response.ok;
    } catch {
      showText(byId("refusal"), "The server could not be reached");
      return false;
    }
  }
}
