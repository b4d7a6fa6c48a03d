// The four overlays. Each is built once in `root`, and returns its `show` and the seats whose clocks must run.

import { Board, marksOf } from "../board.js";
import { element, fill, showText, styled } from "../dom.js";
import { Gauge, evaluationText } from "../gauge.js";
import { arrowsOf, suggestionFor } from "../ladder.js";
import { likelyMove } from "../likely.js";
import { START_FEN, headline, turnOf } from "../record.js";
import { Seat, sidesDown } from "../seat.js";
import { ESTIMATED, dotted, openingText } from "../wording.js";

const LISTED = 3;

export function board(root, options) {
  const [diagram, gauge] = [element("div"), new Gauge()];
  const seats = options.names ? [new Seat(), new Seat()] : [];
  const drawing = new Board(diagram);
  root.classList.toggle("named", options.names);
  root.append(
    seats[0]?.root ?? "",
    element("div", { className: "diagram" }, diagram, gauge.root),
    seats[1]?.root ?? "",
  );
  const show = ({ state, advice, withheld, now }) => {
    seats.forEach((seat, at) => seat.show(state, sidesDown(options.flip)[at], now));
    gauge.root.hidden = !options.eval || withheld;
    gauge.showLatest(state.board, state.record, state.advice?.evaluation, options.flip);
    const arrows = arrowsOf(advice && options.arrows && suggestionFor(advice, options.arrows));
    drawing.show({
      fen: state.fen ?? START_FEN,
      flipped: options.flip,
      marks: marksOf(state.record?.plies.at(-1)),
      arrows,
    });
  };
  return { show, seats };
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
  const [gauge, number] = [new Gauge(), element("b")];
  root.append(gauge.root, number);
  let shown = null;
  const show = ({ state, withheld }) => {
    const [game, latest] = [`${state.board}/${state.record?.game}`, state.advice?.evaluation];
    root.hidden = withheld || !state.record;
    gauge.showLatest(state.board, state.record, state.advice?.evaluation, options.flip);
    if (state.record?.status === "finished") showText(number, headline(state.record));
    else if (latest || game !== shown) showText(number, latest && evaluationText(latest));
    shown = game;
  };
  return { show, seats: [] };
}
export { evaluation as eval };

export function suggestions(root, options) {
  const [heading, columns] = [element("h2"), element("div", { className: "columns" })];
  styled(root, { "--columns": options.ratings.length }).append(heading, columns);
  const show = ({ state, advice, withheld, over, scale }) => {
    root.hidden = withheld || over || !state.record;
    if (root.hidden) return;
    const { white } = turnOf(state.fen);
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
