// The evaluation through a game: White's share rises from the bottom. Dragging along it steps through the moves.

import { fill, svgElement } from "../dom.js";

const HEIGHT = 100;
/** A short game does not stretch over the whole width. */
const LEAST_PLIES = 12;

export function showGraph(svg, evaluations, count, step) {
  const plies = evaluations.length - 1;
  const width = Math.max(plies, LEAST_PLIES);
  const points = evaluations.flatMap((evaluation, ply) =>
    evaluation ? [[ply, (HEIGHT * (1 - evaluation.score)).toFixed(1)]] : [],
  );
  svg.toggleAttribute("hidden", plies < 0);
  svg.setAttribute("viewBox", `0 0 ${width} ${HEIGHT}`);
  fill(svg, [points, count, width], () => {
    const [from, to] = [points[0]?.[0], points.at(-1)?.[0]];
    return [
      from < to && svgElement("path", { class: "black", d: `M${from} 0V${HEIGHT}H${to}V0z` }),
      from < to &&
        svgElement("polygon", { class: "white", points: [[from, HEIGHT], ...points, [to, HEIGHT]].join(" ") }),
      svgElement("path", { class: "level", d: `M0 ${HEIGHT / 2}H${width}` }),
      svgElement("path", { class: "cursor", d: `M${count} 0V${HEIGHT}` }),
    ];
  });
  svg.onpointerdown = svg.onpointermove = ({ buttons, clientX }) => {
    if (buttons !== 1) return;
    const box = svg.getBoundingClientRect();
    const ply = Math.max(0, Math.round((width * (clientX - box.left)) / box.width));
    step(ply < plies ? ply : null);
  };
}
