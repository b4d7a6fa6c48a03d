// What the camera sees now, or saw at a ply.

import { element } from "../../dom.js";
import { Picture } from "../../picture.js";
import { labelOf } from "../../record.js";
import { session } from "../api.js";
import { icon } from "../icons.js";
import { healthOf } from "../state.js";
import { h } from "../view.js";

/** A Picture polls for as long as the page lives, so each place has one, which is used again and again. */
class Frame {
  #image = element("img", { alt: "The board as the camera saw it", hidden: true });
  #picture = null;

  hide() {
    this.#picture?.show(null, false);
  }

  /** A shot has a `caption`, and `isLive` or the `key` of a stored picture, if there is one. */
  view(board, { caption, isLive = false, key }, onclick) {
    const url = `/api/boards/${board}/${isLive ? "camera" : `pictures/${key}`}.jpg`;
    const draw = (node) => {
      if (this.#image.parentNode !== node) node.append(this.#image);
      this.#picture ??= new Picture(this.#image, session.token);
      this.#picture.show(isLive || key ? url : null, isLive);
    };
    const missing = h("span.missing", icon("camera"), "No picture");
    return h("figure.picture", { onclick }, missing, h("span", { draw }), h("figcaption", caption));
  }
}

export const frames = { desk: new Frame(), sheet: new Frame() };

export const LIVE = { caption: "Camera, now", isLive: true };

export const hasPictures = ({ board, record }) =>
  healthOf(board)?.feed === "camera" || Boolean(record.picture) || record.plies.some(({ picture }) => picture);

/** The board after so many plies. */
export const shotAfter = (record, count) => ({
  caption: count ? `After ${labelOf(record, count - 1)}` : "The start",
  key: record.plies[count - 1]?.picture,
});

export function latestShot({ health, record }) {
  if (health?.feed === "camera" && health.camera.state === "live") return LIVE;
  return record.picture ? { caption: "Last seen", key: record.picture } : shotAfter(record, record.plies.length);
}
