// The server's state, kept current over the websocket for as long as it is followed.

import { apply } from "./record.js";

const VERSION = 1;
const RETRY_MS = { first: 500, longest: 5000 };
/** The server tells the time every 15 seconds, so a link that is silent for this long is dead. */
const SILENCE_MS = 40000;
const POLICY_VIOLATION = 1008;
const STANDING = ["fen", "san", "opening", "since"];

export class Feed {
  connected = false;
  /** The token is wrong or was revoked. Nothing more will come. */
  refused = false;
  banner = null;
  storing = true;
  /** An EventView; null until the first snapshot. */
  event = null;
  /** A Map from number to BoardState, or on the wall to TileState; null until the first snapshot. */
  boards = null;
  /** Every board's number, whichever are followed. */
  listed = [];
  /** Whether `boards` is what was last asked for. Until then it is what was followed before. */
  arrived = false;
  #socket = null;
  #delay = RETRY_MS.first;
  #timer = null;
  #skew = 0;
  #onChange;
  #url = null;
  #advice;
  #token;

  /**
   * `onChange` gets each message once it has been applied, and null when the connection is lost.
   * With a `token` the feed is of the present; with `advice: false` it never carries advice or evaluations.
   */
  constructor(onChange, { token = null, advice = true } = {}) {
    [this.#onChange, this.#token, this.#advice] = [onChange, token, advice];
    // A phone that slept or changed network may hold a socket that is dead but never closes.
    addEventListener("online", () => this.#connect());
    document.addEventListener("visibilitychange", () => document.hidden || this.#connect());
  }

  /** `form` is "lean" or "wall". Without a `board`, all are followed. */
  follow(form, board = null) {
    const query = new URLSearchParams({ form, ...(board && { board }), ...(!this.#advice && { advice: false }) });
    const url = `${location.origin.replace(/^http/, "ws")}/ws${this.#token ? "/staff" : ""}?${query}`;
    if (url !== this.#url) {
      [this.#url, this.arrived] = [url, false];
      this.#connect();
    }
    return this;
  }

  /** Until it is told to follow again. */
  rest() {
    this.#drop();
    [this.#url, this.connected, this.arrived] = [null, false, false];
  }

  /** The server's Unix time, whatever this device's clock says. */
  now() {
    return Date.now() / 1000 + this.#skew;
  }

  #drop() {
    clearTimeout(this.#timer);
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onclose: null, onmessage: null }).close();
  }

  #connect() {
    if (this.refused || !this.#url) return;
    this.#drop();
    this.#socket = Object.assign(new WebSocket(this.#url), {
      onopen: () => this.#token && this.#socket.send(JSON.stringify({ token: this.#token })),
      onmessage: ({ data }) => this.#receive(JSON.parse(data)),
      onclose: ({ code }) => this.#lose(Boolean(this.#token) && code === POLICY_VIOLATION),
    });
    this.#expectMore();
  }

  #expectMore() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#lose(false), SILENCE_MS);
  }

  #lose(refused) {
    this.#drop();
    [this.connected, this.refused] = [false, refused];
    // Spread out, so that an audience does not return all at once.
    this.#timer = setTimeout(() => this.#connect(), this.#delay * (0.5 + Math.random()));
    this.#delay = Math.min(2 * this.#delay, RETRY_MS.longest);
    this.#onChange(null);
  }

  #receive(message) {
    if (message.v !== VERSION) return location.reload();
    this.#expectMore();
    const board = this.boards?.get(message.board);
    if (message.type === "snapshot") {
      const { banner, storing, event, listed } = message;
      this.boards = new Map(message.boards.map((state) => [state.board, state]));
      Object.assign(this, { connected: true, arrived: true, banner, storing, event, listed });
      this.#delay = RETRY_MS.first;
    } else if (message.type === "time") {
      this.#skew = message.now - Date.now() / 1000;
    } else if (message.type === "storage") {
      this.storing = message.storing;
    } else if ("seq" in message) {
      if (!board || message.seq !== board.seq + 1) return this.#lose(false);
      board.seq = message.seq;
      (message.type === "tile" ? replaceTile : fold)(board, message);
    } else if (board && message.type === "camera") {
      board.camera = message.camera;
    } else if (board && message.type === "evaluation") {
      board.evaluation = message.evaluation;
    } else if (board && message.type === "advice") {
      if (message.advice.fen === board.fen) board.advice = message.advice;
    }
    this.#onChange(message);
  }
}

function replaceTile(board, { tile, sheet }) {
  if (sheet || tile.fen !== board.tile?.fen) board.evaluation = null;
  Object.assign(board, { tile }, sheet && { sheet });
}

function fold(board, message) {
  const shown = board.record?.game ?? 0;
  if (message.type === "game" ? message.game < shown : message.game !== shown) return;
  board.record = apply(board.record, message);
  if (!message.fen) return;
  if (message.fen !== board.fen) board.advice = null;
  for (const name of STANDING) board[name] = message[name];
  const { sheet, clocks } = message;
  board.sheet = sheet ?? board.sheet;
  board.clocks = clocks && { ...clocks, left: [...(board.clocks?.left ?? []).slice(0, clocks.index), ...clocks.left] };
}
