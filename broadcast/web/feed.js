// The server's state, kept current over the websocket for as long as the page is open.

import { apply } from "./record.js";

const VERSION = 1;
const RETRY_MS = { first: 500, longest: 5000 };

export class Feed {
  connected = false;
  banner = null;
  storing = true;
  /** By number; null until the first snapshot. */
  boards = null;
  #socket = null;
  #delay = RETRY_MS.first;
  #retry = null;
  #onChange;

  /** `onChange` gets each message once it has been applied, and null when the connection is lost. */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#connect();
    // A phone that slept or changed network may hold a socket that is dead but never closes.
    addEventListener("online", () => this.#connect());
    document.addEventListener("visibilitychange", () => document.hidden || this.#connect());
  }

  #connect() {
    clearTimeout(this.#retry);
    if (this.#socket) Object.assign(this.#socket, { onclose: null, onmessage: null }).close();
    this.#socket = new WebSocket(new URL("ws", location.href).href.replace(/^http/, "ws"));
    this.#socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    this.#socket.onclose = () => {
      this.connected = false;
      this.#onChange(null);
      // Spread out, so that an audience does not return all at once.
      this.#retry = setTimeout(() => this.#connect(), this.#delay * (0.5 + Math.random()));
      this.#delay = Math.min(2 * this.#delay, RETRY_MS.longest);
    };
  }

  #receive(message) {
    if (message.v !== VERSION) return location.reload();
    const board = this.boards?.get(message.board);
    if (message.type === "snapshot") {
      this.boards = new Map(message.boards.map((state) => [state.board, state]));
      Object.assign(this, { connected: true, banner: message.banner, storing: message.storing });
      this.#delay = RETRY_MS.first;
    } else if (message.type === "storage") {
      this.storing = message.storing;
    } else if (message.type === "camera") {
      board.camera = message.camera;
    } else if (message.type === "suggestions") {
      board.suggestions = message.suggestions;
    } else if ("seq" in message) {
      if (message.seq !== board.seq + 1) return this.#connect();
      board.seq = message.seq;
      if (message.game >= (board.record?.game ?? 0)) {
        board.record = apply(board.record, message);
        if (message.fen && message.fen !== board.fen) Object.assign(board, { fen: message.fen, suggestions: [] });
      }
    }
    this.#onChange(message);
  }
}
