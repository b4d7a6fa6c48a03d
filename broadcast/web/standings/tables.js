// The tables that the standings page, the hall screen and the overlay share. Their styles are in tables.css.

import { element } from "../dom.js";
import { resultText } from "../record.js";
import { titleOf } from "../seat.js";
import { counted, dotted, pointsText } from "../wording.js";

const POINTS = { "1-0": [1, 0], "0-1": [0, 1], "1/2-1/2": [0.5, 0.5], "0-0": [0, 0] };
const FORFEITS = { "1-0": "+ −", "0-1": "− +", "0-0": "− −" };

export const cell = (className, ...children) => element("td", { className }, ...children);
export const heading = (className, text, title = "") => element("th", { className, title, scope: "col" }, text);
export const row = (...cells) => element("tr", {}, ...cells);

export function table(className, headings, rows) {
  const head = headings && element("thead", {}, row(...headings));
  return element("table", { className: `results ${className}` }, head, element("tbody", {}, ...rows));
}

export const isBye = ({ type }) => type.endsWith("bye");
export const playersById = ({ players }) => new Map(players.map((player) => [player.id, player]));

/** A player's points in a game, or null while it has no result. */
export const pointsOf = (game, id) => POINTS[game.result]?.[game.white === id ? 0 : 1] ?? null;

/** `linkTo` gives the address of a player's games, where there is such a page. */
export function nameOf(player, linkTo) {
  if (!player) return element("span", { className: "dim" }, "Unknown");
  const name = [titleOf(player.person), " ", element("bdi", {}, player.person.name)];
  const properties = { className: "name", title: player.person.name };
  return element(linkTo ? "a" : "span", linkTo ? { ...properties, href: linkTo(player) } : properties, ...name);
}

/** Which rounds a table counts. */
export function progressText({ round, rounds }) {
  if (!round) return "Before round 1";
  const { games } = rounds.find(({ number }) => number === round);
  const open = games.filter(({ result }) => result === "*").length;
  return open ? `Round ${round}, ${counted(open, "game")} to finish` : `After round ${round}`;
}

/** The round whose games a screen shows: the last one that is paired. */
export const latestRound = ({ rounds }) => rounds.at(-1);

function tieBreakText(value, code) {
  if (code === "DE") return value || "–";
  return String(value);
}

export function playerTable(standings, players, { linkTo, tieBreaks = standings.tie_breaks.length } = {}) {
  const shown = standings.tie_breaks_round ? standings.tie_breaks.slice(0, tieBreaks) : [];
  const hasTeams = standings.players.some(({ person }) => person.team);
  const headings = [
    heading("rank", "#", "Rank"),
    heading("who", "Player"),
    hasTeams && heading("team", "Team"),
    heading("federation", "Fed", "Federation"),
    heading("rating", "Rating"),
    heading("points", "Pts", "Points"),
    ...shown.map(({ code, name }) => heading("tie-break", code.replace("/", "\u2011"), name)),
  ];
  const playerRow = (player) =>
    row(
      cell("rank", standings.round && player.rank),
      cell("who", nameOf(player, linkTo)),
      hasTeams && cell("team", player.person.team),
      cell("federation", player.person.federation),
      cell("rating", player.person.rating),
      cell("points", pointsText(player.points)),
      ...shown.map(({ code }, index) => cell("tie-break", tieBreakText(player.tie_breaks[index], code))),
    );
  return table("players", headings, players.map(playerRow));
}

export function teamTable(teams) {
  const headings = [
    heading("rank", "#", "Rank"),
    heading("who", "Team"),
    heading("tally", "+", "Matches won"),
    heading("tally", "=", "Matches drawn"),
    heading("tally", "−", "Matches lost"),
    heading("points", "MP", "Match points"),
    heading("tie-break", "GP", "Game points"),
  ];
  const teamRow = (team) =>
    row(
      cell("rank", team.rank),
      cell("who", element("bdi", { className: "name", title: team.name }, team.name)),
      ...[team.won, team.drawn, team.lost].map((count) => cell("tally", count)),
      cell("points", team.match_points),
      cell("tie-break", pointsText(team.game_points)),
    );
  return table("teams", headings, teams.map(teamRow));
}

export function matchRow({ teams, points, is_over: isOver }) {
  const [first, second] = teams.map((team) => element("bdi", { className: "name", title: team }, team));
  const score = cell(isOver ? "result" : "result open", points.map(pointsText).join("–"));
  score.title = isOver ? "" : "The match is not over";
  return element("tr", { className: "match" }, cell("board-number"), cell("left", first), score, cell("right", second));
}

/** Links to the game's page if it has one, and if `isLinked`. */
export function resultOf(game, text, isLinked) {
  if (!isLinked || !game.game) return element("span", {}, text);
  return element("a", { href: `/board/${game.board}/game/${game.game}`, title: "See the game" }, text);
}

/** In a match, the first team's player stands on the left whatever the colour, so each has a mark for it. */
function gameRow(game, players, linkTo, isTurned) {
  const side = (colour) => {
    const player = players.get(game[colour]);
    const mark = game.match !== null && element("i", { className: `colour ${colour}`, title: `Has ${colour}` });
    const rating = player?.person.rating && element("span", { className: "rating" }, player.person.rating);
    return element("span", { className: "entrant" }, mark, nameOf(player, linkTo), rating);
  };
  if (isBye(game)) {
    const points = pointsOf(game, game.white);
    const bye = element("span", { className: "dim" }, points ? "Bye" : "Not paired");
    return row(
      cell("board-number"),
      cell("left", side("white")),
      cell("result", pointsText(points)),
      cell("right", bye),
    );
  }

  const result = isTurned ? game.result.split("-").reverse().join("-") : game.result;
  let text = game.type === "forfeit" ? FORFEITS[result] : resultText(result);
  if (result === "*") text = linkTo && game.game ? "Watch" : "–";
  const [left, right] = isTurned ? ["black", "white"] : ["white", "black"];
  const outcome = cell("result", resultOf(game, text, Boolean(linkTo)));
  if (game.type === "forfeit") outcome.title = "Forfeit";
  return row(cell("board-number", game.board), cell("left", side(left)), outcome, cell("right", side(right)));
}

/** A round's rows: each match above its games, and then the other games and the byes. */
export function roundRows(standings, { games, matches }, linkTo) {
  const players = playersById(standings);
  function matchRows(match, index) {
    const isSecondTeam = (id) => players.get(id)?.person.team === match.teams[1];
    const isFirstTeam = (id) => players.get(id)?.person.team === match.teams[0];
    const own = games.filter((game) => game.match === index);
    const rows = own.map((game) => gameRow(game, players, linkTo, isSecondTeam(game.white) || isFirstTeam(game.black)));
    return [matchRow(match), ...rows];
  }
  const others = games.filter((game) => game.match === null).map((game) => gameRow(game, players, linkTo, false));
  return [...matches.flatMap(matchRows), ...others];
}

export const roundTable = (rows) => table("round", null, rows);

export const roundTitle = ({ number, has_begun: hasBegun }) => dotted(`Round ${number}`, !hasBegun && "Pairings");
