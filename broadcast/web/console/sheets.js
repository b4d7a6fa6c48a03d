// The one dialog: a sheet from the bottom of a phone, a box on a desk.

import { icon } from "./icons.js";
import { h, onRedraw, patch, redraw } from "./view.js";

const dialog = document.getElementById("sheet");

export const sheet = { title: "", view: null, error: null, wide: false, onClose: null };

/** `view` is called at every redraw, and describes the sheet's inside. It takes the place of any open sheet. */
export function openSheet(title, view, { wide = false, onClose = null } = {}) {
  sheet.onClose?.();
  Object.assign(sheet, { title, view, wide, onClose, error: null });
  patch(dialog, []);
  paint();
}

export function closeSheet() {
  sheet.onClose?.();
  Object.assign(sheet, { view: null, onClose: null });
  redraw();
}

function paint() {
  const isNew = !dialog.firstChild;
  dialog.classList.toggle("wide", sheet.wide);
  patch(dialog, [
    sheet.view && [
      h(
        "header",
        h("h2", { id: "sheet-title", tabindex: -1 }, sheet.title),
        h(
          "button.button.bare.square.quick",
          { type: "button", "aria-label": "Close", onclick: closeSheet },
          icon("close"),
        ),
        sheet.error && h("p.note.bad", { role: "alert" }, sheet.error),
      ),
      h("div.inside.stack", sheet.view()),
    ],
  ]);
  if (!sheet.view) return dialog.close();
  if (!dialog.open) dialog.showModal();
  if (isNew) (dialog.querySelector("[autofocus]") ?? dialog.querySelector("h2")).focus();
}

onRedraw(paint);
dialog.onclose = () => dialog.open || closeSheet();
// A stray tap beside a form must not throw away what was typed into it.
dialog.onclick = ({ target }) => {
  if (target === dialog && !dialog.querySelector("form") && !document.body.hasAttribute("data-settling")) closeSheet();
};
