// What the hall's two screens share: their header, their token, and turning their own pages.

import { byId, showText } from "../dom.js";
import { showLogo } from "../logo.js";
import { staffBadge, tabToken } from "../shell.js";
import { delayText } from "../wording.js";

const TOKEN_KEY = "hall-token";

export const options = new URLSearchParams(location.search);
export const token = tabToken(TOKEN_KEY);

/** A whole number from the address, or else the usual one. */
export const bounded = (name, usual, least, most) =>
  Math.max(least, Math.min(most, Math.round(Number(options.get(name))) || usual));

/** Takes each of the feed's messages. */
export function showHeader(feed, message, untitled) {
  const trouble = feed.refused ? "The staff link is wrong or was revoked" : "Reconnecting";
  showText(byId("trouble"), !feed.connected && trouble);
  if (message?.type !== "snapshot") return;
  showLogo(byId("logo"), feed.event);
  showText(byId("event"), feed.event.name || untitled);
  showText(byId("delay"), delayText(feed.event));
}

/** `turn` is called with the pages to go on by, or with 0 to draw the same page again. */
export function runScreen(turn) {
  const stayAwake = () => document.hidden || navigator.wakeLock?.request("screen").catch(() => {});
  if (token) byId("page").before(staffBadge(TOKEN_KEY));
  setInterval(() => turn(1), bounded("seconds", 20, 1, 3600) * 1000);
  addEventListener("resize", () => turn(0));
  addEventListener("keydown", ({ key }) => turn({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0));
  addEventListener("dblclick", () => document.documentElement.requestFullscreen?.());
  document.addEventListener("visibilitychange", stayAwake);
  stayAwake();
}
