"""The frame rate of the camera overlay, on a real video.

    python -m benchmarks video GAMES/fahl_scholars/video.avi

The clip is published to MediaMTX, read by `boardcast serve` over RTSP, and shown by `/overlay/camera` in Chromium.
A frame counts once the page has decoded it.
"""

import argparse
import statistics
import time
from itertools import pairwise
from pathlib import Path

from benchmarks.load.latency import served_clip
from tests.support.processes import chromium

_LOG_FRAMES = """() => {
  window.frameTimes = [];
  document.querySelector(".video").onload = () => frameTimes.push(performance.now() / 1000);
}"""


def frame_times(clip: Path, seconds: float) -> list[float]:
    """When the overlay showed each frame, in seconds."""
    with served_clip(clip) as (camera, server), chromium() as browser:
        page = browser.new_page(viewport={"width": 720, "height": 720})
        page.goto(f"{server.url}/overlay/camera")
        page.wait_for_selector(".video:visible")
        camera.play()
        page.evaluate(_LOG_FRAMES)
        time.sleep(seconds)
        return page.evaluate("frameTimes")


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("clip", type=Path, help="a video of a board, which must last for all of the seconds")
    parser.add_argument("--seconds", type=float, default=15)
    options = parser.parse_args()

    times = frame_times(options.clip, options.seconds)
    gaps = [1000 * (later - earlier) for earlier, later in pairwise(times)]
    print(f"{len(times) / options.seconds:.1f} frames a second")
    print(f"between frames: median {statistics.median(gaps):.0f} ms, worst {max(gaps):.0f} ms")
