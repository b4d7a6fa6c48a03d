"""The time from the hand leaving the board to the move reaching a viewer, on a real video.

    python -m benchmarks latency GAMES/fahl_scholars

The clip is published to MediaMTX, read by `boardcast serve` over RTSP, and watched by a websocket client and by
Chromium. The latency starts when the frame is due at the camera's encoder. It ends when the client has the move, or
when the page has drawn it. Exits with 1 if a move is wrong, missing or later than the target.
"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import chess

from benchmarks.support.spectator import MoveLog, Spectator, correct_since
from tests.support.processes import BOARDCAST, Process, RtspPublisher, chromium, mediamtx, wait_for

TARGET_LATENCY = 1.0
GRACE = 3.0
"""A move counts as missing this many seconds after the last hand is clear."""

HAND_CLEAR_FRAMES = {"fahl_scholars": (44, 59, 84, 107, 183, 207, 262)}
"""Model-labelled: for each ply, the first frame (from 0) in which the mover's hand is over none of the 64 squares."""

_LOG_DRAWN_MOVES = """() => {
  window.moveLog = [];
  new MutationObserver(() => {
    const moves = [...document.querySelectorAll("#moves .san")].map((node) => node.textContent);
    // A task queued from an animation frame runs once that frame has been painted.
    requestAnimationFrame(() => setTimeout(() => moveLog.push([Date.now() / 1000, moves])));
  }).observe(document.getElementById("moves"), { childList: true });
}"""


@contextmanager
def served_clip(clip: Path) -> Iterator[tuple[RtspPublisher, Process]]:
    """A camera that publishes a clip, and a server with public pictures that reads it."""
    with ExitStack() as stack:
        data = stack.enter_context(tempfile.TemporaryDirectory())
        address = stack.enter_context(mediamtx())
        camera = stack.enter_context(RtspPublisher(clip, address))
        server = stack.enter_context(Process(*BOARDCAST, "serve", "--camera", address, "--port", 0, "--data", data))
        server.make_pictures_public()
        yield camera, server


def measure(clip: Path, moves: list[str], clear_frames: tuple[int, ...]) -> dict[str, list[float]]:
    """Each ply's latency in seconds, for each kind of viewer."""
    with ExitStack() as stack:
        camera, server = stack.enter_context(served_clip(clip))
        socket_log = stack.enter_context(Spectator(server.url)).move_logs[1]
        page = stack.enter_context(chromium()).new_page()
        page.goto(server.url)
        page.wait_for_selector("#picture:visible")
        page.evaluate(_LOG_DRAWN_MOVES)

        time.sleep(2)  # Players do not move in the instant that the camera comes on.
        camera.play()
        wait_for(lambda: clear_frames[-1] in camera.captured, "the clip to end")
        time.sleep(GRACE)
        logs: dict[str, MoveLog] = {"websocket": socket_log, "Chromium": page.evaluate("moveLog")}

    latencies = {}
    for viewer, log in logs.items():
        final_moves = log[-1][1] if log else []
        if len(final_moves) > len(moves):
            sys.exit(f"moves that were never played: {final_moves}")
        latencies[viewer] = [
            correct_since(log, moves[:ply]) - camera.captured[frame] for ply, frame in enumerate(clear_frames, 1)
        ]
    return latencies


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game", type=Path, help=f"the folder of a labelled game: {', '.join(HAND_CLEAR_FRAMES)}")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    clear_frames = HAND_CLEAR_FRAMES.get(options.game.resolve().name)
    if clear_frames is None:
        parser.error("that game has no labels of when the hand is clear")

    meta = json.loads((options.game / "meta.json").read_text())
    board = chess.Board(meta["start_fen"])
    moves = [board.san_and_push(chess.Move.from_uci(uci)) for uci in meta["moves_uci"]]
    print(f"{'ms':<12}" + "".join(f"{move:>8}" for move in moves))

    all_latencies: defaultdict[str, list[float]] = defaultdict(list)
    for _ in range(options.runs):
        for viewer, latencies in measure(options.game / meta["video"], moves, clear_frames).items():
            all_latencies[viewer] += latencies
            print(f"{viewer:<12}" + "".join(f"{1000 * latency:8.0f}" for latency in latencies), flush=True)

    for viewer, latencies in all_latencies.items():
        in_time = sum(latency <= TARGET_LATENCY for latency in latencies)
        print(
            f"{viewer}: median {1000 * statistics.median(latencies):.0f} ms, worst {1000 * max(latencies):.0f} ms,",
            f"{in_time} of {len(latencies)} within {TARGET_LATENCY:g} s",
        )
    if any(max(latencies) > TARGET_LATENCY for latencies in all_latencies.values()):
        sys.exit(1)
