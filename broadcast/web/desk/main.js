// The commentator's desk: the board page, with the lists and buttons that direct the overlays.

import { CONSOLE_TOKEN_KEY, getJson, pause, takeToken } from "../api.js";
import { byId, element } from "../dom.js";
import { Feed } from "../feed.js";
import { maySendToken } from "../https.js";
import { keepTime } from "../seat.js";
import { showTopbar } from "../shell.js";
import { connectionPill, showConnection } from "../watch/connection.js";
import { GamePage, isShortcut } from "../watch/game.js";
import { delayText } from "../wording.js";
import { DeskBar } from "./bar.js";
import { DeskLink } from "./link.js";
import { NewsList, RankedBoards } from "./lists.js";

const TOKEN_KEY = "desk-token";
const RETRY_MS = 1000;

class Desk {
  /** The board that the commentator opened, or null to follow the one on air. */
  #chosen = null;
  #opened = null;
  #bar = new DeskBar({
    onTake: () => this.#take(this.#opened),
    onHold: () => this.#toggleHold(),
    onLive: () => this.#returnToLive(),
    onDraw: (isDrawing) => this.#page.setDrawing(isDrawing),
  });
  #ranking = new RankedBoards({ onOpen: (board) => this.#choose(board), onTake: (board) => this.#take(board) });
  #news = new NewsList((board, ply) => {
    this.#choose(board);
    this.#page.step(ply);
  });
  #view;
  #feed;
  #link;
  #page;

  /** `onSnapshot` is called whenever the event's settings may have changed. */
  constructor(token, view, onSnapshot) {
    const gamesToken = view === "staff" ? token : null;
    this.#view = view;
    this.#link = new DeskLink(token, view, () => this.#draw());
    this.#feed = new Feed(
      (message) => {
        showConnection(this.#feed);
        if (this.#feed.arrived) this.#page.hear(message);
        if (message?.type !== "snapshot") return;
        onSnapshot();
        this.#draw();
      },
      { token: gamesToken },
    );
    const onAnalysis = (analysis) => this.#link.mirror(analysis);
    this.#page = new GamePage(this.#feed, gamesToken, () => {}, { analysisToken: token, onAnalysis });
    this.#feed.follow("lean");

    const lists = element("div", { id: "lists" }, this.#ranking.root, this.#news.root);
    document.querySelector("main").prepend(this.#bar.root, lists);
    keepTime(this.#feed, (now) => this.#page.tick(now));
    addEventListener("keydown", (event) => this.#press(event));
  }

  #press(event) {
    if (!isShortcut(event) || event.repeat || !this.#link.report) return;
    if (event.key === "t") this.#take(this.#opened);
    if (event.key === "h") this.#toggleHold();
    if (event.key === "Escape") this.#returnToLive();
  }

  #choose(board) {
    this.#chosen = board;
    this.#open(board);
    this.#draw();
  }

  #open(board) {
    this.#opened = board;
    if (this.#feed.arrived) this.#page.open(board, null);
  }

  #take(board) {
    if (board === null) return;
    this.#link.take(board, { hold: this.#link.report.featured.held });
    this.#choose(board);
  }

  #toggleHold() {
    const { held } = this.#link.report.featured;
    const board = this.#boardOnScreen();
    if (board !== null) this.#link.take(board, { hold: !held });
  }

  #returnToLive() {
    this.#page.step(null);
    this.#link.endAnalysis();
  }

  /** The server's own cuts are announced seconds ahead. A commentator's counts at once. */
  #boardOnScreen() {
    const { board, previous, since, now } = this.#link.report.featured;
    return now < since && board !== this.#chosen ? previous : board;
  }

  #draw() {
    if (this.#link.isRefused) {
      this.#feed.rest();
      return showSignIn("That token is wrong, has been revoked, or is only for a screen.");
    }
    const { report } = this.#link;
    if (!report) return;

    const { featured } = report;
    const isListed = report.boards.some(({ board }) => board === this.#chosen);
    const isOnAir = this.#chosen === featured.board && featured.now >= featured.since;
    if (!isListed || isOnAir) this.#chosen = null;
    // A cut must not pull the board away from a commentator who is moving its pieces.
    this.#open(this.#link.analysis ? this.#opened : (this.#chosen ?? this.#boardOnScreen()));

    this.#bar.show(this.#link, this.#opened, this.#view);
    this.#ranking.show(report.boards, this.#feed.boards, { opened: this.#opened, onAir: featured.board });
    this.#news.show(report.feed);
  }
}

function showSignIn(why) {
  const advice = "Ask the organiser for a commentator's link, open it, and choose the desk under Share.";
  const link = element("a", { className: "button primary", href: "/console#/share" }, "Open the console");
  const title = element("h1", {}, "The commentator's desk");
  document.querySelector("main").hidden = true;
  byId("notes").replaceChildren(
    element("div", { className: "empty" }, title, element("p", {}, `${why} ${advice}`), link),
  );
}

/** Behind a delay the desk sees only what the public does, so that nothing is read out early, unless it is told so. */
function viewFor(event) {
  const asked = new URLSearchParams(location.search).get("view");
  if (asked === "staff" || asked === "public") return asked;
  return event.delay_minutes ? "public" : "staff";
}

function viewSwitch(view, event) {
  const choice = (value, text, title) => {
    const onclick = () => location.replace(`/desk?view=${value}`);
    return element("button", { ariaPressed: String(value === view), title, onclick }, text);
  };
  return element(
    "div",
    { className: "segments", role: "group", ariaLabel: "View" },
    choice("public", delayText(event) || "Public view", "See what the public sees, and direct overlays with no token"),
    choice("staff", "Staff view", "See the games and advice with no delay, and direct overlays with a token"),
  );
}

/** The event as the public sees it, for its delay. A busy server refuses requests with no token for a while. */
async function publicEvent() {
  for (;;) {
    const event = await getJson("/api/event").catch(() => null);
    if (event) return event;
    await pause(RETRY_MS);
  }
}

async function start() {
  document.title = "Desk · Boardcast";
  document.body.classList.add("desk");
  document.head.append(element("link", { rel: "stylesheet", href: "/static/desk/desk.css" }));
  addEventListener("hashchange", () => location.reload());
  addEventListener("storage", ({ key }) => key === CONSOLE_TOKEN_KEY && location.reload());
  const token = takeToken(sessionStorage, TOKEN_KEY) ?? localStorage.getItem(CONSOLE_TOKEN_KEY);
  if (!maySendToken) return;
  if (!token) {
    showTopbar();
    return showSignIn("It needs a token.");
  }

  const event = await publicEvent();
  const view = viewFor(event);
  const reloadIfDelayChanged = async () => {
    const latest = await publicEvent();
    if (latest.delay_minutes !== event.delay_minutes) location.reload();
  };
  showTopbar(null, viewSwitch(view, event), connectionPill());
  new Desk(token, view, reloadIfDelayChanged);
}

start();
