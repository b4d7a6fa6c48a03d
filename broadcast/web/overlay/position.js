// The position that an overlay shows: the game as it stands, or the desk's analysis of it.

import { element } from "../dom.js";
import { fenAfter, hasStartOf, START_FEN } from "../record.js";

/**
 * `count` of the game's plies and the moves of `variation` lead to `fen`. `analysis` is null unless it is of this game.
 * `game` is the record, less its result during an analysis.
 */
export function positionOf({ board, record }, analysis) {
  if (analysis?.board !== board || !hasStartOf(record, analysis)) {
    const count = record?.plies.length ?? 0;
    return { analysis: null, game: record, count, variation: [], fen: record ? fenAfter(record, count) : START_FEN };
  }
  const game = { ...record, status: "playing", result: "*" };
  const fen = analysis.moves.at(-1)?.fen ?? analysis.start_fen;
  return { analysis, game, count: analysis.ply, variation: analysis.moves, fen };
}

export const analysisLabel = () => element("span", { className: "analysis-label", hidden: true }, "Analysis");
