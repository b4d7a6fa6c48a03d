// The overlays. Each is built once in `root`, and returns its `show` and the seats whose clocks must run.
// One that follows more than a board also returns `hear`, which gets each of the feed's messages.

import { element, fill, showText, styled } from "../dom.js";
import { Gauge, evaluationText } from "../gauge.js";
import { suggestionFor } from "../ladder.js";
import { likelyMove } from "../likely.js";
import { logoImage, showLogo } from "../logo.js";
import { headline, turnOf } from "../record.js";
import { Seat, sidesDown } from "../seat.js";
import { ESTIMATED, dotted, openingText } from "../wording.js";
import { analysisLabel } from "./position.js";

export { board } from "./board.js";
export { camera } from "./camera.js";
export { standings } from "./standings.js";

const LISTED = 3;

export function logo(root, _options, { feed }) {
  const image = logoImage();
  root.append(image);
  return { show: () => showLogo(image, feed.event), seats: [] };
}

export function names(root, options) {
  const [seats, caption] = [[new Seat(), new Seat()], element("p", { className: "clip" })];
  root.append(seats[0].root, seats[1].root, caption);
  const show = ({ state, now }) => {
    const { sheet, opening, clocks } = state;
    seats.forEach((seat, at) => seat.show(state, sidesDown(!options.flip)[at], now));
    const estimated = clocks?.estimated && ESTIMATED;
    showText(
      caption,
      dotted(sheet?.round && `Round ${sheet.round}`, `Board ${state.board}`, openingText(opening), estimated),
    );
  };
  return { show, seats };
}

function evaluation(root, options) {
  const [gauge, number, label] = [new Gauge(), element("b"), analysisLabel()];
  root.append(gauge.root, number, label);
  let shown = null;
  const show = ({ state, position, withheld }) => {
    const [game, latest] = [`${state.board}/${state.record?.game}/${Boolean(position.analysis)}`, position.evaluation];
    root.hidden = withheld || !state.record;
    label.hidden = !position.analysis;
    gauge.showLatest(state.board, position.game, latest, options.flip);
    if (position.game?.status === "finished") showText(number, headline(state.record));
    else if (latest || game !== shown) showText(number, latest && evaluationText(latest));
    shown = game;
  };
  return { show, seats: [] };
}
export { evaluation as eval };

export function suggestions(root, options) {
  const [heading, columns, label] = [element("h2"), element("div", { className: "columns" }), analysisLabel()];
  styled(root, { "--columns": options.ratings.length }).append(heading, columns, label);
  const show = ({ state, position, advice, withheld, over, scale }) => {
    root.hidden = withheld || over || !state.record;
    if (root.hidden) return;
    label.hidden = !position.analysis;
    const { white } = turnOf(position.fen);
    const mover = state.sheet?.[white ? "white" : "black"];
    const ratings = options.ratings.filter(
      (rating) => rating !== "own" || (mover?.rating && scale === state.sheet.rating_scale),
    );
    const column = (rating) =>
      element(
        "section",
        {},
        element("h3", { className: "clip" }, rating === "own" ? `${mover.rating} · ${mover.name}` : rating),
        ...((advice && suggestionFor(advice, rating))?.moves.slice(0, LISTED).map(likelyMove) ?? []),
      );
    showText(
      heading,
      `What would ${white ? "White" : "Black"} play, by ${scale === "fide" ? "FIDE" : "online"} rating?`,
    );
    fill(columns, [advice, ratings, mover], () => ratings.map(column));
  };
  return { show, seats: [] };
}
