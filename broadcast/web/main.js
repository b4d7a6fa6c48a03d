// What the viewer is looking at, and drawing it.

import { Arbiter } from "./arbiter.js";
import { Board, marksOf } from "./board.js";
import { byId, element, fill, sentence, showText } from "./dom.js";
import { Feed } from "./feed.js";
import { noteOn, showMoves } from "./moves.js";
import { Picture } from "./picture.js";
import { START_FEN, fenAfter, headline, labelOf } from "./record.js";
import { showSuggestions } from "./suggestions.js";
import { Wall } from "./wall.js";

const CAMERA_STATES = { live: "Live", lost: "Lost", ended: "Ended", none: "No camera" };
const KEYS = { ArrowLeft: "back", ArrowRight: "next", Home: "first", End: "last", f: "flip" };

const view = {
  board: Number(new URLSearchParams(location.search).get("board")),
  /** An earlier game's record, or null for the board's latest. */
  earlier: null,
  /** How many plies to show, or null to follow the game. */
  count: null,
  rating: 1600,
  flipped: false,
};

const board = new Board(byId("board"));
const picture = new Picture(byId("picture"));
const arbiter = new Arbiter();
const wall = new Wall(byId("boards"), (number) => {
  history.replaceState(null, "", `?board=${number}`);
  look({ board: number, earlier: null, count: null });
});
const feed = new Feed((message) => {
  const here = message?.board === view.board;
  if (here && message.type === "game" && !view.earlier) view.count = null;
  if (view.earlier && (message?.type === "snapshot" || (here && message.game === view.earlier.game))) {
    openGame(view.earlier.game, view.count);
  }
  draw();
});

function look(changes) {
  Object.assign(view, changes);
  draw();
}

async function openGame(game, count = null) {
  const number = view.board;
  const isEarlier = game < feed.boards.get(number)?.record?.game;
  const response = isEarlier && (await fetch(`api/boards/${number}/games/${game}`).catch(() => null));
  const earlier = response?.ok ? await response.json() : null;
  if (number === view.board) look({ earlier, count });
}

function draw() {
  showText(byId("connection"), feed.connected ? "Connected" : "Reconnecting");
  byId("connection").className = `pill ${feed.connected ? "live" : "lost"}`;
  if (!feed.boards) return;
  if (!feed.boards.has(view.board)) view.board = feed.boards.keys().next().value;
  const state = feed.boards.get(view.board);
  showText(byId("banner"), feed.banner);
  byId("storage").hidden = feed.storing;
  byId("no-boards").hidden = Boolean(state);
  document.querySelector("main").hidden = !state;
  wall.show(feed.boards, view.board);
  if (!state) return;

  const record = view.earlier ?? state.record;
  const length = record?.plies.length ?? 0;
  const count = Math.min(view.count ?? length, length);
  const following = !view.earlier && view.count === null;
  drawHeading(state, record);
  drawStatus(record, !view.earlier && state.camera.state === "lost");
  arbiter.show({ board: view.board, record, isLatest: !view.earlier });
  drawMoves(record, count, length);
  drawPosition(state, record, count, !view.earlier && count === length);
  drawPicture(state, record, count, following);
}

function drawHeading(state, record) {
  const games = state.record?.game ?? 0;
  const option = (_, age) => element("option", { value: games - age }, `Game ${games - age}${age ? "" : " (latest)"}`);
  fill(byId("games"), games, () => Array.from({ length: games }, option));
  Object.assign(byId("games"), { hidden: games < 2, value: record?.game });
  showText(byId("title"), `Board ${view.board}`);
  Object.assign(byId("download"), {
    hidden: !record,
    href: `api/boards/${view.board}/games/${record?.game}.pgn`,
    download: `board${view.board}-game${record?.game}.pgn`,
  });
  const latest = record?.plies.length ? `${labelOf(record, record.plies.length - 1)} · ` : "";
  document.title = `${latest}Board ${view.board} · Boardcast`;
}

const pictureUrl = (key) => (key ? `api/boards/${view.board}/pictures/${encodeURIComponent(key)}.jpg` : null);

function drawStatus(record, cameraLost) {
  const [heading, reason, url] = [headline(record), sentence(record?.reason), pictureUrl(record?.picture)];
  byId("status").className = record?.status ?? "";
  fill(byId("status"), [heading, reason, url, cameraLost], () => [
    element("b", {}, heading),
    cameraLost && element("span", { className: "pill lost" }, "Camera lost"),
    reason && element("span", {}, reason),
    url && element("a", { href: url, target: "_blank" }, "See the picture"),
  ]);
}

function drawMoves(record, count, length) {
  showMoves(byId("moves"), record, count, (chosen) => look({ count: chosen }));
  showText(byId("ply-note"), count && noteOn(record, count - 1));
  const step = (id, to, disabled) => Object.assign(byId(id), { disabled, onclick: () => look({ count: to }) });
  step("first", 0, count === 0);
  step("back", count - 1, count === 0);
  step("next", count + 1 < length ? count + 1 : null, view.count === null);
  step("last", null, view.count === null);
  byId("last").classList.toggle("behind", !view.earlier && view.count !== null);
}

function whyNoSuggestions(record, over, isPresent) {
  if (!record) return "None until a game begins.";
  if (over) return "The game has stopped.";
  return isPresent ? "" : "For the latest position only.";
}

function drawPosition(state, record, count, isPresent) {
  const over = ["finished", "result_needed"].includes(record?.status);
  const suggestions = isPresent && !over ? state.suggestions : [];
  const choose = (rating) => look({ rating });
  showSuggestions(byId("suggestions"), suggestions, view.rating, choose, whyNoSuggestions(record, over, isPresent));
  byId("board").classList.toggle("waiting", !record);
  board.show({
    fen: record ? fenAfter(record, count) : START_FEN,
    flipped: view.flipped,
    marks: {
      ...marksOf(record?.plies[count - 1]),
      disputed: record && count === record.plies.length ? record.squares : [],
    },
    arrows: suggestions.find(({ rating }) => rating === view.rating)?.moves,
  });
}

function drawPicture({ camera }, record, count, following) {
  const stored = pictureUrl(record?.plies[count - 1]?.picture);
  const live = following && camera.state !== "none" && (camera.state !== "ended" || !stored);
  picture.show(
    live ? `api/boards/${view.board}/camera.jpg` : stored,
    live && feed.connected && camera.state === "live",
  );
  showText(
    byId("picture-title"),
    following ? "Camera" : count ? `Picture of ${labelOf(record, count - 1)}` : "The start",
  );
  showText(byId("camera-state"), following && CAMERA_STATES[camera.state]);
  byId("camera-state").className = `pill ${camera.state}`;
  showText(
    byId("camera-problem"),
    following ? sentence(camera.problem) : !stored && "There is no picture of this position.",
  );
}

byId("flip").onclick = () => look({ flipped: !view.flipped });
byId("games").onchange = ({ target }) => openGame(Number(target.value));
addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey || event.target.tagName === "SELECT") return;
  event.preventDefault();
  byId(KEYS[event.key]).click();
});
