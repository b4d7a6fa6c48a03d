"""Reads several video files as one recording, such as the chapters into which a camera cuts a long one."""

import hashlib
import re
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path

from natsort import natsorted, ns

from ...game.errors import BoardcastError
from ..frame import Frame
from ..source import MAX_FILE_FPS, Footage
from .video_file import VideoFile

JOIN_TOLERANCE = 2.0
"""Seconds by which the creation times of two seamless files may be off. Cameras store whole seconds."""

_GOPRO_NAME = re.compile(r"(?:GOPR|G[PHX](?P<chapter>\d\d))(?P<recording>\d{4})", re.IGNORECASE)
"""GoPro puts the chapter before the recording's number, so the order of the names is not that of the files."""


class JoinedVideos(Footage):
    """Videos in the order in which they were recorded, on one time line.

    Raises BoardcastError if any of them cannot be opened.
    """

    def __init__(self, paths: Sequence[Path], name: str) -> None:
        super().__init__(name)
        self._videos = _in_recording_order([VideoFile(path) for path in paths])
        self._pauses = [0.0, *map(_pause_between, self._videos, self._videos[1:])]
        """The seconds before each video in which nothing was recorded. None where that is not known."""
        self.date = self._videos[0].date
        for video in self._videos:
            video.watchers = self.watchers

        durations = [video.duration for video in self._videos]
        if all(durations):
            self.duration = sum(seconds or 0.0 for seconds in (*durations, *self._pauses))

    def stop(self) -> None:
        super().stop()
        for video in self._videos:
            video.stop()

    def fingerprint(self) -> str:
        return hashlib.sha256(" ".join(video.fingerprint() for video in self._videos).encode()).hexdigest()

    def frames(self, start: float = 0.0) -> Generator[Frame, None, None]:
        errors: list[BoardcastError] = []
        offset = 0.0
        for video, pause in zip(self._videos, self._pauses, strict=True):
            if self.stopped:
                break
            offset += pause or 0.0
            if pause != 0:
                self.discontinuities.add(offset)

            length = video.duration or 0.0
            try:
                for frame in video.frames(max(min(start - offset, length), 0.0)):
                    self.discontinuities.update(offset + time for time in video.discontinuities)
                    length = max(length, frame.time + 1 / MAX_FILE_FPS)
                    if offset + frame.time >= start:
                        yield replace(frame, time=offset + frame.time)
            except BoardcastError as error:  # The later files may be whole.
                errors.append(error)
            offset += length

        if errors:
            raise errors[0]


def _in_recording_order(videos: list[VideoFile]) -> list[VideoFile]:
    """Sort by what the files say: GoPro's names, creation times, or numbers in the names. Otherwise keep the order."""
    if all(map(_gopro_chapter, videos)):
        return sorted(videos, key=lambda video: _gopro_chapter(video) or ())

    names_without_numbers = {re.sub(r"\d+", "", str(video.path).lower()) for video in videos}
    if len(names_without_numbers) == 1:
        videos = natsorted(videos, key=lambda video: str(video.path), alg=ns.IGNORECASE)

    times = {video: video.created for video in videos if video.created is not None}
    if len(times) == len(videos):
        return sorted(videos, key=lambda video: times[video])
    return videos


def _gopro_chapter(video: VideoFile) -> tuple[int, int] | None:
    """The numbers of a GoPro file's recording and chapter."""
    match = _GOPRO_NAME.fullmatch(video.path.stem)
    if match is None:
        return None
    return int(match["recording"]), int(match["chapter"] or 0)


def _pause_between(first: VideoFile, second: VideoFile) -> float | None:
    """The seconds for which the camera was stopped between two videos, or None if the files do not say."""
    chapter = _gopro_chapter(first)
    if chapter is not None and _gopro_chapter(second) == (chapter[0], chapter[1] + 1):
        return 0.0
    if first.created is None or second.created is None or not first.duration or not second.duration:
        return None

    # Some cameras give the time at which a file began, and others the time at which it ended.
    apart = (second.created - first.created).total_seconds()
    pauses = [apart - first.duration, apart - second.duration]
    if any(abs(pause) <= JOIN_TOLERANCE for pause in pauses):
        return 0.0
    return min((pause for pause in pauses if pause > 0), default=None)
