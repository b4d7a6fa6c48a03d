// Every board of the event, each a link to its page.

import { byId, element, showText } from "../dom.js";
import { Feed } from "../feed.js";
import { Gauge, isWithheld, whyWithheld } from "../gauge.js";
import { icon } from "../icons.js";
import { currentView } from "../lineup.js";
import { showLogo } from "../logo.js";
import { isOver } from "../record.js";
import { keepTime } from "../seat.js";
import { linkFile } from "../shell.js";
import { Tile } from "../tile.js";
import { ESTIMATED, counted, delayText, dotted, roundOf, roundText, timeControlText } from "../wording.js";

const FILTERS_FROM = 9;
/** For how long a wall that has been scrolled out of sight is still kept current. */
const LINGER_MS = 15000;

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function matches({ board, sheet, tile, lineup }) {
  if (byId("filters").hidden) return true;
  if (byId("playing").checked && (!tile || isOver(tile))) return false;
  const players = [sheet?.white, sheet?.black, lineup.next?.white, lineup.next?.black];
  const names = plain(players.map((player) => player?.name ?? "").join(" "));
  const words = plain(byId("search").value).split(/[\s,]+/);
  return words.every((word) => word === String(board) || names.includes(word));
}

export class Wall {
  /** By board: `{ tile, gauge, inSight }`. */
  #cards = new Map();
  // A hundred boards are 3,200 pieces: only those near the screen are drawn.
  #sight = new IntersectionObserver((entries) => entries.forEach((entry) => this.#notice(entry)), {
    rootMargin: "400px",
  });
  #token;
  /** Whether a board's page is above it. Most who watch a board never scroll down, and need not be sent the others. */
  #isBelow = true;
  #isInSight = false;
  #lingering = null;

  /** `onChange` is its feed's. */
  constructor(token, onChange) {
    this.#token = token;
    this.feed = new Feed((message) => this.#hear(message, onChange), { token });
    keepTime(this.feed, (now) => this.#tick(now));
    byId("all-games").prepend(icon("download"));
    byId("filters").oninput = () => {
      this.feed.follow("wall");
      this.#updateAll();
    };
    new IntersectionObserver((entries) => {
      this.#isInSight = entries.at(-1).isIntersecting;
      this.#followIfSeen();
    }).observe(byId("boards"));
  }

  place(isBelow) {
    this.#isBelow = isBelow;
    this.#followIfSeen();
  }

  /** `chosen` is the board whose page is above the wall, if any; `listed` and `event` are a feed's. */
  open(chosen, visible, { listed, event }) {
    byId("wall").hidden = !visible;
    byId("no-boards").hidden = listed.length > 0;
    byId("filters").hidden = listed.length < FILTERS_FROM;
    this.#showEvent(event, listed.length);
    if (listed.join() !== [...this.#cards.keys()].join()) {
      this.#sight.disconnect();
      this.#cards = new Map(listed.map((number) => [number, this.#cards.get(number) ?? this.#card(number)]));
      byId("boards").replaceChildren(...[...this.#cards.values()].map(({ tile }) => tile.root));
      for (const { tile } of this.#cards.values()) this.#sight.observe(tile.root);
    }
    for (const [number, { tile }] of this.#cards) tile.root.ariaCurrent = number === chosen ? "page" : null;
    this.#updateAll();
  }

  #followIfSeen() {
    clearTimeout(this.#lingering);
    if (this.#isInSight || !this.#isBelow) this.feed.follow("wall");
    else this.#lingering = setTimeout(() => this.feed.rest(), LINGER_MS);
  }

  #hear(message, onChange) {
    if (message?.type === "snapshot") this.#updateAll();
    if (message?.board && message.type !== "withheld") this.#update(message.board);
    onChange(message);
  }

  #update(number) {
    const [state, card] = [currentView(this.feed.boards?.get(number)), this.#cards.get(number)];
    if (!state || !card) return;
    card.tile.root.hidden = !matches(state);
    card.tile.show(state, this.feed.event, this.feed.now());
    card.gauge.root.hidden = isWithheld(this.feed.event, state);
    const isAnyWithheld = [...this.#cards.values()].some(({ gauge }) => gauge.root.hidden);
    showText(byId("withheld"), isAnyWithheld && whyWithheld(this.feed.event));
    card.gauge.showLatest(number, state.tile, state.evaluation);
    if (card.inSight) card.tile.showPosition(state);
    byId("no-match").hidden = Boolean(byId("boards").querySelector(".tile:not([hidden])"));
  }

  #tick(now) {
    for (const { tile, inSight } of this.#cards.values()) if (inSight) tile.tick(now);
  }

  #updateAll() {
    byId("no-match").hidden = true;
    for (const number of this.#cards.keys()) this.#update(number);
  }

  #card(number) {
    const gauge = new Gauge();
    return { tile: new Tile(element("a", { href: `/board/${number}` }), number, gauge.root), gauge, inSight: false };
  }

  #notice({ target, isIntersecting }) {
    const number = Number(target.dataset.board);
    if (!this.#cards.has(number)) return;
    this.#cards.get(number).inSight = isIntersecting;
    if (isIntersecting) this.#update(number);
  }

  #showEvent(event, boards) {
    showLogo(byId("logo"), event);
    showText(byId("event"), event.name || "Live boards");
    showText(
      byId("event-facts"),
      dotted(
        event.site,
        timeControlText(event.time_control),
        boards && counted(boards, "board"),
        boards && event.time_control && ESTIMATED,
      ),
    );
    showText(byId("round"), roundText(event));
    byId("round").classList.toggle("good", roundOf(event)?.state === "live");
    showText(byId("delay"), delayText(event));
    byId("all-games").hidden = !boards;
    linkFile(byId("all-games"), `/api/events/${event.id}.pgn`, "games.pgn", this.#token);
  }
}
