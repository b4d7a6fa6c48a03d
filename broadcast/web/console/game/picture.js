// What the camera sees now, or saw at a ply.

import { element } from "../../dom.js";
import { Picture } from "../../picture.js";
import { labelOf } from "../../record.js";
import { session } from "../api.js";
import { icon } from "../icons.js";
import { healthOf } from "../state.js";
import { h, redraw } from "../view.js";

const image = element("img", { alt: "The board as the camera saw it", hidden: true });
let picture = null;

export const hidePicture = () => picture?.show(null, false);

/** `key` names a stored picture, null for one that is missing; left out, the camera's latest is shown. */
export function pictureView(board, caption, { key, onclick } = {}) {
  const isLive = key === undefined;
  const url = `/api/boards/${board}/${isLive ? "camera" : `pictures/${key}`}.jpg`;
  function draw(node) {
    if (image.parentNode !== node) node.append(image);
    picture ??= new Picture(image, session.token);
    picture.show(isLive || key ? url : null, isLive);
  }
  return h(
    "figure.picture",
    { onclick },
    h("span.missing", icon("camera"), "No picture"),
    h("span", { draw }),
    h("figcaption", { class: isLive && "live" }, caption),
  );
}

export const hasPictures = ({ board, record }) =>
  healthOf(board)?.feed === "camera" || Boolean(record.picture) || record.plies.some(({ picture }) => picture);

export function deskPicture(desk) {
  const { board, record, ply, shown } = desk;
  function onclick() {
    desk.zoomed = !desk.zoomed;
    redraw();
  }
  const isInView = desk.health?.feed === "camera" && desk.health.camera.state === "live";
  if (desk.isFollowing && isInView) return pictureView(board, "Camera, now", { onclick });
  if (desk.isFollowing && record.picture) return pictureView(board, "Last seen", { key: record.picture, onclick });
  return pictureView(board, ply ? `After ${labelOf(record, shown - 1)}` : "The start", {
    key: ply?.picture ?? null,
    onclick,
  });
}
