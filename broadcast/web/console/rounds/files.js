// What importing pairings and importing results share: choosing or pasting a file, and its warnings.

import { sentence } from "../../dom.js";
import { perform } from "../actions.js";
import { icon } from "../icons.js";
import { h } from "../view.js";
import { button, buttons, CODE, card, field, form, input, note } from "../widgets.js";

const WARNINGS_AT_ONCE = 3;

export function warningsView(warnings) {
  const lines = (some) =>
    h(
      "ul",
      some.map((text) => h("li", sentence(text))),
    );
  const rest = warnings.slice(WARNINGS_AT_ONCE);
  return (
    warnings.length > 0 &&
    note(
      "warn",
      lines(warnings.slice(0, WARNINGS_AT_ONCE)),
      rest.length > 0 && h("details", h("summary", `${rest.length} more`), lines(rest)),
    )
  );
}

/** `read` gets a Blob. What is pasted lives in `draft.text`. */
export function fileSources(what, draft, example, read) {
  async function take({ target }) {
    const [file] = target.files;
    // A copy, since a browser cannot send a file again once the pairing program has written over it.
    if (file) await perform(async () => read(new Blob([await file.arrayBuffer()])));
    target.value = ""; // So that the same file can be chosen again once it is mended.
  }
  return [
    h(
      "label.dropzone",
      icon("upload"),
      h("b", `Choose the ${what} file`),
      h("small", "PGN, FIDE TRF, CSV or Excel. You will see it before it is saved."),
      h("input", { type: "file", onchange: take }),
    ),
    card(
      null,
      form(
        () => read(new Blob([draft.text])),
        field(
          "Or paste them",
          input(draft, "text", { ...CODE, tag: "textarea", rows: 6, required: true, placeholder: example }),
          "Cells copied from a spreadsheet or a web page will do.",
        ),
        buttons(button("Preview", "submit", { look: "primary" })),
      ),
    ),
  ];
}
