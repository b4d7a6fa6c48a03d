// The board overlay: a diagram, and around it the players, the board's number, the logo and the last moves.

import { getJson } from "../api.js";
import { Board, drawnArrow, marksOf } from "../board.js";
import { element, showText, styled } from "../dom.js";
import { Gauge } from "../gauge.js";
import { arrowsOf, suggestionFor } from "../ladder.js";
import { logoImage, showLogo } from "../logo.js";
import { fenAfter } from "../record.js";
import { Seat, sidesDown } from "../seat.js";
import { dotted, lineText, pointsText } from "../wording.js";
import { analysisLabel } from "./position.js";

const LAST_PLIES = 6;

export function board(root, options, { feed, token, redraw }) {
  const diagram = element("div");
  const drawing = new Board(diagram);
  const gauge = new Gauge();
  const seats = options.names ? [new Seat(), new Seat()] : [];
  const points = seats.map(() => element("span", { className: "points", hidden: true }));
  for (const [at, seat] of seats.entries()) seat.root.querySelector(".who").after(points[at]);
  const scores = new ScoreSource(feed, token, redraw);
  const logo = logoImage();
  const number = element("b", { className: "clip" });
  const header = element("header", {}, logo, number);
  const lastMoves = element("span");
  const footer = element("footer", { hidden: !options.moves }, lastMoves);
  const label = analysisLabel();
  const middle = element("div", { className: "diagram" }, diagram, gauge.root);
  root.append(header, seats[0]?.root ?? "", middle, seats[1]?.root ?? "", footer, label);

  function showHeader({ board, sheet }, analysis) {
    if (options.logo) showLogo(logo, feed.event);
    showText(number, options.number && dotted(sheet?.round && `Round ${sheet.round}`, `Board ${board}`));
    // The label needs a row to stand in, or it would cover a square.
    header.hidden = logo.hidden && number.hidden && !(analysis && !options.names);
    styled(root, { "--rows": seats.length + Number(!header.hidden) + Number(options.moves) });
  }

  function show({ state, position, advice, withheld, now }) {
    const { analysis, evaluation, fen } = position;
    const plies = [...(state.record?.plies.slice(0, position.count) ?? []), ...position.variation];
    showHeader(state, analysis);
    label.hidden = !analysis;
    for (const [at, seat] of seats.entries()) {
      const side = sidesDown(options.flip)[at];
      const score = options.scores && scores.of(state)[side];
      seat.show(state, side, now);
      showText(points[at], score?.games && `${pointsText(score.points)}/${score.games}`);
    }
    lastMoves.textContent = state.record ? lastMovesText({ ...state.record, plies }) : "";

    gauge.root.hidden = !options.eval || withheld;
    gauge.showLatest(state.board, position.game, evaluation, options.flip);
    const likely = arrowsOf(advice && options.arrows && suggestionFor(advice, options.arrows));
    const arrows = analysis?.arrows.length ? analysis.arrows.map(drawnArrow) : likely;
    drawing.show({ fen, flipped: options.flip, marks: marksOf(plies.at(-1)), arrows });
  }

  return { show, seats };
}

/** The last few moves, but none from before a gap or a set position. */
function lastMovesText(record) {
  const afterGap = record.plies.findLastIndex((ply) => !ply.san) + 1;
  const first = Math.max(afterGap, record.plies.length - LAST_PLIES);
  return lineText(fenAfter(record, first), record.plies.slice(first));
}

/** The players' points in the event. They are fetched again with each game, result and snapshot. */
class ScoreSource {
  #asked = {};
  #feed;
  #token;
  #onAnswer;

  constructor(feed, token, onAnswer) {
    this.#feed = feed;
    this.#token = token;
    this.#onAnswer = onAnswer;
  }

  /** By side, and empty until the server has answered. */
  of({ board, record }) {
    if (!record) return {};
    const url = `/api/boards/${board}/games/${record.game}/scores`;
    const { event } = this.#feed;
    const last = this.#asked;
    if (url !== last.url || record.result !== last.result || event !== last.event) {
      this.#asked = { url, result: record.result, event, scores: url === last.url ? last.scores : {} };
      this.#fetch(this.#asked);
    }
    return this.#asked.scores;
  }

  async #fetch(asked) {
    try {
      asked.scores = await getJson(asked.url, this.#token);
      this.#onAnswer();
    } catch {
      asked.event = null; // The next redraw asks again.
    }
  }
}
