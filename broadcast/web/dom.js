// Building elements. Text only ever goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

/** `element("a", { href, className }, "text", node)`. Children that are false, null or empty are left out. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

/** Like `element`, but it takes attributes. */
export function svgElement(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

/** Shows the text in a node, or hides the node if there is none. */
export function showText(node, text) {
  if (node.textContent !== (text || "")) node.textContent = text || "";
  node.hidden = !text;
}

/** `classes({ a: true, b: false })` is "a". */
export const classes = (flags) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");

/** Sets inline styles, custom properties too. The pages' policy forbids the `style` attribute. */
export function styled(node, styles) {
  for (const [name, value] of Object.entries(styles)) node.style.setProperty(name, value);
  return node;
}

/** Gives the server's lower-case sentences their capital. */
export const sentence = (text) => (text ? text[0].toUpperCase() + text.slice(1) : "");

/** Rebuilds a node's children only if `inputs` differ from last time, so that no click or focus is lost to a redraw. */
export function fill(node, inputs, build) {
  const key = JSON.stringify(inputs);
  if (node.filledFor === key) return false;
  node.filledFor = key;
  const focused = [...node.children].indexOf(document.activeElement);
  node.replaceChildren(...build().filter(Boolean));
  node.children[focused]?.focus({ preventScroll: true });
  return true;
}
