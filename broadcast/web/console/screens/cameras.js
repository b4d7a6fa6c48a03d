// The Cameras screen is the camera pages' own.

import { mount } from "../../camera/panel.js";
import { api } from "../api.js";
import { hall } from "../state.js";
import { h } from "../view.js";

export function camerasScreen() {
  let unmount = null;
  api.role = hall().you.role;
  const draw = (node) => (unmount ??= mount(node, api));
  return { title: "Cameras", view: () => h("div", { draw }), leave: () => unmount?.() };
}
