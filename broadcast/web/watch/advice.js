// What players of a rating would play, and the controls that choose the rating.

import { byId, element, fill, showText, styled } from "../dom.js";
import { icon } from "../icons.js";
import { RATINGS, arrowsOf, suggestionFor } from "../ladder.js";
import { likelyMove } from "../likely.js";
import { lineText, percent } from "../wording.js";
import { placeOf, seriesOf, showShares, storyOf } from "./shares.js";

const PRESETS = [1200, 1600, 2000];
const LISTED = 4;
/** The server has a likely line for each multiple of this rating. */
const LINE_STEP = 100;
const KEY_STEP = 50;
const KEY_SIGNS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

export class AdvicePanel {
  /** The scale that the viewer chose, or null for the event's. */
  scale = null;
  /** A number, or "own" for the players' own where they have one. */
  #rating = "own";
  /** The players' own, as last told: the slider rests there while the next advice is on its way. */
  #own = null;
  #arrows = true;
  /** The pointer is on the likely line, so the arrows are of that. */
  #tracing = false;
  #onChange;
  #onPlay;

  /** `onPlay` gets the UCI of a likely move that is clicked. */
  constructor(onChange, onPlay) {
    this.#onChange = onChange;
    this.#onPlay = onPlay;
    const slider = byId("rating");
    slider.oninput = () => this.#choose(slider.valueAsNumber);
    slider.onpointerup = () => slider.blur(); // The arrow keys go back to the moves.
    slider.onkeydown = (event) => {
      if (!KEY_SIGNS[event.key]) return;
      event.preventDefault();
      this.#choose(slider.valueAsNumber + KEY_SIGNS[event.key] * KEY_STEP);
    };
    byId("chart").onpointerdown = byId("chart").onpointermove = ({ buttons, clientX }) => {
      const { left, width } = byId("chart").getBoundingClientRect();
      if (buttons === 1) this.#choose(RATINGS.lowest + ((RATINGS.highest - RATINGS.lowest) * (clientX - left)) / width);
    };
    for (const button of byId("scales").children) {
      button.onclick = () => {
        this.scale = button.value;
        onChange();
      };
    }
    byId("line").onpointerenter = byId("line").onpointerleave = ({ type }) => {
      this.#tracing = type === "pointerenter";
      onChange();
    };
    byId("arrows").append(icon("arrow"));
    byId("arrows").onclick = () => {
      this.#arrows = !this.#arrows;
      onChange();
    };
  }

  /** The rating whose likely line to show, or null for the line that comes with the advice. */
  get lineRating() {
    return this.#rating === "own" ? null : LINE_STEP * Math.round(this.#rating / LINE_STEP);
  }

  /**
   * Shows the `note` if there is one, or else the advice and the likely `line`, each null while it is awaited.
   * Returns their arrows.
   */
  show(advice, line, scale, note) {
    showText(byId("advice-note"), note);
    for (const id of ["advice-body", "scales", "arrows"]) byId(id).hidden = Boolean(note);
    byId("advice").ariaBusy = String(!advice && !note);
    byId("arrows").ariaPressed = String(this.#arrows);
    for (const button of byId("scales").children) button.ariaPressed = String(button.value === scale);

    if (advice) this.#own = advice.own?.rating ?? null;
    const rating = this.#rating === "own" && !this.#own ? PRESETS[1] : this.#rating;
    const number = rating === "own" ? this.#own : rating;
    byId("rating").value = number;
    byId("rating-shown").value = number;
    styled(byId("advice-body"), { "--at": placeOf(number) });
    this.#showPresets(advice, rating);

    const suggestion = advice && suggestionFor(advice, rating);
    const series = advice ? seriesOf(advice.ladder) : [];
    showShares(byId("chart"), advice?.ladder ?? [], series);
    byId("story").textContent = byId("story").title = advice ? storyOf(advice.ladder) : "Thinking…";
    const colourOf = ({ uci }) => series.find((move) => move.uci === uci)?.colour ?? "var(--dim)";
    const row = (move) => {
      const node = Object.assign(likelyMove(move), { title: "Try this move", onclick: () => this.#onPlay(move.uci) });
      return styled(node, { "--series": colourOf(move) });
    };
    fill(byId("likely"), suggestion, () => suggestion?.moves.slice(0, LISTED).map(row) ?? []);
    showChances(suggestion?.chances ?? advice?.chances);
    byId("line").textContent = byId("line").title = advice && line ? lineText(advice.fen, line) : "…";
    if (this.#tracing && line) return line.map(({ uci }, ply) => ({ uci, kind: "line", probability: 0.7 / (ply + 1) }));
    return this.#arrows ? arrowsOf(suggestion) : [];
  }

  #choose(rating) {
    this.#rating = rating === "own" ? rating : Math.round(Math.max(RATINGS.lowest, Math.min(RATINGS.highest, rating)));
    this.#onChange();
  }

  #showPresets(advice, chosen) {
    const presets = [...PRESETS, ...(this.#own ? ["own"] : [])];
    const leaders = presets.map((rating) => advice && suggestionFor(advice, rating).moves[0]);
    const button = (rating, index) =>
      element(
        "button",
        {
          className: rating === "own" ? "own" : "rating",
          ariaPressed: String(rating === chosen),
          title: rating === "own" ? "At the players' own ratings" : "",
          onclick: () => this.#choose(rating),
        },
        element("span", { className: "elo" }, rating === "own" ? `Own ${this.#own}` : rating),
        element("b", { className: leaders[index]?.trap ? "trap" : "" }, leaders[index]?.san ?? "…"),
      );
    fill(byId("presets"), [leaders, chosen, this.#own], () => presets.map(button));
  }
}

function showChances(chances) {
  const part = ([outcome, words]) => {
    const share = chances[outcome];
    const node = element(
      "span",
      { className: outcome, title: `${words}: ${percent(share)}` },
      share >= 0.12 && percent(share),
    );
    return styled(node, { "flex-grow": share });
  };
  const outcomes = Object.entries({ white: "White wins", draw: "A draw", black: "Black wins" });
  fill(byId("chances"), chances, () => (chances ? outcomes.map(part) : []));
}
