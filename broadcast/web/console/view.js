// Screens describe what they want shown, and only the differences reach the page. An element that stays is never
// rebuilt, so polling takes away no focus, caret, scroll position or open keyboard. Text only ever goes in as text.

const SVG_TAGS = new Set(["svg", "path"]);
const TEXT = "#text";
const LIVE_PROPERTIES = new Set(["value", "checked"]);
const described = new WeakMap();

/**
 * Describes an element: `h("a.card.wide", { href }, "text", [more], false)`. The attributes may be left out.
 * `key` follows an item through a list's reorderings. `draw(node)` hands the element's inside to other code.
 */
export function h(selector, ...children) {
  const isAttributes = children[0]?.constructor === Object && !children[0].selector;
  const { key, draw, ...attributes } = isAttributes ? children.shift() : {};
  const [tag, ...names] = selector.split(".");
  attributes.class = [...names, attributes.class].filter(Boolean).join(" ") || null;
  return { selector, tag, key, draw, attributes, children };
}

/** By identity: a key, or else the place in the description, which a sibling that comes or goes does not shift. */
function identify(children, path = "", found = new Map()) {
  children.forEach((child, index) => {
    if (Array.isArray(child)) identify(child, `${path}${index}/`, found);
    else if (child?.selector)
      found.set(`${path}${child.key == null ? index : `#${child.key}`} ${child.selector}`, child);
    else if (child || child === 0) found.set(`${path}${index}`, { tag: TEXT, text: String(child) });
  });
  return found;
}

function create({ tag }) {
  if (tag === TEXT) return document.createTextNode("");
  return SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

function setAttribute(node, name, value) {
  if (name.startsWith("on")) node[name] = value || null;
  else if (value == null || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
  else node.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
}

function update(node, description, before = {}) {
  if (description.tag === TEXT) {
    if (node.data !== description.text) node.data = description.text;
    return;
  }
  const { attributes, children, draw } = description;
  for (const name of Object.keys({ ...before, ...attributes })) {
    if (attributes[name] !== before[name] && !LIVE_PROPERTIES.has(name)) setAttribute(node, name, attributes[name]);
  }
  if (draw) draw(node);
  else patch(node, children);
  // After the children, since a select's value must be one of its options.
  for (const name of LIVE_PROPERTIES) {
    if (name in attributes && node[name] !== attributes[name]) node[name] = attributes[name];
  }
}

export function patch(parent, children) {
  const wanted = identify(children);
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const identity = described.get(node)?.identity;
    if (wanted.has(identity)) kept.set(identity, node);
    else node.remove();
  }
  const focused = document.activeElement;
  let next = parent.firstChild;
  for (const [identity, description] of wanted) {
    const node = kept.get(identity) ?? create(description);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    update(node, description, described.get(node)?.attributes);
    described.set(node, { identity, attributes: description.attributes });
  }
  if (focused?.isConnected && document.activeElement === document.body) focused.focus({ preventScroll: true });
}

const painters = [];
let asked = false;

export const onRedraw = (paint) => painters.push(paint);

/** However often it is asked in one go, the page is drawn once. */
export function redraw() {
  if (asked) return;
  asked = true;
  queueMicrotask(() => {
    asked = false;
    for (const paint of painters) paint();
  });
}
