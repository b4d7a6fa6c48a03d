// The camera overlay: a board's live video, or where this audience gets none, the picture of its latest move.

import { element } from "../dom.js";
import { Picture } from "../picture.js";
import { BoardVideo } from "./video.js";

export function camera(root, _options, { feed, token, redraw }) {
  const videoImage = element("img", { className: "video", alt: "", hidden: true });
  const stillImage = element("img", { className: "still", alt: "", hidden: true });
  root.append(videoImage, stillImage);
  // Never with the token: a commentator's would also get pictures that are not public.
  const still = new Picture(stillImage);
  /** By board: the one on screen, and the one that an announced cut leads to. */
  const videos = new Map();
  let shown = { board: null, event: null };
  let shownFrame;

  function runVideos(boards) {
    for (const [board, video] of videos) {
      if (boards.includes(board)) continue;
      video.stop();
      videos.delete(board);
    }
    for (const board of boards) {
      if (!videos.has(board)) videos.set(board, new BoardVideo(board, feed, token, redraw));
    }
  }

  function play() {
    const frame = videos.get(shown.board)?.currentFrame();
    if (frame && frame !== shownFrame) videoImage.src = `data:image/jpeg;base64,${frame.jpeg}`;
    videoImage.hidden = !frame;
    shownFrame = frame;
    requestAnimationFrame(play);
  }

  function show({ state, next }) {
    const { event } = feed;
    const hasVideo = (board) =>
      event.pictures && !event.delay_minutes && feed.boards.get(board)?.camera.state === "live";
    runVideos([state.board, next].filter(hasVideo));

    // A new snapshot may have changed who may see the picture, so it is asked for again.
    if (state.board !== shown.board || event !== shown.event) still.show(null, false);
    shown = { board: state.board, event };
    const isPlaying = videos.get(state.board)?.isRefused === false;
    const key = event.pictures && !isPlaying && state.record?.plies.at(-1)?.picture;
    still.show(key ? `/api/boards/${state.board}/pictures/${encodeURIComponent(key)}.jpg` : null, false);
  }

  play();
  return { show, seats: [] };
}
