// The page that builds an overlay's address, and shows what it will look like.

import { getJson } from "../api.js";
import { byId, element, showText, styled } from "../dom.js";
import { RATINGS } from "../ladder.js";
import { showTopbar, tabToken } from "../shell.js";
import { dotted } from "../wording.js";
import { DEFAULTS, KINDS, readOptions } from "./options.js";

const RATING_STEP = 200;
const TYPING_MS = 300;

const form = byId("options");
let kind = "board";
let timer = null;

const valueOf = (field) => (field.type === "checkbox" ? String(Number(field.checked)) : field.value.trim());

function build() {
  const { options, size } = KINDS[kind];
  for (const button of byId("kinds").children) button.ariaPressed = String(button.value === kind);
  for (const name of Object.keys(DEFAULTS)) form.elements[name].closest("label").hidden = !options.includes(name);
  const chosen = options.map((name) => [name, valueOf(form.elements[name])]);
  const query = new URLSearchParams(chosen.filter(([name, value]) => name === "board" || value !== DEFAULTS[name]));
  try {
    readOptions(kind, query);
  } catch ({ message }) {
    byId("copy").disabled = true;
    return showText(byId("problem"), message);
  }
  showText(byId("problem"), "");
  Object.assign(byId("copy"), { disabled: false, textContent: "Copy" });
  const token = byId("token").value.trim();
  const secret = token && `#${new URLSearchParams({ token })}`;
  const src = `${location.origin}/overlay/${kind}?${String(query).replaceAll("%2C", ",")}${secret}`;
  if (src === byId("address").value) return;
  byId("address").value = src;
  byId("size").textContent = `A good size is ${size[0]} wide and ${size[1]} high. It fits itself to any other.`;
  // A new frame each time: one that is only sent elsewhere adds to the history, and ignores a new token.
  const preview = element("iframe", { id: "preview", title: "Preview", src });
  byId("stage").replaceChildren(styled(preview, { "--shape": size[0] / size[1] }));
}

async function copy() {
  byId("address").select();
  // The clipboard's own interface is missing on plain HTTP.
  const copied = await navigator.clipboard?.writeText(byId("address").value).then(
    () => true,
    () => false,
  );
  if (copied || document.execCommand("copy")) byId("copy").textContent = "Copied";
}

showTopbar("/overlay");
byId("token").value = tabToken() ?? "";
form.elements.ratings.value = DEFAULTS.ratings;
form.elements.board.add(new Option("The most interesting one", "auto"));
for (let rating = RATINGS.lowest; rating <= RATINGS.highest; rating += RATING_STEP) {
  form.elements.arrows.add(new Option(`At ${rating}`, rating));
}
for (const button of byId("kinds").children) {
  button.onclick = () => {
    kind = button.value;
    build();
  };
}
form.oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(build, TYPING_MS);
};
form.onsubmit = (event) => event.preventDefault();
byId("copy").onclick = copy;
build();
for (const { board, sheet } of await getJson("/api/boards").catch(() => [])) {
  const players = sheet?.white && sheet.black && `${sheet.white.name} – ${sheet.black.name}`;
  form.elements.board.add(new Option(dotted(`Board ${board}`, players), board));
}
