// The scoresheet: whose game it is, how it stands, its moves, and the buttons that step through them.

import { getJson } from "../api.js";
import { byId, element, fill, sentence, showText } from "../dom.js";
import { evaluationText } from "../gauge.js";
import { nextPairingText } from "../lineup.js";
import { noteOn, showMoves } from "../moves.js";
import { headline, labelOf, resultText } from "../record.js";
import { linkFile } from "../shell.js";
import { ESTIMATED, boardText, delayText, dotted, gameDateText, lineText, openingText } from "../wording.js";
import { showVariation } from "./variation.js";

export class Sheet {
  #listed = { key: null, games: [] };
  #token;
  #go;
  #step;
  #stepVariation;

  /** `go` opens a path; `step` shows so many plies, or with null follows the game; `stepVariation` so many of its moves. */
  constructor(token, go, step, stepVariation) {
    [this.#token, this.#go, this.#step, this.#stepVariation] = [token, go, step, stepVariation];
  }

  /** `latest` is the number of the board's latest game; `event` is given for a game that is live. */
  show(game, count, { following, latest, isOutdated, event, variation }) {
    this.#showHeading(game, event);
    showText(byId("next-pairing"), nextPairingText(game));
    this.#showGames(game, latest, isOutdated);
    showStatus(game, count, variation);
    const { record } = game;
    showMoves(byId("moves"), record, count, this.#step);
    showVariation(variation, this.#stepVariation);
    showText(byId("ply-note"), count && noteOn(record, count - 1));
    const back = () => (variation?.shown ? this.#stepVariation(variation.shown - 1) : this.#step(Math.max(0, count - 1)));
    const next = () => (variation ? this.#stepVariation(variation.shown + 1) : this.#step(count + 1));
    for (const [id, onclick, disabled] of [
      ["first", () => this.#step(0), count === 0 && !variation],
      ["back", back, count === 0 && !variation],
      ["next", next, variation ? variation.shown === variation.moves.length : following],
      ["last", () => this.#step(null), following],
    ]) {
      Object.assign(byId(id), { disabled, onclick });
    }
    byId("last").classList.toggle("behind", Boolean(event) && !following && record?.status !== "finished");
  }

  showEvaluation(evaluation, fen) {
    byId("evaluation").textContent = evaluation ? evaluationText(evaluation) : "…";
    byId("best-line").textContent = evaluation ? lineText(fen, evaluation.line) : "";
    byId("engine").title = evaluation
      ? dotted(`With best play (${evaluation.source})`, byId("best-line").textContent)
      : "";
  }

  #showHeading({ board, record, sheet, started, clocks }, event) {
    showText(byId("title"), dotted(sheet?.round && `Round ${sheet.round}`, boardText(board)));
    const estimated = clocks?.estimated && ESTIMATED;
    showText(
      byId("occasion"),
      dotted(sheet?.event ?? event?.name, gameDateText({ sheet, started }), event && delayText(event), estimated),
    );
    byId("review").hidden = record?.status !== "finished" || !record.plies.length;
    byId("review").href = `/board/${board}/game/${record?.game}/review`;
    byId("download").hidden = !record;
    const name = `board${board}-game${record?.game}.pgn`;
    linkFile(byId("download"), `/api/boards/${board}/games/${record?.game}.pgn`, name, this.#token);
    const players = sheet?.white && sheet.black && `${sheet.white.name} – ${sheet.black.name}`;
    const move = record?.plies.length && labelOf(record, record.plies.length - 1);
    document.title = dotted(move, players || boardText(board), "Boardcast");
  }

  /** If the latest game `isOutdated`, the board's own address shows the game to come. */
  #showGames(game, latest, isOutdated) {
    const { board, record } = game;
    const key = `${board}/${latest}/${isOutdated}`;
    if (key !== this.#listed.key) {
      const listed = (this.#listed = { key, games: [] });
      const show = (games) => {
        listed.games = games;
        if (listed === this.#listed) this.#showGames(listed.shown, latest, isOutdated);
      };
      if (latest > 1) getJson(`/api/boards/${board}/games`, this.#token).then(show, () => (listed.key = null));
    }
    this.#listed.shown = game;
    const results = new Map(this.#listed.games.map(({ game, result }) => [game, result]));
    const numbers = [...new Set([latest, record?.game, ...results.keys()])].filter(Boolean).sort((a, b) => b - a);
    const remark = (number) =>
      number === latest ? "latest" : results.get(number)?.includes("-") && resultText(results.get(number));
    const option = (value) => element("option", { value }, dotted(`Game ${value}`, remark(value)));
    const select = byId("games");
    const toCome = () => isOutdated && element("option", { value: "" }, "Next game");
    fill(select, [numbers, latest, isOutdated, [...results]], () => [toCome(), ...numbers.map(option)]);
    select.hidden = select.options.length < 2;
    if (select.value !== String(record?.game ?? "")) select.value = record?.game ?? "";
    select.onchange = () => {
      select.blur(); // The arrow keys are for the moves.
      const isFollowed = select.value === (isOutdated ? "" : String(latest));
      this.#go(`/board/${board}${isFollowed ? "" : `/game/${select.value}`}`);
    };
  }
}

function headlineAt(record, count, variation) {
  if (variation?.shown && record.status === "playing") return "In a variation";
  if (record?.status !== "playing" || count === record.plies.length) return headline(record);
  return count ? `After ${labelOf(record, count - 1)}` : "The start";
}

function showStatus({ record, camera, opening }, count, variation) {
  const lost = camera?.state === "lost" && record?.status !== "finished";
  const [heading, reason, name] = [headlineAt(record, count, variation), sentence(record?.reason), openingText(opening)];
  byId("status").className = record?.status ?? "";
  fill(byId("status"), [heading, reason, lost, name, record?.signed], () => [
    element("b", {}, heading),
    lost && element("span", { className: "pill bad" }, "Camera lost"),
    reason && element("span", {}, reason),
    record?.signed && element("span", { className: "badge good" }, "Checked by the arbiter"),
    name && element("span", { id: "opening", className: "clip", title: name }, name),
  ]);
}
