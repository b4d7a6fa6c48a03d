// The camera's picture, or that of the ply on the board, where this audience may see pictures.

import { byId, sentence, showText } from "../dom.js";
import { Picture } from "../picture.js";
import { labelOf } from "../record.js";

const STATES = { live: ["Live camera", "good"], lost: ["Camera lost", "bad"] };

export class CameraPanel {
  #picture;
  /** Under the present settings, the game whose pictures were refused, as those of a player with an alias are. */
  #forbidden = null;
  #shown = null;

  constructor(token) {
    this.#picture = new Picture(byId("picture"), token, () => {
      this.#forbidden = this.#shown;
      byId("camera").hidden = true;
      this.rest();
    });
  }

  rest() {
    this.#picture.show(null, false);
  }

  /** `present` says that the viewer is following the board as it is now. */
  show({ board, record, camera }, count, present, { event, connected }) {
    const filmed = camera && camera.state !== "none";
    this.#shown = { event, game: `${board}/${record?.game}` };
    const forbidden = this.#forbidden?.event === event && this.#forbidden.game === this.#shown.game;
    byId("camera").hidden = !event.pictures || forbidden || !(filmed || record?.plies.some((ply) => ply.picture));
    if (byId("camera").hidden) return this.rest();

    const ofStatus = count === record?.plies.length && record.picture;
    const key = ofStatus || record?.plies[count - 1]?.picture;
    const stored = key ? `/api/boards/${board}/pictures/${encodeURIComponent(key)}.jpg` : null;
    // Behind a delay there is no live picture: the latest move's stands in for it.
    const live = present && filmed && !event.delay_minutes && (camera.state !== "ended" || !stored);
    this.#picture.show(
      live ? `/api/boards/${board}/camera.jpg` : stored,
      Boolean(live && connected && camera.state === "live"),
    );

    const caption = !stored ? "No picture" : ofStatus ? "As last seen" : `After ${labelOf(record, count - 1)}`;
    const [text, tone] = live ? (STATES[camera.state] ?? ["Camera"]) : [caption];
    showText(byId("picture-title"), text);
    byId("picture-title").className = `pill ${tone ?? ""}`;
    showText(byId("camera-problem"), present && sentence(camera.problem));
  }
}
