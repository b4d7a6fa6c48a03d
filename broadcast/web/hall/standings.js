// Standings and the latest round's results, for a screen in the playing hall.

import { byId, showText, styled } from "../dom.js";
import { Feed } from "../feed.js";
import { StandingsSource } from "../standings/source.js";
import {
  latestRound,
  playerTable,
  progressText,
  roundRows,
  roundTable,
  roundTitle,
  teamTable,
} from "../standings/tables.js";
import { dotted } from "../wording.js";
import { bounded, options, runScreen, showHeader, token } from "./screen.js";

const TABLES = ["teams", "players", "round"];
/** A short table's type is no larger than that of a table with this many rows. */
const FEWEST_ROWS = 10;

const perPage = bounded("per", 16, 1, 60);
const named = TABLES.filter((name) => options.get("show")?.toLowerCase().includes(name));
const wanted = named.length ? named : TABLES;
const source = new StandingsSource(token, () => turn(0));
const feed = new Feed(hear, { token, advice: false }).follow("wall");
let page = 0;

/** Splits rows evenly, so that no page is left with one or two. */
function pagesOf(title, rows, build) {
  const count = Math.ceil(rows.length / perPage);
  const size = Math.ceil(rows.length / count);
  const pageAt = (_, index) => ({ title, size, build: () => build(rows.slice(index * size, (index + 1) * size)) });
  return Array.from({ length: count }, pageAt);
}

function allPages(standings) {
  const round = latestRound(standings);
  if (!round) return [];
  const progress = progressText(standings);
  const pages = {
    teams: () => pagesOf(dotted("Teams", progress), standings.teams, teamTable),
    players: () => pagesOf(dotted("Standings", progress), standings.players, (rows) => playerTable(standings, rows)),
    round: () => pagesOf(roundTitle(round), roundRows(standings, round), roundTable),
  };
  return wanted.flatMap((name) => pages[name]());
}

function turn(by) {
  if (!source.standings) return;
  const pages = allPages(source.standings);
  page = (page + by + pages.length) % pages.length || 0;
  const shown = pages[page];
  byId("no-boards").hidden = Boolean(shown);
  showText(byId("round"), shown?.title);
  showText(byId("page"), pages.length > 1 && `Page ${page + 1} of ${pages.length}`);
  byId("standings").replaceChildren(shown?.build() ?? "");
  styled(byId("standings"), { "--rows": Math.max(FEWEST_ROWS, shown?.size ?? 0) + 1 });
}

function hear(message) {
  showHeader(feed, message, "Standings");
  source.hear(feed, message);
}

runScreen(turn);
