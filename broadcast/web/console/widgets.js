// The parts that screens are made of.

import { perform } from "./actions.js";
import { icon } from "./icons.js";
import { closeSheet, openSheet } from "./sheets.js";
import { h, redraw } from "./view.js";

const TYPING_PAUSE_MS = 250;

function clickFor(task, quick) {
  if (!quick) return () => document.body.hasAttribute("data-settling") || perform(task);
  return () => {
    task();
    redraw();
  };
}

/**
 * `action` is a function, an address, or "submit". `look` names classes; a `square` button shows only its icon.
 * A `quick` one changes nothing on the server, and may be tapped again and again.
 */
export function button(label, action, { look = "", symbol, quick = false, detail, ...attributes } = {}) {
  const square = look.includes("square");
  const words = detail ? h("span.words", h("span", label), h("small", detail)) : h("span", label);
  const inside = [symbol && icon(symbol), !square && words];
  const common = {
    class: quick ? `${look} quick` : look,
    "data-does": label,
    ...(square && { "aria-label": label, title: label }),
    ...attributes,
  };
  if (action === "submit") return h("button.button", { type: "submit", ...common }, inside);
  if (typeof action === "string") return h("a.button", { href: action, ...common }, inside);
  return h("button.button", { type: "button", onclick: clickFor(action, quick), ...common }, inside);
}

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    perform(submit);
  };
  return h("form.stack", { onsubmit }, children);
}

/** What is typed lives in `draft[name]`, where no redraw can reach it. */
export function input(draft, name, { tag = "input", changed, ...attributes } = {}, ...children) {
  const property = attributes.type === "checkbox" ? "checked" : "value";
  const oninput = ({ target }) => {
    draft[name] = target[property];
    changed?.(draft[name]);
    redraw();
  };
  const shown = property === "checked" ? Boolean(draft[name]) : String(draft[name] ?? "");
  return h(tag, { autocomplete: "off", ...attributes, [property]: shown, oninput }, children);
}

/** `options` are pairs of value and label. */
export const select = (draft, name, options, attributes) =>
  input(
    draft,
    name,
    { tag: "select", ...attributes },
    options.map(([value, label]) => h("option", { value: String(value) }, label)),
  );

export const field = (label, control, hint) =>
  h("div.field", h("label.field", h("span", label), control), hint && h("small", hint));

export const toggle = (label, draft, name, hint, attributes) =>
  h(
    "label.toggle",
    h("span.words", h("span", label), hint && h("small", hint)),
    input(draft, name, { type: "checkbox", role: "switch", ...attributes }),
  );

export const TEXT = { maxlength: 120 };
export const CODE = { autocapitalize: "off", autocorrect: "off", spellcheck: "false" };
/** Not `type="number"`, which changes under a scroll wheel and hides what it cannot read. */
export const digits = (most) => ({
  inputmode: "numeric",
  pattern: "\\s*[0-9]*\\s*",
  maxlength: most,
  title: "Digits only",
});
export const numberOf = (text) => Number(text) || null;

/** Overlays what the server says with what has been edited, so that only edits are sent and the rest stays current. */
export const overlay = (edits, current) =>
  new Proxy(edits, { get: (_, name) => (name in edits ? edits[name] : current()?.[name]) });

export const badge = (text, tone = "") => h("span.badge", { class: tone }, text);
export const note = (tone, ...children) => h("div.note", { class: tone }, children);
export const buttons = (...children) => h("div.row.buttons", children);
export const hint = (...children) => h("p.hint", children);
export const card = (title, ...children) => h("section.card.padded.stack", title && h("h2", title), children);

export const heading = (title, { back, about } = {}, ...tools) =>
  h(
    "div.masthead",
    back && button("Back", back, { look: "bare square", symbol: "back" }),
    h("div.words", h("h1", title), about && hint(about)),
    buttons(tools),
  );

export const empty = (symbol, title, text, ...actions) =>
  h("div.empty", icon(symbol), h("h2", title), hint(text), buttons(actions));

/** A resource's view once it has come, and the server's words if it refused. Being offline is told elsewhere. */
export function loaded({ value, error }, view) {
  const refused = error?.status > 0;
  return [refused && note("bad", error.message), value === null ? !refused && hint("Loading…") : view(value)];
}

export function confirmSheet(title, text, label, action, look = "danger") {
  openSheet(title, () => [h("p", text), buttons(button("Cancel", closeSheet), button(label, action, { look }))]);
}

/** Each item has a `label` and an `action`, and perhaps a `symbol`, a `detail` and a `look`. */
export const menu = (items) =>
  h(
    "div.menu",
    items.map(
      (item) => item && button(item.label, item.action, { symbol: item.symbol, detail: item.detail, look: item.look }),
    ),
  );

/** `starts` holds where each page after the first begins, and `next` is where the following one would, if any. */
export function pager(starts, next, load) {
  const turn = (move) => async () => {
    move();
    await load();
    scrollTo(0, 0);
  };
  if (!starts.length && !next) return null;
  return buttons(
    button(
      "Newer",
      turn(() => starts.pop()),
      { disabled: !starts.length, symbol: "back" },
    ),
    button(
      "Older",
      turn(() => starts.push(next)),
      { disabled: !next, symbol: "next" },
    ),
  );
}

/** Runs a search once the typing pauses. */
export function soon(search) {
  let timer = null;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE_MS);
  };
}
