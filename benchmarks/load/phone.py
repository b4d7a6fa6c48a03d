"""What one phone camera costs the Wi-Fi and the server, against the same phone at its full frame rate.

    python -m benchmarks phone [--paces slow blitz] [--noise GREY_LEVELS]

Chromium runs the camera page over HTTPS, with a rendered game at 1280 x 720 as its camera. For the baseline, it lacks
the call by which the page looks for motion. The benchmark needs `chromium` on PATH, and 2 GB of temporary space.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import httpx
import numpy as np
from boardcast.services.server import Server
from numpy.typing import NDArray

from benchmarks.load.footage import FOOTAGE_KINDS, LEAD_IN, GameClip, game_clip
from benchmarks.support.spectator import Spectator, correct_since
from tests.support.processes import chromium

PACES = {"slow": ("slow25", 3), "blitz": ("hall25", 8)}
"""The kind of footage, and how many of its plies are played."""
RATE = 10
SETUP_FRAMES = 20 * RATE
"""The first picture is held for so long, uncounted, while the phone connects and its bit rate rises."""
SPARE_FRAMES = 2 * RATE
"""After the end, so that the clip does not start again before the phone is closed."""

FULL_RATE = "delete HTMLVideoElement.prototype.requestVideoFrameCallback;"
LOG_FRAMES = """
  window.frameLog = [];
  const { addTransceiver } = RTCPeerConnection.prototype;
  RTCPeerConnection.prototype.addTransceiver = function (track, options) {
    const write = async (frame) => {
      const time = Date.now() / 1000;
      const pixels = new Uint8Array(6);
      await frame.copyTo(pixels, { rect: { x: 0, y: 0, width: 2, height: 2 } });
      frame.close();
      const stats = Object.fromEntries([...(await this.getStats()).values()].map((each) => [each.type, each]));
      const video = stats["outbound-rtp"];
      const sent = [stats.transport?.bytesSent, video?.framesSent, video?.targetBitrate];
      frameLog.push([256 * pixels[0] + pixels[1], time, ...sent]);
    };
    new MediaStreamTrackProcessor({ track: track.clone() }).readable.pipeTo(new WritableStream({ write }));
    return addTransceiver.call(this, track, options);
  };
"""


class LoggedFrame(NamedTuple):
    """The phone's state when its camera gave one frame."""

    number: int
    time: float
    bytes_sent: int
    frames_sent: int
    target_bit_rate: int


def pictures_of(clip: GameClip, count: int) -> Iterator[NDArray[np.uint8]]:
    """The clip's first pictures at the phone's frame rate, as YUV planes."""
    number = 0
    with av.open(clip.video) as video:
        for index, frame in enumerate(video.decode(video=0)):
            if number == count:
                return
            if index * RATE >= number * clip.rate:
                number += 1
                yield np.asarray(frame.to_ndarray(format="yuv420p"), np.uint8)


def write_camera_file(path: Path, clip: GameClip, count: int, noise: float) -> None:
    """Write raw video with fresh sensor noise. Each frame's first two pixels hold its number."""
    pictures = pictures_of(clip, count)
    first = next(pictures)
    rng = np.random.default_rng(0)
    noise_pool = rng.normal(0, noise, 2 * first.size).round().astype(np.int8)
    with av.open(path, "w") as output:
        stream = output.add_stream("rawvideo", RATE)
        assert isinstance(stream, av.VideoStream)
        stream.width = first.shape[1]
        stream.height = first.shape[0] * 2 // 3
        for number, picture in enumerate(chain(repeat(first, SETUP_FRAMES + 1), pictures)):
            grain = noise_pool[rng.integers(first.size) :][: first.size].reshape(first.shape)
            noisy = np.asarray(cv2.add(picture, grain, dtype=cv2.CV_8U), np.uint8)
            noisy[0, :2] = divmod(number, 256)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, format="yuv420p")))


def run_phone(camera_file: Path, clip: GameClip, plies: int, count: int, *, is_baseline: bool) -> str:
    """Play `count` frames after the set-up, and describe what they cost."""
    with (
        tempfile.TemporaryDirectory() as data,
        chromium(camera_file) as browser,
        Server(port=0, data=Path(data), engine="none") as server,
        httpx.Client(base_url=server.url, trust_env=False) as staff,
        Spectator(server.url) as viewer,
    ):
        staff.headers["Authorization"] = f"Bearer {server.token}"
        staff.post("/api/cameras/phones", json={"last": 1}).raise_for_status()
        key = staff.get("/api/cameras").json()["cameras"][0]["key"]
        page = browser.new_page(ignore_https_errors=True, viewport={"width": 390, "height": 844})
        page.add_init_script(LOG_FRAMES + (FULL_RATE if is_baseline else ""))
        page.goto(f"{server.url.replace('http', 'https')}/camera#key={key}")

        def wait_for_frame(number: int) -> None:
            page.wait_for_function(f"() => frameLog.at(-1)?.[0] >= {number}", polling=100, timeout=600_000)

        wait_for_frame(SETUP_FRAMES)
        cpu_at_start = time.process_time()  # The server is in this process.
        wait_for_frame(SETUP_FRAMES + count)
        cpu_seconds = time.process_time() - cpu_at_start
        frames = [LoggedFrame(*entry) for entry in page.evaluate("frameLog") if entry[0] >= SETUP_FRAMES]
        moves = list(viewer.move_logs[1])

    first = frames[0]
    last = frames[-1]
    seconds = last.time - first.time
    megabits = 8e-6 * (last.bytes_sent - first.bytes_sent)
    hand_clear_frames = [
        next(frame for frame in frames if frame.number >= SETUP_FRAMES + RATE * clear_at)
        for clear_at in clip.hand_clear_times[:plies]
    ]
    delays = [correct_since(moves, list(clip.san[:ply])) - frame.time for ply, frame in enumerate(hand_clear_frames, 1)]
    lowest_bit_rate = min(frame.target_bit_rate for frame in hand_clear_frames)
    is_exact = bool(moves) and moves[-1][1] == list(clip.san[:plies])
    return (
        f"{megabits / seconds:.2f} Mbit/s, {(last.frames_sent - first.frames_sent) / seconds:.1f} frames a second, "
        f"{cpu_seconds / seconds:.3f} cores; moves at {lowest_bit_rate / 1e6:.2f} Mbit/s or more, "
        f"seen after {1000 * statistics.median(delays):.0f} ms (worst {1000 * max(delays):.0f}), "
        f"{'exact' if is_exact else 'WRONG'}"
    )


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--paces", nargs="+", choices=PACES, default=list(PACES))
    parser.add_argument("--noise", type=float, default=2.0, help="the sensor's, as a standard deviation")
    options = parser.parse_args()

    for pace in options.paces:
        kind, plies = PACES[pace]
        clip = game_clip(kind)
        count = round(RATE * (LEAD_IN + plies * FOOTAGE_KINDS[kind].period))
        with tempfile.TemporaryDirectory() as folder:
            camera_file = Path(folder, "camera.y4m")
            write_camera_file(camera_file, clip, count + SPARE_FRAMES, options.noise)
            for name, is_baseline in (("full rate", True), ("throttled", False)):
                result = run_phone(camera_file, clip, plies, count, is_baseline=is_baseline)
                print(f"{pace}, {plies} plies in {count / RATE:.0f} s, {name}: {result}", flush=True)
