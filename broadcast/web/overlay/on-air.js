// What the desk and the server put on air. A cut is announced ahead of time, so that all overlays make it together.

import { getJson, pause } from "../api.js";

/** Well within the second by which the server announces a commentator's cut. */
const POLL_MS = 400;

/** Calls `onChange` with the featured `board`, the `next` one if a cut is announced, and the desk's `analysis`. */
export async function followOnAir(feed, token, onChange) {
  let cut = null;
  let told = null;
  const tell = (onAir) => {
    const key = JSON.stringify(onAir);
    if (key !== told) onChange(onAir);
    told = key;
  };

  for (;;) {
    const answer = feed.connected && (await getJson("/api/featured", token).catch(() => null));
    if (answer) {
      const { board, previous, since, analysis } = answer;
      const wait = 1000 * (since - feed.now());
      const makeCut = () => tell({ board, next: null, analysis });
      clearTimeout(cut);
      if (wait > 0) {
        tell({ board: previous, next: board, analysis });
        cut = setTimeout(makeCut, wait);
      } else {
        makeCut();
      }
    }
    await pause(POLL_MS);
  }
}
