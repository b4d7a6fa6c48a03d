// Players' results round by round: everyone's in a crosstable, or one player's in a list.

import { element } from "../dom.js";
import { pointsText } from "../wording.js";
import { cell, heading, isBye, nameOf, playersById, pointsOf, resultOf, row, table } from "./tables.js";

/** For each player's id, a Map from a round's number to their game. */
function gamesByPlayer(rounds) {
  const byPlayer = new Map();
  for (const { number, games } of rounds) {
    for (const game of games) {
      for (const id of [game.white, game.black].filter(Boolean)) {
        byPlayer.set(id, (byPlayer.get(id) ?? new Map()).set(number, game));
      }
    }
  }
  return byPlayer;
}

const opponentOf = (game, id) => (game.white === id ? game.black : game.white);
const toneOf = (points) => ({ 1: "won", 0: "lost" })[points] ?? "";

function scoreText(game, id) {
  const points = pointsOf(game, id);
  if (points === null) return "*";
  if (game.type === "forfeit") return points ? "+" : "−";
  return pointsText(points);
}

function score(game, id, text = scoreText(game, id)) {
  const node = resultOf(game, text, true);
  node.className = `score ${toneOf(pointsOf(game, id))}`;
  return node;
}

/** A Swiss has a column for each round. A round robin has one for each opponent. */
export function crosstable(standings, linkTo) {
  const rounds = standings.rounds.filter(({ number, has_begun: hasBegun }) => hasBegun && number <= standings.round);
  const games = gamesByPlayer(rounds);
  const { players } = standings;
  const places = new Map(players.map(({ id }, index) => [id, index + 1]));

  function roundCell({ id }, { number }) {
    const game = games.get(id)?.get(number);
    if (!game) return cell("game dim", "–");
    const opponent = places.get(opponentOf(game, id));
    const against = isBye(game) ? "bye" : `${opponent ?? "?"}${game.white === id ? "w" : "b"}`;
    const node = cell("game", element("small", {}, against), " ", score(game, id));
    node.title = players[opponent - 1]?.person.name ?? "";
    return node;
  }
  function opponentCell({ id }, opponent) {
    if (id === opponent.id) return cell("game self");
    const met = [...(games.get(id)?.values() ?? [])].filter((game) => opponentOf(game, id) === opponent.id);
    return cell("game", ...met.flatMap((game) => [score(game, id), " "]));
  }

  const [columns, cellOf] = standings.round_robin ? [players, opponentCell] : [rounds, roundCell];
  const columnHeading = (column) =>
    heading("game", column.person ? String(places.get(column.id)) : `R${column.number}`);
  const playerRow = (player) =>
    row(
      cell("rank", places.get(player.id)),
      cell("who", nameOf(player, linkTo)),
      cell("points", pointsText(player.points)),
      ...columns.map((column) => cellOf(player, column)),
    );
  const headings = [heading("rank", "No."), heading("who", "Player"), heading("points", "Pts", "Points")];
  return table("crosstable", [...headings, ...columns.map(columnHeading)], players.map(playerRow));
}

export function playerGames(standings, { id }, linkTo) {
  const players = playersById(standings);
  function gameRow([number, game]) {
    const opponent = players.get(opponentOf(game, id));
    const colour = game.white === id ? "white" : "black";
    const mark = element("i", { className: `colour ${colour}`, title: `Had ${colour}` });
    const against = isBye(game)
      ? element("span", { className: "dim" }, pointsOf(game, id) ? "Bye" : "Not paired")
      : nameOf(opponent, linkTo);
    return row(
      cell("rank", element("span", { className: "entrant" }, number, !isBye(game) && mark)),
      cell("who", against),
      cell("rating", opponent?.person.rating),
      cell("points", score(game, id, game.result === "*" ? "–" : undefined)),
      cell("link", game.type === "forfeit" && "Forfeit", game.game && resultOf(game, "Game", true)),
    );
  }
  const headings = [
    heading("rank", "Rd", "The round, and the player's own colour"),
    heading("who", "Opponent"),
    heading("rating", "Rating"),
    heading("points", "Result"),
    heading("link", ""),
  ];
  return table("games", headings, [...(gamesByPlayer(standings.rounds).get(id) ?? [])].map(gameRow));
}
