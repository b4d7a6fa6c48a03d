// The page that builds an overlay's address, and shows what it will look like.

import { getJson } from "../api.js";
import { byId, element, sentence, showText, styled } from "../dom.js";
import { SAFE_DELAY_MINUTES, whyWithheld } from "../gauge.js";
import { isLoopback, maySendToken, showHttpsOffer } from "../https.js";
import { RATINGS } from "../ladder.js";
import { currentView } from "../lineup.js";
import { showTopbar, tabToken } from "../shell.js";
import { dotted } from "../wording.js";
import { DEFAULTS, KINDS, readOptions } from "./options.js";

const RATING_STEP = 200;
const TYPING_MS = 300;
const READ_ONLY_ROLES = ["overlay", "commentator"];

const form = byId("options");
let kind = "board";
let timer = null;
/** What the field holds, once the server has said that it can only read. */
let token = "";
let event = null;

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
  showText(byId("withheld"), (NOTES[kind] ?? adviceNote)());
  // OBS refuses the server's own certificate, and loopback needs none.
  byId("same-computer").hidden = !token || isLoopback || !location.port;
  const isOnServer = token && form.elements.loopback.checked;
  const secret = token && `#${new URLSearchParams({ token })}`;
  const src = `/overlay/${kind}${String(query) && "?"}${String(query).replaceAll("%2C", ",")}${secret}`;
  const address = (isOnServer ? `http://127.0.0.1:${location.port}` : location.origin) + src;
  if (address === byId("address").value) return;
  byId("address").value = address;
  byId("size").textContent = `A good size is ${size[0]} wide and ${size[1]} high. It fits itself to any other.`;
  // A new frame each time: one that is only sent elsewhere adds to the history, and ignores a new token.
  const preview = element("iframe", { id: "preview", title: "Preview", src });
  byId("stage").replaceChildren(styled(preview, { "--shape": size[0] / size[1] }));
}

/** For the kinds that show no advice: why one may stay empty. */
const NOTES = {
  names: () => "",
  standings: () => event && !event.rounds.length && "This stays empty until a round is armed, or results are imported.",
  logo: () => event && !event.logo && "The event has no logo. The organiser adds one in the console's Settings.",
  camera() {
    if (!event) return "";
    if (!event.pictures) return "This stays empty until “Pictures are public” is on in the console's Settings.";
    return event.delay_minutes && !token && "Behind the delay this shows each move's picture. Live video needs a token.";
  },
};

function adviceNote() {
  if (token || !event || event.advice_embargo === "none") return "";
  const remedy = event.withhold_advice ? "a token" : `a token, or a delay of ${SAFE_DELAY_MINUTES} minutes,`;
  return `${whyWithheld(event)} With ${remedy} overlays have them throughout.`;
}

/** Why a token must not go into an address, or "" if it may. */
async function faultOf(candidate) {
  if (!/^[!-~]+$/.test(candidate)) return "That is not a token.";
  const { role, message } = await getJson("/api/me", candidate).catch((refusal) => refusal);
  if (!role) return `${sentence(message)}.`;
  if (READ_ONLY_ROLES.includes(role)) return "";
  if (role === "hall") return "That token is the hall screen's. Make one for overlays on the console's Share screen.";
  return "That token can change games, so it stays out of OBS. Make one for overlays on the console's Share screen.";
}

let latestCheck = 0;

async function useToken(candidate) {
  const check = ++latestCheck;
  if (candidate && !maySendToken) showHttpsOffer(null, { canStay: true });
  const fault = candidate && (await faultOf(candidate));
  if (check !== latestCheck) return;
  token = fault ? "" : candidate;
  byId("token").value = token;
  showText(byId("token-problem"), fault);
  build();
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

const given = tabToken("overlay-token");
showTopbar("/overlay");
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
// Not at every key, since the server counts wrong tokens.
byId("token").oninput = ({ inputType, target }) => inputType === "insertFromPaste" && useToken(target.value.trim());
byId("token").onchange = ({ target }) => useToken(target.value.trim());
form.onsubmit = (submission) => submission.preventDefault();
byId("copy").onclick = copy;
event = await getJson("/api/event").catch(() => null);
await useToken(given ?? "");
for (const state of await getJson("/api/boards").catch(() => [])) {
  const { board, sheet } = currentView(state);
  const players = sheet?.white && sheet.black && `${sheet.white.name} – ${sheet.black.name}`;
  form.elements.board.add(new Option(dotted(`Board ${board}`, players), board));
}
