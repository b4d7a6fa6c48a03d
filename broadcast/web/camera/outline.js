// Drawing a board's place over a picture. An outline is four corners, as shares of the picture's width and height.

import { svgElement } from "../dom.js";

export const tablesOf = (sights) => `Table${sights.length > 1 ? "s" : ""} ${sights.map(({ board }) => board).join(", ")}`;

export function outlined(outline, [width, height], { tone = "", label, grid = false } = {}) {
  const corners = outline.map(([x, y]) => [x * width, y * height]);
  const onBoard = perspective(corners);
  const [x, y] = onBoard(0.5, 0.5);
  const steps = [1, 2, 3, 4, 5, 6, 7].map((line) => line / 8);
  const lines = steps.map((at) => `M${onBoard(at, 0)}L${onBoard(at, 1)}M${onBoard(0, at)}L${onBoard(1, at)}`).join("");
  const drawable = Number.isFinite(x + y); // Not while three corners are dragged into line.
  return svgElement(
    "g",
    { class: tone },
    svgElement("polygon", { points: corners.join(" ") }),
    drawable && grid && svgElement("path", { d: lines }),
    drawable && label && svgElement("text", { x, y, "font-size": Math.max(width, height) / 16 }, String(label)),
  );
}

/** From the unit square to the four corners, as a camera would map it. */
function perspective([[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [skewX, skewY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (skewX * (y3 - y2) - (x3 - x2) * skewY) / determinant;
  const h = ((x1 - x2) * skewY - skewX * (y1 - y2)) / determinant;
  return (u, v) => {
    const mix = (first, second, fourth) =>
      (first * (1 - u - v) + second * (1 + g) * u + fourth * (1 + h) * v) / (1 + g * u + h * v);
    return [mix(x0, x1, x3), mix(y0, y1, y3)];
  };
}
