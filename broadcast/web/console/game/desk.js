// One game under the arbiter's eye: which ply is looked at, and what is being entered.

import { marksOf } from "../../board.js";
import { fenAfter, isOver } from "../../record.js";
import { Resource } from "../resource.js";
import { canChange, healthOf } from "../state.js";
import { gamePath } from "./commands.js";
import { Entry } from "./entry.js";
import { doubtedPoints } from "./remedies.js";

export class Desk {
  flipped = false;
  /** The picture is as wide as a phone. */
  zoomed = false;
  /** How many plies are shown; null follows the game. */
  #cursor = null;
  #chosen = null;
  #typing = null;
  #hasLooked = false;
  #wasFollowing = false;

  constructor(board, game) {
    Object.assign(this, { board, game, view: new Resource(`${gamePath(board, game)}/view`) });
  }

  get record() {
    return this.view.value.record;
  }

  get sheet() {
    return this.view.value.sheet;
  }

  /** The board's health, if this is its present game. */
  get health() {
    return healthOf(this.board)?.game === this.game ? healthOf(this.board) : null;
  }

  get shown() {
    return Math.min(this.#cursor ?? Infinity, this.record.plies.length);
  }

  get ply() {
    return this.record.plies[this.shown - 1];
  }

  get isAtEnd() {
    return this.shown === this.record.plies.length;
  }

  get isFollowing() {
    return this.#cursor === null;
  }

  /** Whether moves come from a person, so that the board takes taps with no more ado. */
  get isTyped() {
    return canChange() && (this.health?.feed === "typed" || Boolean(this.health?.paused));
  }

  /** The entry that was asked for; or else, at the end of a typed game, the one that is always there. */
  get entry() {
    return this.#chosen ?? (this.isTyped && this.isAtEnd && !isOver(this.record) ? this.#typing : null);
  }

  get isEditing() {
    return this.#chosen !== null;
  }

  async load() {
    await this.view.load();
    if (!this.view.value) return;
    const isCalm = this.record.status !== "needs_attention" && !(this.isTyped && !isOver(this.record));
    if (!this.#hasLooked && !this.record.signed && isCalm) this.showNextDoubt(0);
    this.#hasLooked = true;
    this.catchUp();
  }

  catchUp() {
    if (this.isTyped) this.#typing ??= new Entry(this.board, this.record, "play", this.record.plies.length, () => {});
    for (const entry of [this.#typing, this.#chosen]) entry?.follow(this.record);
  }

  /** The last ply has a picture of its own. One step beyond it, or with no camera at it, the game is followed. */
  show(count) {
    if (this.#chosen) return;
    const lastHeld = this.record.plies.length - (this.record.plies.at(-1)?.picture && !this.isTyped ? 0 : 1);
    this.#cursor = count > lastHeld ? null : Math.max(0, count);
  }

  /** The first doubted ply after `count` plies, or else the first of all. */
  showNextDoubt(count = this.shown) {
    const doubted = doubtedPoints(this.record);
    if (doubted.length) this.#cursor = doubted.find((at) => at > count) ?? doubted[0];
  }

  /** `type` is a command that takes moves, and they follow the first `index` plies. */
  edit(type, index) {
    const finish = () => {
      if (type !== "play") this.cancel();
    };
    this.#wasFollowing = this.isFollowing || type === "play";
    this.#cursor = type === "play" ? null : this.shown;
    this.#chosen = new Entry(this.board, this.record, type, index, finish);
    this.zoomed = false;
  }

  cancel() {
    this.#chosen = null;
    this.show(this.#wasFollowing ? Infinity : this.shown);
  }

  /** What the board shows. */
  position() {
    const { entry, record, flipped } = this;
    const disputed = this.isAtEnd ? record.squares : [];
    const own = { fen: fenAfter(record, this.shown), marks: { ...marksOf(this.ply), disputed }, flipped };
    if (!entry) return own;
    const { fen, marks } = entry.position();
    const replaced = entry.type === "correct" && !entry.text && record.plies[entry.index]?.uci;
    return {
      fen,
      flipped,
      marks: { ...(fen === own.fen && own.marks), ...marks },
      arrows: replaced ? [{ uci: replaced, kind: "trap" }] : [],
    };
  }
}
