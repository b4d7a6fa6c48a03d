// The board page: which game and position the viewer is looking at, and drawing them.

import { Adviser, positionUrl } from "../adviser.js";
import { getJson } from "../api.js";
import { Board, drawnArrow, marksOf } from "../board.js";
import { byId, sentence, showText } from "../dom.js";
import { Gauge, isWithheld, whyWithheld } from "../gauge.js";
import { icon } from "../icons.js";
import { currentView } from "../lineup.js";
import { START_FEN, fenAfter, hasStartOf, isOver } from "../record.js";
import { Seat, sidesDown } from "../seat.js";
import { AdvicePanel } from "./advice.js";
import { BoardInput } from "./board-input.js";
import { CameraPanel } from "./camera.js";
import { Evaluations } from "./evaluations.js";
import { showGraph } from "./graph.js";
import { Sheet } from "./sheet.js";
import { MAX_VARIATION_PLIES, Variation } from "./variation.js";

const KEYS = { ArrowLeft: "back", ArrowRight: "next", Home: "first", End: "last", f: "flip", a: "arrows" };

/** Whether a key is for the page, and not for the browser, a field or a dialog. */
export function isShortcut(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.closest("dialog")) return false;
  return event.key === "Escape" || !event.target.matches("input, select");
}

export class GamePage {
  /** The numbers in the address. With no `game`, the board's latest is followed. */
  #place = { board: null, game: null };
  /** `{ view }` or `{ refusal }` for a game that the feed does not carry. */
  #archived = {};
  #asked = 0;
  /** How many plies to show, or null to follow the game. */
  #count = null;
  /** The moves that are being tried after those plies, or null. */
  #variation = null;
  #flipped = false;

  #board = new Board(byId("board"));
  #gauge = new Gauge(byId("gauge"));
  #seats = [new Seat(byId("top-seat")), new Seat(byId("bottom-seat"))];
  #advice = new AdvicePanel(
    () => this.#draw(),
    (uci) => this.#input.play(uci),
  );
  #feed;
  #token;
  #adviser;
  #lineAdviser;
  #evaluations;
  #sheet;
  #camera;
  #input;
  #onAnalysis;

  /**
   * `analysisToken` is for advice and legal moves alone. At each redraw, `onAnalysis` gets what the board shows, in the form that
   * `/api/desk/analysis` takes, or null if that is simply the game as it stands.
   */
  constructor(feed, token, go, { analysisToken = token, onAnalysis = () => {} } = {}) {
    [this.#feed, this.#token, this.#onAnalysis] = [feed, token, onAnalysis];
    this.#adviser = new Adviser(analysisToken, () => this.#draw());
    this.#lineAdviser = new Adviser(analysisToken, () => this.#draw());
    this.#evaluations = new Evaluations(token, () => this.#draw());
    this.#sheet = new Sheet(
      token,
      go,
      (count) => this.step(count),
      (shown) => this.#stepVariation(shown),
    );
    this.#input = new BoardInput(byId("board"), this.#board, analysisToken, {
      onMove: (move) => this.#play(move),
      onChange: () => this.#draw(),
    });
    byId("leave-variation").onclick = () => this.step(null);
    this.#camera = new CameraPanel(token);
    for (const id of ["flip", "first", "back", "next", "last"]) byId(id).append(icon(id));
    byId("flip").onclick = () => {
      this.#flipped = !this.#flipped;
      this.#draw();
    };
    addEventListener("keydown", (event) => {
      if (!isShortcut(event) || byId("game").hidden) return;
      if (event.key === "Escape") this.step(null);
      if (!KEYS[event.key]) return;
      event.preventDefault();
      byId(KEYS[event.key]).click();
    });
  }

  open(board, game) {
    if (board === this.#place.board && game === this.#place.game) return;
    [this.#place, this.#archived, this.#count, this.#variation] = [{ board, game }, {}, null, null];
    this.#load();
    this.#draw();
  }

  /** Takes each message of the feed. */
  hear(message) {
    const { board, game } = this.#place;
    if (message?.board && message.board !== board) return;
    if (message?.type === "snapshot") this.#askers().forEach((asker) => asker.forget());
    if (message?.type === "game" && !game) [this.#count, this.#variation] = [null, null];
    if (["snapshot", "game", "state"].includes(message?.type) || message?.game === game) this.#load();
    this.#draw();
  }

  tick(now) {
    for (const seat of this.#seats) seat.tick(now);
  }

  /** Leaves any variation, and shows so many plies. With null, or all of them, the page follows the game. */
  step(count) {
    const length = this.#game()?.record?.plies.length ?? 0;
    this.#count = count !== null && count < length ? count : null;
    this.#variation = null;
    this.#input.clear();
    this.#draw();
  }

  /** Has every drag on the board draw an arrow, or not. */
  setDrawing(isDrawing) {
    this.#input.isDrawing = isDrawing;
    byId("board").classList.toggle("drawing", isDrawing);
  }

  #askers() {
    return [this.#adviser, this.#lineAdviser, this.#evaluations];
  }

  #game() {
    return this.#live() ?? this.#archived.view;
  }

  /** The BoardState, if the feed carries the game that is asked for. */
  #live() {
    const state = this.#feed.boards?.get(this.#place.board);
    if (!this.#place.game) return currentView(state);
    return this.#place.game === state?.record?.game ? state : undefined;
  }

  async #load() {
    const [{ board, game }, turn] = [this.#place, ++this.#asked];
    if (!game || this.#live()) return;
    const answer = await getJson(`/api/boards/${board}/games/${game}/view`, this.#token).then(
      (view) => ({ view: { ...view, since: null } }), // Its clocks stand.
      (refusal) => ({ refusal }),
    );
    if (turn !== this.#asked || (this.#archived.view && answer.refusal?.status === 0)) return;
    this.#archived = answer;
    this.#draw();
  }

  #stepVariation(shown) {
    this.#variation.shown = shown;
    this.#draw();
  }

  #play(move) {
    const { record } = this.#game();
    const count = Math.min(this.#count ?? Infinity, record.plies.length);
    if (!this.#variation?.shown && record.plies[count]?.fen === move.fen) return this.step(count + 1);
    if (this.#variation?.shown === MAX_VARIATION_PLIES) {
      this.#input.problem = `A variation has at most ${MAX_VARIATION_PLIES} half-moves.`;
      return;
    }
    this.#count = count;
    this.#variation ??= new Variation(record, count);
    this.#variation.play(move);
    this.#draw();
  }

  #draw() {
    const live = this.#live();
    const game = this.#game();
    const { board, game: number } = this.#place;
    const why = board && !game && (number ? this.#archived.refusal?.message : `there is no board ${board}`);
    byId("missing").hidden = !why;
    showText(byId("why-missing"), why && `${sentence(why)}.`);
    byId("game").hidden = !game;
    if (!game) {
      [...this.#askers(), this.#camera].forEach((part) => part.rest());
      return this.#onAnalysis(null);
    }

    const { record } = game;
    if (this.#variation && !hasStartOf(record, this.#variation)) [this.#count, this.#variation] = [null, null];
    const variation = this.#variation;
    const played = variation?.played ?? [];
    const length = record?.plies.length ?? 0;
    const count = Math.min(this.#count ?? length, length);
    const fen = played.at(-1)?.fen ?? (record ? fenAfter(record, count) : START_FEN);
    const following = this.#count === null;
    const state = this.#feed.boards.get(board);
    const [latest, isOutdated] = [state?.record?.game, state?.lineup.is_outdated];
    this.#sheet.show(game, count, { following, latest, isOutdated, variation, event: live && this.#feed.event });
    this.#camera.show(game, count, following && live, this.#feed);
    sidesDown(this.#flipped).forEach((side, at) => this.#seats[at].show(game, side, this.#feed.now(), count));
    this.#input.setPosition(fen, record && positionUrl(game, "legal", count, played));
    showText(byId("input-problem"), this.#input.problem);
    const likely = this.#drawAdvice(game, count, played, fen, Boolean(live));
    const drawn = this.#input.visibleArrows.map(drawnArrow);
    byId("board").classList.toggle("waiting", !record);
    byId("game").classList.toggle("analysing", Boolean(variation));
    const disputed = record && count === length && !played.length ? record.squares : [];
    const marks = { ...marksOf(played.at(-1) ?? record?.plies[count - 1]), disputed, ...this.#input.marks };
    this.#board.show({ fen, flipped: this.#flipped, marks, arrows: drawn.length ? drawn : likely });

    const { arrows } = this.#input;
    const isAnalysis = record && (!following || arrows.length > 0);
    const moves = played.map(({ uci }) => uci);
    this.#onAnalysis(isAnalysis ? { board, game: record.game, ply: count, moves, arrows } : null);
  }

  /** For the position `fen`, after `count` plies and the moves `played` in a variation. Returns its arrows. */
  #drawAdvice(game, count, played, fen, live) {
    const { record, board } = game;
    const { event } = this.#feed;
    const scale = this.#advice.scale ?? game.advice?.scale ?? game.sheet?.rating_scale ?? event.rating_scale;
    const withheld = isWithheld(event, game);
    const isLatest = live && record && !isOver(record) && count === record.plies.length && !played.length;
    const pushed = isLatest && !withheld && scale === event.rating_scale;
    const { advice, refusal } = record && !withheld ? this.#adviser.about(game, count, scale, pushed, played) : {};
    const { lineRating } = this.#advice;
    const isLineAsked = advice && lineRating !== null;
    const line = isLineAsked ? this.#lineAdviser.likelyLine(game, count, scale, lineRating, played) : advice?.line;
    if (!isLineAsked) this.#lineAdviser.rest();
    byId("game").classList.toggle("withheld", withheld);
    const evaluated = Boolean(record) && !withheld;

    if (!record || withheld) this.#adviser.rest();
    if (!evaluated) this.#evaluations.rest();
    const evaluations = evaluated ? this.#evaluations.of(game, advice) : [];
    for (const id of ["gauge", "engine"]) byId(id).hidden = !evaluated;
    const evaluation = played.length ? advice?.evaluation : evaluations[count];
    this.#gauge.show(evaluation, `${board}/${record?.game}`, this.#flipped);
    this.#sheet.showEvaluation(evaluation, fen);
    showGraph(byId("graph"), evaluations, count, (chosen) => this.step(chosen));

    const note =
      (withheld && whyWithheld(event)) ||
      (!record && "Once a game begins, this shows what players of each rating would play.") ||
      (refusal && `${sentence(refusal.message)}.`) ||
      (advice &&
        !advice.ladder.length &&
        "No move can be played here. Step back to see what players would have chosen.");
    return this.#advice.show(note ? null : advice, line, scale, note);
  }
}
