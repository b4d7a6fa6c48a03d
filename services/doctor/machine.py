"""Checks which device reads the boards and how fast it is, and estimates how many boards this machine can follow."""

import os
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from importlib import metadata, resources
from itertools import islice
from pathlib import Path
from typing import cast

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext

from ...models.vision.geometry.homography import VIEW_HEIGHT, VIEW_WIDTH
from ...models.vision.reading.onnx_reader import BoardReader
from ...stream.source import MAX_FPS
from ...stream.sources.webrtc.decoder import live_decoder
from .findings import Finding

# The stream on which the decoder is timed.
WIDTH = 1280
HEIGHT = 720
BIT_RATE = 2_000_000
FRAMES = 10
NOISE = 4
"""Grey levels of sensor noise. A clean picture decodes several times as fast."""

MEASURING_TIME = 0.5
"""Seconds spent on each measurement."""
READINGS_PER_SECOND = 0.7
"""For a board with a ply every 4 s. Each move is read while it is made, when it is complete, and again as a check."""
OVERHEAD_PER_BOARD = 0.016
"""The fraction of a core used besides decoding and reading: motion detection, rectifying, tracking and storing."""
MAX_LOAD = 0.7
"""The fraction of the machine that may be in use before moves begin to queue."""
SLOW_READING_SECONDS = 0.15


def check_device(reader: BoardReader) -> Finding:
    """Report the cores and the reader's device, and warn of a GPU that is not used."""
    cores = _usable_cores()
    try:
        torch_version = metadata.version("torch")
    except metadata.PackageNotFoundError:
        torch_version = "not installed"

    text = f"{cores:g} cores; torch {torch_version}; reading in {reader.description}"
    figures: dict[str, object] = {"cores": cores, "torch": torch_version, "reader": reader.description}
    if not _is_on_gpu(reader) and shutil.which("nvidia-smi"):
        remedy = "For `worker` to use it, install the gpu extra with a CUDA build of torch, and leave --device at auto."
        return Finding("device", "warn", f"{text}, though there is an NVIDIA driver", remedy, figures)
    return Finding("device", "ok", text, figures=figures)


def check_speed(reader: BoardReader) -> Iterator[Finding]:
    """Time the reader and the video decoder, and estimate from both how many boards can be followed."""
    on_gpu = _is_on_gpu(reader)
    views = [np.random.default_rng(0).integers(0, 256, (VIEW_HEIGHT, VIEW_WIDTH, 3), np.uint8)] * reader.batch
    clock = time.perf_counter if on_gpu else time.process_time
    reading_time = _median_time(lambda: reader.read_many(views), clock) / len(views)
    text = f"a reading takes {reading_time * 1e3:.1f} ms"
    text += f", in batches of {len(views)}" if on_gpu else " of CPU"
    figures: dict[str, object] = {"reading_ms": round(reading_time * 1e3, 2)}
    if reading_time > SLOW_READING_SECONDS:
        yield Finding("reader", "warn", text, "Moves will be late: try --precision int8, or a faster machine.", figures)
    else:
        yield Finding("reader", "ok", text, figures=figures)

    packets = _camera_like_stream()
    decoding_time = _median_time(lambda: _decode(packets), time.process_time) / len(packets)
    text = f"a frame of {HEIGHT}p H.264 takes {decoding_time * 1e3:.1f} ms of CPU"
    yield Finding("decoder", "ok", text, figures={"frame_ms": round(decoding_time * 1e3, 2)})

    at_10_fps = _estimate_boards(MAX_FPS, decoding_time, reading_time, on_gpu=on_gpu)
    at_25_fps = _estimate_boards(25, decoding_time, reading_time, on_gpu=on_gpu)
    text = f"estimated, not measured: {at_10_fps} boards at {HEIGHT}p and {MAX_FPS} fps, or {at_25_fps} at 25 fps"
    figures = {"at_10_fps": at_10_fps, "at_25_fps": at_25_fps}
    if at_10_fps == 0:
        remedy = "Use a smaller picture, fewer frames a second, or a faster machine."
        yield Finding("boards", "warn", text, remedy, figures)
    else:
        yield Finding("boards", "ok", text, figures=figures)


def _estimate_boards(fps: int, decoding_time: float, reading_time: float, *, on_gpu: bool) -> int:
    cpu_load = fps * decoding_time + OVERHEAD_PER_BOARD
    reader_load = READINGS_PER_SECOND * reading_time
    if on_gpu:
        return int(MAX_LOAD * min(_usable_cores() / cpu_load, 1 / reader_load))
    return int(MAX_LOAD * _usable_cores() / (cpu_load + reader_load))


def _is_on_gpu(reader: BoardReader) -> bool:
    return "cpu" not in reader.description.lower()


def _usable_cores() -> float:
    """Return the cores that this process may use. A container's quota may be less than the cores that it sees."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, int(quota) / int(period))
    return cores


def _median_time(work: Callable[[], object], clock: Callable[[], float]) -> float:
    """Run `work` repeatedly and return its median time. The first run is a warm-up, and does not count."""
    times: list[float] = []
    deadline = time.monotonic() + MEASURING_TIME
    while len(times) < 4 or time.monotonic() < deadline:
        started_at = clock()
        work()
        times.append(clock() - started_at)
    return statistics.median(times[1:])


def _decode(packets: list[av.Packet]) -> None:
    decoder = live_decoder("h264")
    for packet in packets:
        decoder.decode(packet)


def _camera_like_stream() -> list[av.Packet]:
    """Encode the demo clip's first second as a camera would send it."""
    encoder = cast(VideoCodecContext, av.CodecContext.create("libx264", "w"))
    encoder.width = WIDTH
    encoder.height = HEIGHT
    encoder.pix_fmt = "yuv420p"
    encoder.bit_rate = BIT_RATE
    encoder.framerate = Fraction(MAX_FPS)
    encoder.options = {
        "preset": "superfast",
        "tune": "zerolatency",
        # Without a cap, the key frame would take all the bits.
        "maxrate": str(BIT_RATE),
        "bufsize": str(BIT_RATE // 4),
    }

    random = np.random.default_rng(0)
    packets: list[av.Packet] = []
    with resources.files("boardcast.services").joinpath("demo.mp4").open("rb") as file, av.open(file, "r") as clip:
        for frame in islice(clip.decode(video=0), FRAMES):
            planes = frame.to_ndarray(width=WIDTH, height=HEIGHT, format="yuv420p").clip(NOISE, 255 - NOISE)
            noisy = planes - NOISE + random.integers(0, 2 * NOISE + 1, planes.shape, np.uint8)
            packets += encoder.encode(av.VideoFrame.from_ndarray(noisy.astype(np.uint8), format="yuv420p"))
    return packets
