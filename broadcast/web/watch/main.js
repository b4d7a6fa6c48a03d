// The wall and the board page: which of them the address asks for. Each has its own feed.

import { tokenInAddress } from "../api.js";
import { Feed } from "../feed.js";
import { keepTime } from "../seat.js";
import { showTopbar, staffBadge, tabToken } from "../shell.js";
import { connectionPill, showConnection } from "./connection.js";
import { GamePage } from "./game.js";
import { Wall } from "./wall.js";

const OWN_PATH = /^\/(?:wall|board\/(\d+)(?:\/game\/(\d+))?)?$/;

function start() {
  const token = tabToken();
  showTopbar("/wall", token && staffBadge(), connectionPill());

  const feed = new Feed(hearBoard, { token });
  const wall = new Wall(token, (message) => hear(wall.feed, message));
  const page = new GamePage(feed, token, go);
  /** The feed of what the address asks for, and the boards that were last heard of. */
  let [leading, listed] = [null, []];

  function go(path) {
    history.pushState(null, "", path);
    route();
    scrollTo(0, 0);
  }

  function route() {
    const [, board, game] = OWN_PATH.exec(location.pathname) ?? [];
    const lone = location.pathname === "/" && listed.length === 1 && listed[0];
    const asked = Number(board ?? new URLSearchParams(location.search).get("board") ?? lone);
    const chosen = Number.isSafeInteger(asked) && asked > 0 ? asked : null;
    wall.place(Boolean(chosen));
    leading = chosen ? feed.follow("lean", chosen) : wall.feed;
    if (!leading.arrived) return;
    page.open(chosen, game ? Number(game) : null);
    wall.open(chosen, !game && !(chosen && listed.length < 2), leading);
    if (chosen) return;
    feed.rest();
    document.title = `${leading.event.name || "Live boards"} · Boardcast`;
  }

  function hear(from, message) {
    if (from !== leading) return;
    showConnection(from);
    if (message?.type !== "snapshot") return;
    listed = from.listed;
    route();
  }

  function hearBoard(message) {
    hear(feed, message);
    if (feed.arrived) page.hear(message);
  }

  route();
  keepTime(feed, (now) => page.tick(now));
  addEventListener("popstate", route);
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (!link || !OWN_PATH.test(link.getAttribute("href")) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.pathname);
  });
}

// The link that the server prints for its organiser.
if (location.pathname === "/" && tokenInAddress()) location.replace(`/console${location.hash}`);
else if (location.pathname === "/desk") import("../desk/main.js");
else start();
