"""The second half of the board pipeline: from rectified images of one board to the events of its games."""

from ...game.events import Update
from ...game.fen import parse_fen
from ...game.reading import Reading
from ...game.record import Record
from ...game.tracking.checkpoint import TrackerCheckpoint
from ...models.vision.detect.pieces import PieceReader
from ...models.vision.reading.board_image import BoardImage, GridFeedback
from ...models.vision.reading.onnx_reader import BoardReader
from ...models.vision.reading.output import ReaderOutput
from ...models.vision.reading.postprocess import make_reading
from .careful_schedule import CarefulSchedule
from .cutaways import CutawayFilter
from .priors import tracker_with_priors


class BoardAnalyzer:
    """Reads a board's images with the networks, and tracks its games. Its calls block; make one at a time.

    Games start from `fen`, if given. The tracker goes on with the game `resume`, from `checkpoint` if that fits it.
    """

    def __init__(
        self,
        reader: BoardReader,
        piece_reader: PieceReader | None = None,
        *,
        fen: str | None = None,
        resume: Record | None = None,
        checkpoint: TrackerCheckpoint | None = None,
    ) -> None:
        self.reader = reader
        self.readings = 0
        """How many readings there have been."""
        self._piece_reader = piece_reader
        self._careful = CarefulSchedule()
        self._cutaways = CutawayFilter()
        start = None if fen is None else parse_fen(fen)
        self._tracker = tracker_with_priors(start, resume, checkpoint)

    @property
    def checkpoint(self) -> TrackerCheckpoint | None:
        """The tracker's state, for another that may have to take over from here."""
        return self._tracker.checkpoint

    def read(self, image: BoardImage, output: ReaderOutput | None = None) -> tuple[Reading | None, GridFeedback]:
        """Return what stands on each square, and feedback for the `BoardCapture` on where the grid lies.

        There is no reading if the grid has slipped off the board. Give `output` if the reader has already been run on
        the image, as part of a batch.
        """
        if output is None:
            output = image.squares
        if output is None:
            output = self.reader.read(image.view)
        return make_reading(self.reader, image, output, self._piece_reader)

    def track(self, reading: Reading | None, image: BoardImage | None = None) -> Update:
        """Give a reading to the tracker, unless it seems to be of another board, and return the events that follow.

        If the tracker needs the pieces' types, the reading's `image` is first read again, carefully.
        """
        if reading is None:
            return Update()

        self.readings += 1
        if image is not None and self._piece_reader is None and self._tracker.wants_careful_reading:
            reading = self._careful.refine(reading, image.view, self.reader)
        return self._to_tracker(self._cutaways.add(reading))

    def finish(self, time: float | None) -> Update:
        """The source has ended, at this capture time: settle what can be settled."""
        return Update.joined([self._to_tracker(self._cutaways.release()), self._tracker.finish(time)])

    def allow_takebacks(self, is_allowed: bool) -> None:
        """Say whether going back on the board may be a takeback. In a round it is not, and counts as analysis."""
        self._tracker.takebacks = is_allowed

    def adopt(self, record: Record) -> None:
        """Go on from the latest game as a person has changed it."""
        self._tracker.adopt(record)

    def reopen(self) -> Update:
        """The latest game is not over: go on from the board as it is. Raises BoardcastError if there is no game."""
        return self._tracker.reopen()

    def _to_tracker(self, readings: list[Reading]) -> Update:
        return Update.joined(map(self._tracker.see, readings))
