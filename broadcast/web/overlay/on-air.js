// The board that the server features. It announces a change ahead of time, so that all overlays cut together.

import { getJson } from "../api.js";

const POLL_MS = 1500;

/** Calls `onBoard` with the featured board's number, at first and whenever it may have changed. */
export async function followFeatured(feed, token, onBoard) {
  let cut = null;
  for (;;) {
    const choice = feed.connected && (await getJson("/api/featured", token).catch(() => null));
    if (choice) {
      const wait = 1000 * (choice.since - feed.now());
      clearTimeout(cut);
      onBoard(wait > 0 ? choice.previous : choice.board);
      if (wait > 0) cut = setTimeout(() => onBoard(choice.board), wait);
    }
    await new Promise((resolve) => setTimeout(resolve, feed.connected ? POLL_MS : POLL_MS / 10));
  }
}
