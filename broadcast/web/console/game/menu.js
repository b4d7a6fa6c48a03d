// All else that can be done with a board or one of its games.

import { download } from "../../api.js";
import { headline, isOver } from "../../record.js";
import { counted, UPLOAD_BOARD } from "../../wording.js";
import { session } from "../api.js";
import { peopleOf, playersView } from "../people.js";
import { Resource } from "../resource.js";
import { pairingItems } from "../rounds/pairing.js";
import { openSheet } from "../sheets.js";
import { canChange, comingPairing, findPairing, healthOf, isInPlay, liveRecord } from "../state.js";
import { h } from "../view.js";
import { loaded, menu } from "../widgets.js";
import { whenOf } from "../words.js";
import { gameHash, gamePath, openResult, resume, reviewPath } from "./commands.js";
import { openNames } from "./names.js";
import { regroupItems } from "./regroup.js";
import { confirmRemoval, newGame, openFeed } from "./tables.js";

function openGames(board) {
  const games = new Resource(`/api/boards/${board}/games`);
  const item = ({ game, started, plies, status, result }) => ({
    label: `Game ${game}`,
    detail: `${whenOf(started)} · ${counted(Math.ceil(plies / 2), "move")} · ${status === "playing" ? "No result" : headline({ status, result })}`,
    action: gameHash(board, game),
  });
  games.load();
  openSheet(`Games on board ${board}`, () => loaded(games, (all) => menu(all.map(item))));
}

const gameItems = (board, { game, status }, sheet, canGoOn) => [
  { label: "Result…", symbol: "flag", action: () => openResult(board, game, sheet, status) },
  canGoOn &&
    ["result_needed", "finished"].includes(status) && {
      label: "The game is not over",
      detail: "Keep recording from the position on the board",
      symbol: "play",
      action: () => resume(board, game),
    },
  { label: "Names…", symbol: "players", action: () => openNames(board, game, sheet) },
];

const tableItems = (health, isFree) => [
  isFree && {
    label: "New game",
    detail: "The current one goes to the archive",
    symbol: "plus",
    action: () => newGame(health.board),
  },
  {
    label: "Source of moves…",
    detail: "A camera, a sensor board's file, or typed",
    symbol: "sensor",
    action: () => openFeed(health),
  },
  { label: "Remove the board…", symbol: "trash", look: "perilous", action: () => confirmRemoval(health.board) },
];

/** What it offers is fixed as it opens, so that nothing in it moves. By default it is about the present game. */
export function openBoardMenu(board, { record = liveRecord(board), sheet = healthOf(board), shown } = {}) {
  const health = healthOf(board);
  const isPresent = Boolean(health) && (!record || record.game === health.game);
  const own = findPairing((one) => one.board === board && one.game === record?.game);
  // Between rounds two pairings share a board. The menu has the next one's items once the last one has its result.
  const pairing = (isPresent && (!own || own.status === "finished") && comingPairing(board)) || own;
  const pairingTitle = pairing && `Pairing of round ${pairing.round.number}`;
  const present = liveRecord(board);
  const canGoOn = isPresent || (present && !present.plies.length && !isOver(present));
  const isFree = !own || (own.round.state === "closed" && !isInPlay(board));
  const savePgn = () =>
    download(`${gamePath(board, record.game)}.pgn`, `board-${board}-game-${record.game}.pgn`, session.token);
  const groups = {
    Game: [
      ...(record && canChange() ? gameItems(board, record, sheet, canGoOn && !record.sort_key) : []),
      ...(record && canChange() ? regroupItems(board, record, { hasRound: Boolean(own), shown }) : []),
      record && { label: "Download PGN", symbol: "download", action: savePgn },
      record?.status === "finished" &&
        record.plies.length > 0 && {
          label: "Review",
          detail: "Accuracy, errors and turning points",
          symbol: "open",
          action: () => open(reviewPath(board, record.game), "_blank", "noopener"),
        },
    ],
    ...(pairing && canChange() ? { [pairingTitle]: pairingItems(pairing) } : {}),
    Board: [
      board !== UPLOAD_BOARD && { label: "All its games", symbol: "archive", action: () => openGames(board) },
      ...(isPresent && canChange() ? tableItems(health, isFree) : []),
    ],
  };
  const sections = Object.entries(groups).filter(([, items]) => items.some(Boolean));
  openSheet(board === UPLOAD_BOARD ? "Uploaded game" : `Board ${board}`, () =>
    sections.map(([title, items]) =>
      h("section", h("h3.caption", title), title === pairingTitle && playersView(peopleOf(pairing)), menu(items)),
    ),
  );
}
