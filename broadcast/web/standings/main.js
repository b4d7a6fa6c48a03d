// The standings page. Its address says which event and table it shows, so that it can be shared.

import { getJson } from "../api.js";
import { byId, element, fill, sentence, showText } from "../dom.js";
import { showLogo } from "../logo.js";
import { linkFile, showTopbar, staffBadge, tabToken } from "../shell.js";
import { counted, delayText, dotted, pointsText } from "../wording.js";
import { crosstable, playerGames } from "./players.js";
import { StandingsSource } from "./source.js";
import { nameOf, playersById, playerTable, progressText, roundRows, roundTable, teamTable } from "./tables.js";

const RETRY_MS = 3000;
const SEARCH_FROM = 20;

const token = tabToken();
const source = new StandingsSource(token, draw);
let events = [];

const asked = (name) => new URLSearchParams(location.search).get(name);
const askedNumber = (name) => (/^[1-9]\d{0,8}$/.test(asked(name)) ? Number(asked(name)) : null);

/** The address of another table of the same event. */
function address(fields = {}) {
  const query = String(new URLSearchParams(Object.entries({ event: asked("event"), ...fields }).filter(([, v]) => v)));
  return `/standings${query && `?${query}`}`;
}
const linkTo = ({ id }) => address({ player: id });
const note = (...children) => element("p", { className: "footnote small dim" }, ...children);
const empty = (text) => element("p", { className: "empty" }, text);

function tieBreakNote({ tie_breaks: tieBreaks, tie_breaks_round: after, round }) {
  if (!after) return null;
  const names = tieBreaks.map(({ code, name }) => `${code.replace("/", "-")}: ${name}`).join(". ");
  return note(
    `${names}.`,
    after !== round && ` The tie-breaks are those after round ${after}, until this one is over.`,
  );
}

function playerView(standings) {
  const player = playersById(standings).get(askedNumber("player"));
  if (!player) return [empty("That player is not in this event.")];
  const { person, rank, points, games } = player;
  const facts = dotted(person.rating, person.federation, person.team);
  const score = standings.round && `Rank ${rank}, with ${pointsText(points)} from ${counted(games, "round")}`;
  const heading = element("h2", {}, nameOf(player));
  return [
    element("div", { className: "body" }, heading, element("p", { className: "dim" }, dotted(facts, score))),
    playerGames(standings, player, linkTo),
  ];
}

function roundView(standings) {
  const round = standings.rounds.find(({ number }) => number === askedNumber("round"));
  if (!round) return [empty("That round has not been paired.")];
  const after = element("a", { href: address({ after: round.number }) }, `Standings after round ${round.number}`);
  return [
    roundTable(roundRows(standings, round, linkTo)),
    round.has_begun ? round.is_over && note(after) : note("The round has not begun."),
  ];
}

function content(standings) {
  if (!standings.players.length) return [empty("Standings appear here once a round has been paired.")];
  if (asked("player")) return playerView(standings);
  if (asked("round")) return roundView(standings);
  if (asked("view") === "crosstable") {
    const key = "Each round has the opponent's number, the colour (w or b), and the result. + and − are forfeits.";
    const scrolling = element("div", { className: "scrolls", tabIndex: 0 }, crosstable(standings, linkTo));
    return [scrolling, !standings.round_robin && note(key)];
  }
  if (standings.teams.length && asked("view") !== "players") {
    return [teamTable(standings.teams), note("MP: match points, 2 for a win and 1 for a draw. GP: game points.")];
  }
  return [playerTable(standings, standings.players, { linkTo }), tieBreakNote(standings)];
}

function showTabs({ teams, rounds, players }) {
  const after = asked("after");
  const tabs = [
    [teams.length ? "Teams" : "Standings", address({ after })],
    teams.length > 0 && ["Players", address({ after, view: "players" })],
    ["Crosstable", address({ after, view: "crosstable" })],
    ...rounds.map(({ number }) => [`Round ${number}`, address({ round: number })]),
  ].filter(Boolean);
  const here = location.pathname + location.search;
  const tab = ([text, href]) => element("a", { href, ariaCurrent: href === here ? "page" : null }, text);
  byId("tabs").hidden = !players.length;
  if (!fill(byId("tabs"), [tabs, here], () => tabs.map(tab))) return;
  const current = byId("tabs").querySelector("[aria-current]");
  if (current) byId("tabs").scrollLeft = current.offsetLeft - byId("tabs").clientWidth / 2;
}

function filterRows() {
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const words = byId("search").hidden ? [] : plain(byId("search").value).split(/[\s,]+/);
  for (const row of byId("content").querySelectorAll("tbody tr")) {
    const text = plain(row.textContent);
    row.hidden = !words.every((word) => text.includes(word));
  }
}

function draw() {
  const { standings, error } = source;
  showText(byId("problem"), sentence(error?.message));
  if (!standings) return;
  const { event } = standings;
  document.title = `Standings · ${event.name || "Boardcast"}`;
  showLogo(byId("logo"), event);
  showText(byId("event"), event.name || "Standings");
  showText(byId("progress"), standings.players.length > 0 && dotted(event.site, progressText(standings)));
  showText(byId("delay"), delayText(event));
  byId("latest").hidden = !asked("after");
  byId("latest").href = address({ view: asked("view") });
  byId("trf").hidden = !token || !standings.round;
  linkFile(byId("trf"), `/api/events/${event.id}.trf`, `event-${event.id}.trf`, token);
  byId("search").hidden = standings.players.length < SEARCH_FROM || Boolean(asked("player"));
  showTabs(standings);

  const scrolled = byId("content").querySelector(".scrolls")?.scrollLeft ?? 0;
  byId("content").replaceChildren(...content(standings).filter(Boolean));
  byId("content").querySelector(".scrolls")?.scrollTo(scrolled, 0);
  filterRows();
}

function route() {
  const event = askedNumber("event") ?? events[0].id;
  byId("events").value = event;
  source.follow(event, askedNumber("after"));
  draw();
}

function go(href) {
  history.pushState(null, "", href);
  route();
  scrollTo(0, 0);
}

async function start() {
  try {
    events = await getJson("/api/events", token);
  } catch ({ message }) {
    showText(byId("problem"), sentence(message));
    setTimeout(start, RETRY_MS);
    return;
  }
  byId("events").append(...events.map(({ id, name }) => new Option(name || "Unnamed event", id)));
  byId("events").hidden = events.length < 2;
  byId("events").onchange = ({ target }) => go(`/standings?event=${target.value}`);
  addEventListener("popstate", route);
  addEventListener("click", (click) => {
    const link = click.target.closest("a[href^='/standings']");
    if (!link || click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    go(link.href);
  });
  route();
}

showTopbar("/standings", ...(token ? [staffBadge()] : []));
byId("search").oninput = filterRows;
start();
