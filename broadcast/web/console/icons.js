// The console's line icons, on a grid of 24.

import { PATHS as SHARED } from "../icons.js";
import { h } from "./view.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  ...SHARED,
  alert: "M12 4l9.5 16h-19zM12 10v4.5M12 17.2v.1",
  archive: "M3 5h18v4H3zM5 9v10h14V9M10 13h4",
  boards: "M4 4h7v7H4zM13 4h7v7h-7zM4 13h7v7H4zM13 13h7v7h-7z",
  camera: `M3 8h4l2-3h6l2 3h4v11H3z${ring(12, 13, 3.2)}`,
  check: "M5 12.5l4.5 4.5L19 7.5",
  claim: "M5 9h14M5 15h14",
  clock: `${ring(12, 12, 8.5)}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  edit: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  flag: "M6 21V4M6 5h12l-3 4 3 4H6",
  insert: "M4 5h16M4 19h16M12 9v6M9 12h6",
  journal: "M9 6h11M9 12h11M9 18h11M4.5 6h.1M4.5 12h.1M4.5 18h.1",
  key: `${ring(8, 15, 4)}M11 12l8-8M16 7l3 3`,
  keyboard: "M3 6h18v12H3zM7 10h.1M11 10h.1M15 10h.1M18 10h-.1M8 14.5h8",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  more: `${ring(5, 12, 0.8)}${ring(12, 12, 0.8)}${ring(19, 12, 0.8)}`,
  open: "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  pause: "M8 5v14M16 5v14",
  phone: "M7 3h10v18H7zM11 17.5h2",
  play: "M7 4.5v15l12-7.5z",
  players: `${ring(9, 8, 3.5)}M3 20c0-8 12-8 12 0M16 5c3 1 3 5 0 6M18 15c2 1 3 3 3 5`,
  plus: "M12 5v14M5 12h14",
  position: "M4 4h16v16H4zM12 4v16M4 12h16",
  qr: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h2v2M20 14v.1M14 20h.1M18 18h2v2",
  rounds: "M4 6h16v14H4zM4 10.5h16M8 3.5v4M16 3.5v4",
  rub: "M9 5h12v14H9l-6-7zM12 9.5l5 5M17 9.5l-5 5",
  sensor: "M7 7h10v10H7zM10 3v4M14 3v4M10 17v4M14 17v4M3 10h4M3 14h4M17 10h4M17 14h4",
  settings: `M4 7h7M16 7h4M4 17h4M13 17h7${ring(13.5, 7, 2.5)}${ring(10.5, 17, 2.5)}`,
  share: `${ring(6, 12, 2.5)}${ring(18, 6, 2.5)}${ring(18, 18, 2.5)}M8.3 10.8l7.4-3.6M8.3 13.2l7.4 3.6`,
  sign: `${ring(12, 12, 8.5)}M8 12.3l3 3 5-6`,
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  undo: "M8 5L4 9l4 4M4 9h10a5.5 5.5 0 0 1 0 11h-4",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M5 20h14",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: PATHS[name] }));
