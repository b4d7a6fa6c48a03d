// What stands around every screen: the header, the menu and the toast.

import { messages, tell, undo } from "./actions.js";
import { icon } from "./icons.js";
import { pairingsWithoutGame } from "./rounds/pairing.js";
import { hasBegun, isSettingUp, nextStep } from "./screens/setup.js";
import { signOut } from "./screens/signin.js";
import { closeSheet, openSheet } from "./sheets.js";
import { canChange, hall, roundIn, state, urgentCount } from "./state.js";
import { h } from "./view.js";
import { badge, button, hint, note } from "./widgets.js";
import { ROUND_STATES } from "./words.js";

/** `tab`: it has a place in a phone's bar. `count`: how many things wait there. */
const SECTIONS = [
  {
    id: "setup",
    label: "Set up",
    symbol: "flag",
    shown: () => state.screen.section === "setup" || (canChange() && !hasBegun()),
  },
  { id: "boards", label: "Boards", symbol: "boards", tab: true, count: urgentCount },
  { id: "rounds", label: "Rounds", symbol: "rounds", tab: true },
  { id: "cameras", label: "Cameras", symbol: "camera", tab: true },
  {
    id: "sign-off",
    label: "Sign-off",
    symbol: "sign",
    tab: true,
    count: () => hall().to_sign.length + pairingsWithoutGame().length,
  },
  { id: "upload", label: "Upload", symbol: "upload", shown: canChange },
  { id: "share", label: "Share", symbol: "share" },
  { id: "archive", label: "Archive", symbol: "archive" },
  { id: "players", label: "Players", symbol: "players", shown: canChange },
  { id: "journal", label: "Journal", symbol: "journal" },
  { id: "staff", label: "Staff", symbol: "key" },
  { id: "settings", label: "Settings", symbol: "settings" },
];

const sections = () => SECTIONS.filter(({ shown }) => !shown || shown());
const logo = () => h("img", { src: "/static/icon.svg", alt: "" });

function sectionLink({ id, label, symbol, tab, count }) {
  const current = state.screen.section === id ? "page" : null;
  const waiting = count?.();
  return h(
    "a.section",
    { href: `#/${id}`, class: tab && "tab", "aria-current": current, onclick: closeSheet },
    icon(symbol),
    h("span", label),
    waiting > 0 && h("b.count", { class: id === "boards" && "urgent" }, waiting),
  );
}

function account() {
  const { name, role } = hall().you;
  return h(
    "div.account",
    h("span.words", h("span.clip", name), name.toLowerCase() !== role && h("small", role)),
    button("Sign out", signOut, { look: "bare", symbol: "leave" }),
  );
}

function openMore() {
  const others = () => sections().filter(({ tab }) => !tab);
  openSheet("More", () => [h("div.sections", others().map(sectionLink)), account()]);
}

function menuBar() {
  const isUnderMore = !SECTIONS.find(({ id }) => id === state.screen.section).tab;
  return h(
    "nav.menubar",
    { "aria-label": "Console" },
    h("a.brand", { href: "#/boards" }, logo(), "Boardcast"),
    sections().map(sectionLink),
    h(
      "button.section.more",
      { onclick: openMore, "aria-current": isUnderMore ? "true" : null },
      icon("more"),
      h("span", "More"),
    ),
    account(),
  );
}

function header() {
  const { error } = state.report;
  if (error || (state.feed.boards && !state.feed.connected)) {
    const text = error?.status ? error.message : "Connection lost. Trying again…";
    return h("header.top.lost", { role: "alert" }, icon("alert"), h("span", text));
  }
  const { event } = hall();
  const round = roundIn("live") ?? roundIn("armed");
  const { label, tone } = ROUND_STATES[round?.state] ?? {};
  return h(
    "header.top",
    logo(),
    h("strong.clip.grow", event.name || "Console"),
    !canChange() && badge("Read-only"),
    event.delay_minutes > 0 &&
      h("span.badge", { title: "The public's delay" }, icon("clock"), `${event.delay_minutes} min`),
    round && h("span.pill", { class: tone }, `Round ${round.number} ${label.toLowerCase()}`),
  );
}

function toast() {
  const { text, bad, entry } = messages.toast;
  return h(
    "div.toast",
    { class: bad && "bad", role: bad ? "alert" : null },
    icon(bad ? "alert" : "check"),
    h("span.grow", text),
    entry && button("Undo", () => undo(entry), { look: "quiet" }),
    button("Dismiss", () => tell(), { look: "bare square", symbol: "close", quick: true }),
  );
}

/** Leads back to the checklist from the screens that it sends one to. */
function guide() {
  if (!isSettingUp() || !["#/cameras", "#/boards", "#/settings"].includes(location.hash)) return null;
  return h(
    "a.guide",
    { href: "#/setup" },
    icon("flag"),
    h("span.grow", "Setting up. Next: ", h("b", nextStep())),
    icon("next"),
  );
}

export const shell = (main) =>
  h(
    "div.shell",
    menuBar(),
    header(),
    h(
      "div.content",
      !hall().storing &&
        note("bad", "The server cannot store moves: its disk may be full. They are held until it can."),
      guide(),
      main,
    ),
    h("div.toasts", { "aria-live": "polite" }, messages.toast && toast()),
  );

export const waitingView = () =>
  h(
    "div.doorway.stack",
    h("span.brand", logo(), "Boardcast"),
    hint(state.report.error ? `${state.report.error.message}. Trying again…` : "Connecting…"),
  );
