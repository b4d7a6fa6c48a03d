// A transparent overlay for a stream. Its address says what it shows, and of which board.

import { Adviser } from "../adviser.js";
import { tokenInAddress } from "../api.js";
import { byId, sentence, showText } from "../dom.js";
import { Feed } from "../feed.js";
import { isWithheld } from "../gauge.js";
import { NEEDS_HTTPS, maySendToken } from "../https.js";
import { currentView } from "../lineup.js";
import { isOver } from "../record.js";
import { keepTime } from "../seat.js";
import * as kinds from "./kinds.js";
import { followOnAir } from "./on-air.js";
import { readOptions } from "./options.js";
import { positionOf } from "./position.js";

function start(kind, options) {
  // The token stays in the address: OBS shows none, and loads it afresh at each start.
  const token = tokenInAddress();
  if (token && !maySendToken) {
    const remedy = "Begin the address with https://, or on the server's own computer use 127.0.0.1.";
    throw new Error(`${sentence(NEEDS_HTTPS)}. ${remedy}`);
  }
  const root = Object.assign(byId("overlay"), { className: `of-${kind}` });
  const adviser = new Adviser(token, draw);
  const feed = new Feed(hear, { token, advice: "analysis" in options });
  const overlay = kinds[kind](root, options, { feed, token, redraw: draw });
  const isAuto = options.board === "auto";
  let { board } = options;
  let [next, analysis] = [null, null];
  // A cut must find its board at hand, so `auto` follows them all.
  feed.follow(board ? "lean" : "wall", isAuto ? null : board);

  function hear(message) {
    showText(byId("problem"), feed.refused && "The token in this overlay's address is wrong or was revoked.");
    if (message?.type === "snapshot") adviser.forget();
    overlay.hear?.(message);
    if (!message?.board || message.board === board) draw();
  }

  function draw() {
    const state = !feed.refused && currentView(feed.boards?.get(board));
    const needsNoBoard = !options.board && feed.event && !feed.refused;
    root.hidden = !state && !needsNoBoard;
    if (needsNoBoard) overlay.show();
    if (!state) return;
    root.dataset.board = board;
    const withheld = isWithheld(feed.event, state);
    const position = positionOf(state, withheld ? null : analysis);
    root.classList.toggle("analysing", Boolean(position.analysis));
    const over = Boolean(position.game) && isOver(position.game);
    const scale = options.scale ?? feed.event.rating_scale;
    const wanted = (options.arrows || options.ratings || position.analysis) && state.record && !withheld && !over;
    const pushed = scale === feed.event.rating_scale && position.fen === state.fen && !isOver(state.record);
    const { advice } = wanted ? adviser.about(state, position.count, scale, pushed, position.variation) : {};
    if (!wanted) adviser.rest();
    position.evaluation = (position.analysis ? advice : state.advice)?.evaluation;
    overlay.show({ state, position, next, advice, withheld, over, scale, now: feed.now() });
  }

  keepTime(feed, (now) => overlay.seats.forEach((seat) => seat.tick(now)));
  if (!isAuto && !options.analysis) return;
  followOnAir(feed, token, (onAir) => {
    if (isAuto) ({ board, next } = onAir);
    analysis = options.analysis ? onAir.analysis : null;
    adviser.forget(); // The public is refused a variation's advice once the desk has left it, but the desk may return.
    draw();
  });
}

try {
  const kind = location.pathname.split("/")[2];
  start(kind, readOptions(kind, new URLSearchParams(location.search)));
} catch ({ message }) {
  showText(byId("problem"), message);
}
