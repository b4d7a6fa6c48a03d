// Moves that are being tapped or typed. The server says which are legal.

import { Refusal } from "../../api.js";
import { PROMOTIONS, marksOf, pieceUrl, selectionMarks } from "../../board.js";
import { START_FEN, fenAfter, turnOf } from "../../record.js";
import { perform } from "../actions.js";
import { api, withQuery } from "../api.js";
import { closeSheet, openSheet } from "../sheets.js";
import { h, redraw } from "../view.js";
import { command, gamePath } from "./commands.js";

const DONE = { play: null, correct: "move corrected", insert: "moves inserted", fill: "gap filled", opening: "opening entered" };

const wordsOf = (text) =>
  text
    .replace(/\d+\s*(\.+|…)/g, " ")
    .split(/[\s,]+/)
    .filter(Boolean);
const bare = (move) => move.replace(/[x=+#!?]/g, "").replaceAll("0", "O");

/** A phone may have changed the case, which only tells a bishop from a pawn of the b-file. */
const moveNamed = (word, legal) =>
  legal.find(({ san, uci }) => bare(san) === bare(word) || uci === word) ??
  legal.find(({ san }) => bare(san).toLowerCase() === bare(word).toLowerCase());

export class Entry {
  /** What is in the field. A tapped move is written there. */
  text = "";
  /** The server refused because later moves no longer fit, and they may be dropped. */
  mayDrop = false;
  #line = [];
  #legal = [];
  #known = new Map();
  #reading = null;
  #from = null;
  #record;
  #sending = null;
  #onDone;

  /** `type` is the command: play, correct, insert, fill or opening. The moves follow the record's first `index` plies. */
  constructor(board, record, type, index, onDone) {
    Object.assign(this, { board, game: record.game, type });
    [this.#record, this.#onDone] = [record, onDone];
    this.#begin(index);
  }

  #begin(index = this.#record.plies.length) {
    [this.index, this.fen] = [index, this.type === "opening" ? START_FEN : fenAfter(this.#record, index)];
    [this.#known, this.#line, this.#legal, this.#from] = [new Map(), [], [], null];
    this.read();
  }

  /** The record no longer has the position from which these moves were begun. */
  get #isStale() {
    if (this.type === "opening") return this.#record.start_fen === START_FEN;
    const { length } = this.#record.plies;
    const isInPlace = this.type === "play" ? this.index === length : this.index < length;
    return !isInPlace || fenAfter(this.#record, this.index) !== this.fen;
  }

  /** Takes the game as it is now. */
  follow(record) {
    this.#record = record;
    if (this.type === "play" && !this.text && this.#isStale) this.#begin();
  }

  #legalAfter(line) {
    const [known, after] = [this.#known, line.map(({ uci }) => uci).join(" ")];
    const query = { ply: String(this.index), after, from_start: this.type === "opening" };
    const ask = () => api("GET", withQuery(`${gamePath(this.board, this.game)}/legal`, query));
    if (!known.has(after)) {
      const forget = (refusal) => known.delete(after) && Promise.reject(refusal);
      known.set(after, ask().catch(forget));
    }
    return known.get(after);
  }

  /** Follows the text as far as it is legal, for the board to show. The server has the last word on what it means. */
  read() {
    const follow = async () => {
      const line = [];
      let legal = await this.#legalAfter(line);
      for (const word of wordsOf(this.text)) {
        const move = moveNamed(word, legal);
        if (!move) break;
        line.push(move);
        legal = await this.#legalAfter(line);
      }
      return [line, legal];
    };
    const reading = follow()
      .catch(() => [[], null])
      .then(([line, legal]) => {
        if (reading !== this.#reading) return;
        [this.#line, this.#legal] = [line, legal];
        redraw();
      });
    [this.#reading, this.mayDrop] = [reading, false];
  }

  removeLast() {
    this.text = wordsOf(this.text).slice(0, -1).join(" ");
    this.read();
  }

  /** What the board shows. */
  position() {
    const last = this.#line.at(-1);
    const fen = last?.fen ?? this.fen;
    const marks = selectionMarks(fen, this.#from, this.#movesFrom(this.#from));
    return { fen, marks: { ...marksOf(last), ...marks } };
  }

  #movesFrom(square) {
    if (this.type === "correct" && this.#line.length) return [];
    return (this.#legal ?? []).filter(({ uci }) => uci.slice(0, 2) === square);
  }

  async tap(square) {
    await this.#sending;
    if (!this.#legal) this.read();
    await this.#reading;
    const moves = this.#movesFrom(this.#from).filter(({ uci }) => uci.slice(2, 4) === square);
    this.#from = !moves.length && square !== this.#from && this.#movesFrom(square).length ? square : null;
    if (moves.length > 1) this.#askPromotion(moves);
    else if (moves.length) this.#take(moves[0]);
    redraw();
  }

  #askPromotion(moves) {
    const { white } = turnOf(this.position().fen);
    const choice = ([letter, name]) => {
      const onclick = () => closeSheet(this.#take(moves.find(({ uci }) => uci[4] === letter)));
      return h(
        "button.tile",
        { onclick },
        h("img", { src: pieceUrl(white ? letter.toUpperCase() : letter), alt: name }),
      );
    };
    openSheet("Promote to", () => h("div.promotions", Object.entries(PROMOTIONS).map(choice)));
  }

  /** It takes the place of the first word that is no move, and whatever was typed after that stays. */
  #take(move) {
    const rest = wordsOf(this.text).slice(this.#line.length + 1);
    this.text = [...[...this.#line, move].map(({ san }) => san), ...rest].join(" ");
    this.read();
    if (!rest.length && ["play", "correct"].includes(this.type)) this.#sending = perform(() => this.send());
  }

  async send({ drop = false } = {}) {
    const { type, index, text } = this;
    const fields = {
      play: { moves: text },
      correct: { move: text.trim(), drop },
      insert: { moves: text, drop },
      fill: { moves: text },
      opening: { moves: text, index: undefined },
    };
    if (this.#isStale) {
      if (type === "play") this.#begin();
      throw new Refusal(409, "the game has changed since you began; check it again");
    }
    try {
      await command(this.board, this.game, DONE[type], { type, index, ...fields[type] });
    } catch (refusal) {
      await this.#reading;
      this.mayDrop = refusal.status === 409 && "drop" in fields[type] && this.#line.length === wordsOf(text).length;
      throw refusal;
    }
    // A quick typist is already on the next move.
    this.text = this.text.startsWith(text) ? this.text.slice(text.length).trimStart() : "";
    this.#onDone();
    if (type === "play") this.#begin();
  }
}
