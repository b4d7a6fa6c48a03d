"""Both halves of the board pipeline in one process, as `record` and `serve` run them."""

from ...game.errors import BoardcastError
from ...game.events import Update
from ...game.reading import Reading
from ...game.record import Record
from ...game.tracking.checkpoint import TrackerCheckpoint
from ...models.vision.config import DEFAULT_VISION, VisionConfig
from ...models.vision.finding.multi_board import BoardLayout, BoardSlot
from ...models.vision.reading.board_image import BoardImage
from ...stream.frame import Frame
from .analyzer import BoardAnalyzer
from .capture import BoardCapture


class BoardPipeline:
    """Follows the games on one board: call `see` with each frame, and `finish` at the end. The calls block.

    The arguments are those of `BoardAnalyzer`. Unlike the Redis roles, which run the halves apart, this can look for a
    board that has moved in the very frame that showed it to have moved.
    """

    def __init__(
        self,
        *,
        fen: str | None = None,
        vision: VisionConfig = DEFAULT_VISION,
        resume: Record | None = None,
        checkpoint: TrackerCheckpoint | None = None,
    ) -> None:
        self.board_capture = BoardCapture(vision, viewpoint=0 if checkpoint is None else checkpoint.viewpoint)
        reader = self.board_capture.corner_tracker.reader
        self.analyzer = BoardAnalyzer(reader, vision.piece_reader(), fen=fen, resume=resume, checkpoint=checkpoint)

    @property
    def problem(self) -> str | None:
        """Why the board cannot be read at present."""
        return self.board_capture.problem

    @property
    def readings(self) -> int:
        """How many frames have been read."""
        return self.analyzer.readings

    def use_slot(self, layout: BoardLayout, slot: BoardSlot) -> None:
        """From now on, follow the board in this slot of the camera's picture, with the layout's reader."""
        self.board_capture.use_slot(layout, slot)
        self.analyzer.reader = layout.reader

    def see(self, frame: Frame) -> Update:
        """Take the next frame, and return the events that follow from it. Most frames have none."""
        return self.analyze(self.board_capture.capture(frame))

    def analyze(self, image: BoardImage | None) -> Update:
        """The second step of `see`, for a caller that has already given the frame to `board_capture`."""
        return self.analyzer.track(*self._read_image(image))

    def read(self, frame: Frame) -> Reading | None:
        """Take the next frame and return its reading, if it is worth one, without tracking any game."""
        reading, _ = self._read_image(self.board_capture.capture(frame))
        return reading

    def finish(self) -> Update:
        """The source has ended: read its last frame, and settle what can be settled."""
        frame = self.board_capture.last_frame
        last = self.analyze(self.board_capture.capture_last_frame())
        rest = self.analyzer.finish(None if frame is None else frame.time)
        return Update.joined([last, rest])

    def no_game_error(self, source_name: str) -> BoardcastError:
        """The error that says why a source showed no game."""
        if self.problem is not None:
            return BoardcastError(f"{source_name}: {self.problem}")
        if self.readings:
            return BoardcastError(f"{source_name}: a board was seen, but no game on it")
        return BoardcastError(f"{source_name}: no board in view")

    def _read_image(self, image: BoardImage | None) -> tuple[Reading | None, BoardImage | None]:
        """Return the reading and the image that it was made from, which is a new one if the board had moved."""
        reading = None
        next_image = image
        while next_image is not None:
            image = next_image
            reading, feedback = self.analyzer.read(image)
            next_image = self.board_capture.recapture(image, feedback)
        return reading, image
