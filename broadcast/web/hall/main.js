// The screen in the playing hall. The players can see it, so it never gets, asks for or draws any advice.

import { byId, element, showText, styled } from "../dom.js";
import { Feed } from "../feed.js";
import { currentView } from "../lineup.js";
import { keepTime } from "../seat.js";
import { Tile } from "../tile.js";
import { ESTIMATED, roundText } from "../wording.js";
import { bounded, options, runScreen, showHeader, token } from "./screen.js";

/** A tile's height over its width, as hall.css sets its type. */
const TILE_SHAPE = 1.36;
const GAP = 0.04;

const perPage = bounded("per", 10, 1, 40);
const ranges = [...(options.get("boards") ?? "").matchAll(/(\d+)(?:-(\d+))?/g)];
const isWanted = (board) =>
  !ranges.length || ranges.some(([, from, to = from]) => Number(from) <= board && board <= Number(to));

const feed = new Feed(hear, { token, advice: false }).follow("wall");
let tiles = new Map();
let page = 0;

/** The number of columns that makes `count` tiles widest, and their width. */
function bestGrid(count, { width, height }) {
  const grids = Array.from({ length: count }, (_, index) => {
    const [columns, rows] = [index + 1, Math.ceil(count / (index + 1))];
    return {
      columns,
      size: Math.min(width / (columns + GAP * (columns - 1)), height / (rows * TILE_SHAPE + GAP * (rows - 1))),
    };
  });
  return grids.reduce((best, grid) => (grid.size > best.size ? grid : best));
}

function turn(by) {
  if (!feed.boards) return;
  const boards = [...feed.boards.keys()].filter(isWanted);
  const pages = Math.ceil(boards.length / perPage) || 1;
  page = (page + by + pages) % pages;
  const shown = boards.slice(page * perPage, (page + 1) * perPage);
  showText(byId("page"), pages > 1 && `Page ${page + 1} of ${pages}`);
  byId("no-boards").hidden = shown.length > 0;
  if (shown.join() !== [...tiles.keys()].join()) {
    tiles = new Map(shown.map((board) => [board, new Tile(element("div"), board)]));
    byId("boards").replaceChildren(...[...tiles.values()].map((tile) => tile.root));
  }
  shown.forEach(draw);
  if (!shown.length) return;
  const { columns, size } = bestGrid(shown.length, byId("boards").getBoundingClientRect());
  styled(byId("boards"), { "--columns": columns, "--size": `${Math.floor(size)}px`, "--spacing": GAP });
}

function draw(board) {
  const state = currentView(feed.boards.get(board));
  tiles.get(board)?.show(state, feed.event, feed.now());
  tiles.get(board)?.showPosition(state);
}

function hear(message) {
  showHeader(feed, message, "Live boards");
  if (message?.board) draw(message.board);
  if (message?.type !== "snapshot") return;
  showText(byId("round"), roundText(feed.event));
  showText(byId("clocks"), feed.event.time_control && ESTIMATED);
  turn(0);
}

keepTime(feed, (now) => tiles.forEach((tile) => tile.tick(now)));
runScreen(turn);
