// The wall and the board page: which of them the address asks for, over one connection.

import { tokenInAddress } from "../api.js";
import { byId, element, showText } from "../dom.js";
import { Feed } from "../feed.js";
import { keepTime } from "../seat.js";
import { showTopbar, staffBadge, tabToken } from "../shell.js";
import { GamePage } from "./game.js";
import { Wall } from "./wall.js";

const OWN_PATH = /^\/(?:wall|board\/(\d+)(?:\/game\/(\d+))?)?$/;

function start() {
  const token = tabToken();
  const connection = element("span", { id: "connection", className: "pill", role: "status" }, "Connecting");
  showTopbar("/wall", token && staffBadge(), connection);

  const feed = new Feed(hear, { token });
  const wall = new Wall(feed, token);
  const page = new GamePage(feed, token, go);

  function go(path) {
    history.pushState(null, "", path);
    route();
    scrollTo(0, 0);
  }

  function route() {
    if (!feed.boards) return;
    const [, board, game] = OWN_PATH.exec(location.pathname) ?? [];
    const lone = location.pathname === "/" && feed.boards.size === 1 && feed.boards.keys().next().value;
    const chosen = Number(board ?? new URLSearchParams(location.search).get("board") ?? lone) || null;
    wall.open(chosen, !game && !(chosen && feed.boards.size < 2));
    page.open(chosen, game ? Number(game) : null);
    if (!chosen) document.title = `${feed.event.name || "Live boards"} · Boardcast`;
  }

  function hear(message) {
    showText(connection, feed.connected ? "Connected" : feed.refused ? "Refused" : "Reconnecting");
    connection.className = `pill ${feed.connected ? "good" : "bad"}`;
    showText(byId("banner"), feed.banner);
    byId("refused").hidden = !feed.refused;
    byId("storage").hidden = feed.storing;
    if (message?.type === "snapshot") route();
    if (message?.board) wall.update(message.board);
    if (feed.boards) page.hear(message);
  }

  keepTime(feed, (now) => [wall, page].forEach((part) => part.tick(now)));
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
else start();
