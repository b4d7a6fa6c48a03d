// Line icons, drawn in the colour and at the size of the text around them.

import { svgElement } from "./dom.js";

/** By name. A page may add its own. */
export const PATHS = {
  first: "M17 5l-7 7 7 7M6 5v14",
  back: "M15 5l-7 7 7 7",
  next: "M9 5l7 7-7 7",
  last: "M7 5l7 7-7 7M18 5v14",
  flip: "M8 20V5M4 9l4-4 4 4M16 4v15M12 15l4 4 4-4",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  clock: "M12 3a9 9 0 100 18 9 9 0 000-18M12 7v5l3 2",
  arrow: "M6 18L18 6M9 6h9v9",
};

export const icon = (name) =>
  svgElement(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svgElement("path", { d: PATHS[name] }),
  );
