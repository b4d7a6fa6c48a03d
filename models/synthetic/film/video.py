"""Writes frames to a video file."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import cast

import av
from av.video.stream import VideoStream

from ...vision.geometry.homography import Image


def write_video(
    path: Path,
    frames: Iterable[tuple[Image, float]],
    rate: int,
    options: dict[str, str],
    title: str = "",
    encoder: str = "libx264",
) -> None:
    """Write an MP4 file. Each frame keeps its time, so a camera outage stays a gap. `options` are the encoder's.

    A frame is BGR, or the planes of YUV 4:2:0 one below another.
    """
    partial = path.with_name(f"{path.name}.part")
    try:
        with av.open(str(partial), "w", format="mp4", options={"movflags": "faststart"}) as container:
            container.metadata["title"] = title
            stream = cast(VideoStream, container.add_stream(encoder, rate, {"bf": "0", **options}))
            stream.pix_fmt = "yuv420p"
            for index, (image, time) in enumerate(frames):
                frame = av.VideoFrame.from_ndarray(image, format="bgr24" if image.ndim == 3 else "yuv420p")
                if index == 0:
                    stream.height = frame.height
                    stream.width = frame.width
                frame.pts = round(time * rate)
                frame.time_base = Fraction(1, rate)
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
