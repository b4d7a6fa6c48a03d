"""One photo to a position, with no corners or orientation given."""

from dataclasses import dataclass, replace
from functools import cache

import chess
import numpy as np

from ...game.errors import BoardcastError
from ...game.fen import grant_castling
from ...game.reading import ORIENTATIONS, Cells, Floats, board_of
from .chequer import far_left_light
from .choice import Vision
from .geometry import Image, corrected
from .interpret import Interpretation, Interpreter, a8_is_light
from .locate import LEAST_WIDTH
from .portrait import cut_out, stance_in
from .reader import BoardReader
from .views import Pooled, pool_views

DOUBTFUL = 0.8
"""A square or an orientation less sure than this is worth checking."""
PORTRAIT = 1280


@dataclass(frozen=True)
class PhotoReading:
    fen: str
    """White is to move unless the position shows otherwise. Castling is allowed where king and rook stand at home."""
    corners: dict[str, tuple[float, float]]
    """The outer corners of a1, h1, h8 and a8, as x and y in pixels."""
    confidence: dict[str, float]
    """For each square by name, roughly the chance that it is right."""
    warnings: tuple[str, ...]

    @property
    def doubtful(self) -> list[str]:
        """The squares worth checking."""
        return sorted(name for name, confidence in self.confidence.items() if confidence < DOUBTFUL)


class PhotoReader:
    def __init__(self, vision: Vision | None = None, *, reader: BoardReader | None = None) -> None:
        self._vision = replace(vision or Vision(), for_photos=True)
        self._reader = reader or self._vision.grid_reader()
        self._locator = self._vision.locator(self._reader)
        self._vision.piece_reader()  # Bad weights are refused now.
        self._interpreter = Interpreter()

    def read(self, image: Image) -> PhotoReading:
        """Read the largest board. Raises BoardcastError if there is none, or if it is too small."""
        if not (isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,)):
            raise BoardcastError("a picture must be a height x width x 3 array of bytes, in BGR order")
        found = self._locator.find(image)
        if found is None:
            raise BoardcastError("no chess board in the picture")
        if found.too_small:
            raise BoardcastError(
                f"the board is too small to read: {int(found.width)} pixels wide, and it needs {LEAST_WIDTH}"
            )
        return self.read_at(image, corrected(found.corners, found.squares.offsets), found.view)

    def read_at(self, image: Image, corners: Floats, view: Image) -> PhotoReading:
        light, seen = far_left_light(view), self._evidence(image, view, corners)
        position = self._interpreter.interpret(seen, light)
        board = board_to_play(position.cells)
        order = ORIENTATIONS[position.orientation].tolist()
        points = dict(zip((order.index(square) for square in (0, 7, 63, 56)), corners.tolist(), strict=True))
        return PhotoReading(
            fen=board.fen(),
            corners={name: tuple(points[chess.parse_square(name) ^ 56]) for name in ("a1", "h1", "h8", "a8")},
            confidence={
                name: float(position.confidence[square ^ 56]) for square, name in enumerate(chess.SQUARE_NAMES)
            },
            warnings=_warnings(board, position, light, hidden=int((seen.hidden > 0.5).sum())),
        )

    def _evidence(self, image: Image, view: Image, corners: Floats) -> Pooled:
        pieces = self._vision.piece_reader()  # A new one, so that no photo's crops are taken for the last one's.
        if pieces is None or pieces.uses_grid:
            seen = pool_views(self._reader, image, corners)
        else:
            squares = self._reader.read(view)
            seen = Pooled(np.log(squares.probabilities + 1e-9), squares.hidden)
        if pieces is None:
            return seen
        pixels, inward = cut_out(image, stance := stance_in(image, corners), PORTRAIT)
        probabilities, _ = pieces.read(pixels, stance.moved(inward), np.exp(seen.log_probabilities), thorough=True)
        return Pooled(np.log(probabilities + 1e-9), seen.hidden)


_shipped_reader = cache(PhotoReader)


def read_photo(image: Image) -> PhotoReading:
    """The position in a BGR picture. Raises BoardcastError if it shows no board, or one too small to read."""
    return _shipped_reader().read(image)


def board_to_play(cells: Cells) -> chess.Board:
    """White to move, unless Black is in check or White has only just opened."""
    board, start = board_of(cells), chess.Board()
    grant_castling(board)
    for opening in list(start.legal_moves):
        start.push(opening)
        if start.board_fen() == board.board_fen():
            board.turn = chess.BLACK
        start.pop()
    if board.was_into_check():
        board.turn = chess.BLACK
    return board


def _warnings(board: chess.Board, position: Interpretation, light: float, hidden: int) -> tuple[str, ...]:
    faults = ", ".join(str(fault.name).lower().replace("_", " ") for fault in chess.Status if fault & board.status())
    causes = {
        f"not a position that a game could reach ({faults})": bool(faults),
        "the picture seems to be mirrored, and was put right": position.orientation >= 4,
        "the board is set up with a dark square on h1": not a8_is_light(position.orientation, light),
        "it is not clear which side is White's": position.orientation_confidence < DOUBTFUL,
        f"{hidden} of the squares cannot be seen": hidden > 0,
    }
    return tuple(warning for warning, applies in causes.items() if applies)
