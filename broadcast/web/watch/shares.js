// How each move's share changes with rating: a line a move, above the slider.

import { element, fill, styled, svgElement } from "../dom.js";
import { RATINGS, favourites } from "../ladder.js";

const SERIES = { most: 4, leastShare: 0.02 };
/** Labels nearer than this, as parts of the chart's width and height, would overlap. */
const LABEL_ROOM = { x: 0.17, y: 0.19 };

const shareOf = (rung, uci) => rung.moves.find((move) => move.uci === uci)?.probability ?? 0;

/** A rating's place along the chart and the slider, from 0 to 1. */
export const placeOf = (rating) =>
  Math.max(0, Math.min(1, (rating - RATINGS.lowest) / (RATINGS.highest - RATINGS.lowest)));

/** The moves that get a line, each with its colour: those whose share is highest at some rating. */
export function seriesOf(ladder) {
  const byShare = ladder.flatMap((rung) => rung.moves).sort((a, b) => a.probability - b.probability);
  const peaks = [...new Map(byShare.map((move) => [move.uci, move])).values()].sort(
    (a, b) => b.probability - a.probability,
  );
  return peaks
    .filter(({ probability }) => probability >= SERIES.leastShare)
    .slice(0, SERIES.most)
    .map((move, index) => ({ ...move, colour: `var(--series-${index + 1})` }));
}

/** `Bxd1 leads, then dxe5 from 1500`. */
export function storyOf(ladder) {
  const stretches = favourites(ladder);
  if (stretches.length === 1) return `${stretches[0].san} is the favourite at every rating`;
  const [first, ...later] = stretches;
  return `${first.san} leads, then ${later.map(({ san, from }) => `${san} from ${from}`).join(", ")}`;
}

export function showShares(chart, ladder, series) {
  fill(chart, ladder, () => {
    const top = Math.min(1, 1.25 * series[0]?.probability);
    const placed = [];
    const lines = series.map(({ uci, san, colour }) => {
      const points = ladder.map((rung) => ({ x: placeOf(rung.rating), y: 1 - shareOf(rung, uci) / top }));
      const isFree = (spot) =>
        placed.every(({ x, y }) => Math.abs(x - spot.x) > LABEL_ROOM.x || Math.abs(y - spot.y) > LABEL_ROOM.y);
      const spot = [...points].sort((a, b) => a.y - b.y).find(isFree);
      if (spot) placed.push({ ...spot, san, colour });
      return styled(svgElement("polyline", { points: points.map(({ x, y }) => `${100 * x},${100 * y}`).join(" ") }), {
        "--series": colour,
      });
    });
    const label = ({ x, y, san, colour }) => styled(element("b", {}, san), { "--x": x, "--y": y, "--series": colour });
    const frame = { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" };
    return [svgElement("svg", frame, ...lines.reverse()), ...placed.map(label)];
  });
}
