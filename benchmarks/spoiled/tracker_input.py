"""Everything that the tracker is given in one case, which can be saved and replayed without the pictures' cost."""

import pickle
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import chess
import cv2
import numpy as np
from boardcast.game.errors import BoardcastError
from boardcast.game.events import Event, Update, fold
from boardcast.game.reading import Reading
from boardcast.game.record import Record
from boardcast.models.vision.config import DEFAULT_VISION, VisionConfig
from boardcast.models.vision.geometry.homography import Image
from boardcast.models.vision.reading.board_image import BoardImage, GridFeedback
from boardcast.models.vision.reading.output import ReaderOutput
from boardcast.services.pipeline.analyzer import BoardAnalyzer
from boardcast.services.pipeline.board_pipeline import BoardPipeline
from boardcast.services.pipeline.careful_schedule import CarefulSchedule
from boardcast.services.pipeline.priors import tracker_with_priors
from boardcast.stream.frame import Frame

from benchmarks.spoiled.verdict import CaseTruth

SUFFIX = ".pickle"


@dataclass
class TrackerInput:
    name: str
    kind: str
    truth: CaseTruth
    fen: str | None
    """The starting position that the user gave."""
    readings: list[Reading] = field(default_factory=list)
    images: list[BoardImage] = field(default_factory=list)
    """The image behind each reading. Its view is encoded as a JPEG."""
    end_time: float | None = None

    def watch(self, frames: Iterable[Frame], vision: VisionConfig) -> None:
        """Give the frames to the pipeline, and keep what it would give to its tracker."""
        pipeline = BoardPipeline(vision=vision)
        pipeline.analyzer = _TappedAnalyzer(self, vision)
        with suppress(BoardcastError):  # A damaged video is read to its end before it raises.
            for frame in frames:
                pipeline.see(frame)
        pipeline.finish()

    def read_again(self, vision: VisionConfig) -> None:
        """Replace the readings with another reader's, of the same images on the same grids."""
        analyzer = BoardAnalyzer(vision.grid_reader(), vision.piece_reader())
        self.readings = []
        for image in self.images:
            reading, _ = analyzer.read(replace(image, view=_decoded_view(image), checked=True))
            assert reading is not None  # A checked grid is never lost.
            self.readings.append(reading)

    def timed_events(self, vision: VisionConfig = DEFAULT_VISION) -> list[tuple[float | None, Event]]:
        """Run a new tracker, and return its events, each with the time of its cause.

        Careful readings are made here, since which pictures get one depends on the tracker.
        """
        tracker = tracker_with_priors(None if self.fen is None else chess.Board(self.fen))
        reader = vision.grid_reader()
        schedule = CarefulSchedule()
        events: list[tuple[float | None, Event]] = []
        for reading, image in zip(self.readings, self.images, strict=True):
            if vision.readers == ("grid",) and tracker.wants_careful_reading:
                reading = schedule.refine(reading, _decoded_view(image), reader)
            events += [(reading.time, event) for event in tracker.see(reading).events]
        return events + [(self.end_time, event) for event in tracker.finish(self.end_time).events]

    def records(self, vision: VisionConfig = DEFAULT_VISION) -> list[Record]:
        return fold(event for _, event in self.timed_events(vision))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{self.name}.part"
        partial.write_bytes(pickle.dumps(self))
        partial.replace(folder / f"{self.name}{SUFFIX}")

    @staticmethod
    def load(path: Path) -> "TrackerInput":
        """Load what `save` wrote. It is a pickle, so load only your own files."""
        return pickle.loads(path.read_bytes())


def _decoded_view(image: BoardImage) -> Image:
    return np.asarray(cv2.imdecode(image.view, cv2.IMREAD_COLOR), np.uint8)


class _TappedAnalyzer(BoardAnalyzer):
    """Reads images as usual, but gives the readings to a `TrackerInput` instead of a tracker."""

    def __init__(self, kept: TrackerInput, vision: VisionConfig) -> None:
        super().__init__(vision.grid_reader(), vision.piece_reader())
        self._kept = kept
        self._images: dict[float, BoardImage] = {}

    def read(self, image: BoardImage, output: ReaderOutput | None = None) -> tuple[Reading | None, GridFeedback]:
        self._images[image.time] = image
        return super().read(image, output)

    def track(self, reading: Reading | None, image: BoardImage | None = None) -> Update:
        return super().track(reading)  # With no image, it makes no careful reading.

    def _to_tracker(self, readings: list[Reading]) -> Update:
        for reading in readings:
            image = self._images[reading.time]
            jpeg = cv2.imencode(".jpg", image.view, [cv2.IMWRITE_JPEG_QUALITY, 95])[1]
            self._kept.readings.append(reading)
            self._kept.images.append(replace(image, view=jpeg, squares=None))
        return Update()

    def finish(self, time: float | None) -> Update:
        self._to_tracker(self._cutaways.release())
        self._kept.end_time = time
        return Update()
