"""How long after the hand is clear a move reaches a viewer: python benchmarks/latency.py GAMES/fahl_scholars

The clip is published to MediaMTX, read by `boardcast serve` over RTSP, and watched by a websocket client and by
Chromium. The clock starts when the frame is due at the camera's encoder. It stops when the client has the move, and
when the page has drawn it. Exits with 1 if a move is wrong, missing or later than the target.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import chess
from rig import BOARDCAST, Process, Publisher, chromium, mediamtx, wait_for
from spectator import Spectator, right_since

TARGET = 1.0
GRACE = 3.0
"""Seconds after the last hand is clear by which a move counts as missing."""

HAND_CLEAR = {"fahl_scholars": (44, 59, 84, 107, 183, 207, 262)}
"""Model-labelled: for each ply, the first frame (from 0) in which the mover's hand is over none of the 64 squares."""

_NOTE_DRAWN_MOVES = """() => {
  window.sightings = [];
  new MutationObserver(() => {
    const moves = [...document.querySelectorAll("#moves .san")].map((node) => node.textContent);
    // A task queued from an animation frame runs once that frame has been painted.
    requestAnimationFrame(() => setTimeout(() => sightings.push([Date.now() / 1000, moves])));
  }).observe(document.getElementById("moves"), { childList: true });
}"""


def measure(clip: Path, moves: list[str], clear: tuple[int, ...]) -> dict[str, list[float]]:
    """Each ply's latency in seconds, for each kind of viewer."""
    with ExitStack() as stack:
        data, address = stack.enter_context(tempfile.TemporaryDirectory()), stack.enter_context(mediamtx())
        camera = stack.enter_context(Publisher(clip, address))
        server = stack.enter_context(Process(*BOARDCAST, "serve", "--camera", address, "--port", 0, "--data", data))
        server.make_pictures_public()
        heard = stack.enter_context(Spectator(server.url)).sightings[1]
        page = stack.enter_context(chromium()).new_page()
        page.goto(server.url)
        page.wait_for_selector("#picture:visible")
        page.evaluate(_NOTE_DRAWN_MOVES)
        time.sleep(2)  # Players do not move in the instant that the camera comes on.
        camera.play()
        wait_for(lambda: clear[-1] in camera.captured, "the clip to end")
        time.sleep(GRACE)
        drawn = page.evaluate("sightings")
    if any(sightings and len(sightings[-1][1]) > len(moves) for sightings in (heard, drawn)):
        sys.exit(f"moves that were never played: {heard[-1][1]}")
    return {
        viewer: [right_since(sightings, moves[:ply]) - camera.captured[frame] for ply, frame in enumerate(clear, 1)]
        for viewer, sightings in (("websocket", heard), ("Chromium", drawn))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", type=Path, help=f"the folder of a labelled game: {', '.join(HAND_CLEAR)}")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if not (clear := HAND_CLEAR.get(options.game.resolve().name)):
        parser.error("that game has no labels of when the hand is clear")
    meta = json.loads((options.game / "meta.json").read_text())
    board = chess.Board(meta["start_fen"])
    moves = [board.san_and_push(chess.Move.from_uci(uci)) for uci in meta["moves_uci"]]
    print(f"{'ms':<12}{''.join(f'{move:>8}' for move in moves)}")
    latencies: dict[str, list[float]] = {}
    for _ in range(options.runs):
        for viewer, delays in measure(options.game / meta["video"], moves, clear).items():
            latencies.setdefault(viewer, []).extend(delays)
            print(f"{viewer:<12}{''.join(f'{1000 * delay:8.0f}' for delay in delays)}", flush=True)
    for viewer, delays in latencies.items():
        print(
            f"{viewer}: median {1000 * statistics.median(delays):.0f} ms, worst {1000 * max(delays):.0f} ms,",
            f"{sum(delay <= TARGET for delay in delays)} of {len(delays)} within {TARGET:g} s",
        )
    sys.exit(any(max(delays) > TARGET for delays in latencies.values()))


if __name__ == "__main__":
    main()
