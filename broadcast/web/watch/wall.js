// Every board of the event, each a link to its page.

import { byId, element, showText } from "../dom.js";
import { Gauge, isWithheld } from "../gauge.js";
import { icon } from "../icons.js";
import { isOver } from "../record.js";
import { linkFile } from "../shell.js";
import { Tile } from "../tile.js";
import { ESTIMATED, counted, delayText, dotted, roundOf, roundText, timeControlText } from "../wording.js";

const FILTERS_FROM = 9;

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function matches({ board, sheet, record }) {
  if (byId("filters").hidden) return true;
  if (byId("playing").checked && (!record || isOver(record))) return false;
  const names = plain(`${sheet?.white?.name ?? ""} ${sheet?.black?.name ?? ""}`);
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
  #feed;
  #token;

  constructor(feed, token) {
    [this.#feed, this.#token] = [feed, token];
    byId("all-games").prepend(icon("download"));
    byId("filters").oninput = () => this.#updateAll();
  }

  /** `chosen` is the board whose page is above the wall, if any. */
  open(chosen, visible) {
    const { boards, event } = this.#feed;
    byId("wall").hidden = !visible;
    byId("no-boards").hidden = boards.size > 0;
    byId("filters").hidden = boards.size < FILTERS_FROM;
    this.#showEvent(event, boards.size);
    if ([...boards.keys()].join() !== [...this.#cards.keys()].join()) {
      this.#sight.disconnect();
      this.#cards = new Map(
        [...boards.keys()].map((number) => [number, this.#cards.get(number) ?? this.#card(number)]),
      );
      byId("boards").replaceChildren(...[...this.#cards.values()].map(({ tile }) => tile.root));
      for (const { tile } of this.#cards.values()) this.#sight.observe(tile.root);
    }
    for (const [number, { tile }] of this.#cards) tile.root.ariaCurrent = number === chosen ? "page" : null;
    this.#updateAll();
  }

  update(number) {
    const [state, card] = [this.#feed.boards.get(number), this.#cards.get(number)];
    if (!state || !card) return;
    card.tile.root.hidden = !matches(state);
    card.tile.show(state, this.#feed.now());
    card.gauge.root.hidden = isWithheld(this.#feed.event, state);
    card.gauge.showLatest(state);
    if (card.inSight) card.tile.showPosition(state);
    byId("no-match").hidden = Boolean(byId("boards").querySelector(".tile:not([hidden])"));
  }

  tick(now) {
    for (const { tile, inSight } of this.#cards.values()) if (inSight) tile.tick(now);
  }

  #updateAll() {
    byId("no-match").hidden = true;
    for (const number of this.#cards.keys()) this.update(number);
  }

  #card(number) {
    const gauge = new Gauge();
    return { tile: new Tile(element("a", { href: `/board/${number}` }), number, gauge.root), gauge, inSight: false };
  }

  #notice({ target, isIntersecting }) {
    const number = Number(target.dataset.board);
    if (!this.#cards.has(number)) return;
    this.#cards.get(number).inSight = isIntersecting;
    if (isIntersecting) this.update(number);
  }

  #showEvent(event, boards) {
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
