// Searching the stored games. The address holds the search, so that it can be shared.

import { getJson } from "../api.js";
import { byId, element, sentence, showText } from "../dom.js";
import { icon } from "../icons.js";
import { resultText } from "../record.js";
import { titleOf } from "../seat.js";
import { linkFile, showTopbar, staffBadge, tabToken } from "../shell.js";
import { boardText, counted, dotted, gameDateText, openingText } from "../wording.js";

const TYPING_MS = 250;
const UNFINISHED = { playing: "Playing", needs_attention: "Playing", result_needed: "No result" };

const token = tabToken();
const form = byId("search");
let events = [];
let latestSearch = 0;
let timer = null;

const filters = () =>
  new URLSearchParams(
    [...new FormData(form)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value),
  );
const cell = (className, ...children) => element("td", { className }, ...children);

function player(person, side, href) {
  const name = element("bdi", {}, person?.name ?? side);
  const rating = person?.rating && element("span", { className: "dim small" }, person.rating);
  return element("a", { href, className: person ? "" : "dim" }, titleOf(person), " ", name, " ", rating);
}

function row({ board, game, sheet, opening, started, plies, status, result, doubts, signed }) {
  const href = `/board/${board}/game/${game}`;
  const doubted = doubts > 0 && !signed;
  return element(
    "tr",
    { onclick: ({ target }) => target.closest("a") || location.assign(href) },
    cell("white", player(sheet.white, "White", href)),
    cell("black", player(sheet.black, "Black", href)),
    cell(
      "outcome",
      status === "finished"
        ? element("b", {}, resultText(result))
        : element("span", { className: "badge" }, UNFINISHED[status]),
      doubted && " ",
      doubted && element("span", { className: "badge warn" }, counted(doubts, "doubt")),
    ),
    cell("length", Math.ceil(plies / 2)),
    cell("opening", openingText(opening)),
    cell("occasion", dotted(sheet.event, sheet.round && `Round ${sheet.round}`, boardText(board))),
    cell("date", gameDateText({ sheet, started })),
    cell("review", status === "finished" && plies > 0 && element("a", { href: `${href}/review` }, "Review")),
  );
}

async function search(offset = 0) {
  const [query, turn] = [filters(), ++latestSearch];
  const suffix = String(query) && `?${query}`;
  history.replaceState(null, "", location.pathname + suffix);
  for (const kind of ["pgn", "csv"]) linkFile(byId(kind), `/api/archive.${kind}${suffix}`, `games.${kind}`, token);
  query.set("offset", offset);
  const {
    games = [],
    more = false,
    message,
  } = await getJson(`/api/archive?${query}`, token).catch((refusal) => refusal);
  if (turn !== latestSearch) return;
  showText(byId("problem"), sentence(message));
  if (!offset) byId("games").replaceChildren();
  byId("games").append(...games.map(row));
  const none = !byId("games").children.length;
  byId("table").hidden = none;
  byId("more").hidden = !more && !(message && offset);
  showText(
    byId("none"),
    none && !message && (suffix ? "No game matches." : "No games yet. Every game that is played is kept here."),
  );
}

function offer(select, all, choices, chosen) {
  select.replaceChildren(
    new Option(all, ""),
    ...choices.map(([text, id]) => new Option(text, id, false, String(id) === chosen)),
  );
  select.disabled = !choices.length;
}

function offerRounds(chosen) {
  const rounds = events.find(({ id }) => String(id) === form.elements.event.value)?.rounds ?? [];
  offer(
    form.elements.round,
    "All rounds",
    rounds.map(({ id, number }) => [`Round ${number}`, id]),
    chosen,
  );
}

showTopbar("/archive", token && staffBadge());
for (const kind of ["pgn", "csv"]) byId(kind).prepend(icon("download"));
const given = new URLSearchParams(location.search);
for (const input of form.querySelectorAll("input")) input.value = given.get(input.name) ?? "";
events = await getJson("/api/events", token).catch(() => []);
offer(
  form.elements.event,
  "All events",
  events.map(({ id, name }) => [name || "Unnamed event", id]),
  given.get("event"),
);
offerRounds(given.get("round"));
form.oninput = ({ target }) => {
  if (target.name === "event") offerRounds(null);
  clearTimeout(timer);
  timer = setTimeout(search, TYPING_MS);
};
form.onsubmit = (event) => event.preventDefault();
byId("more").onclick = () => search(byId("games").children.length);
search();
