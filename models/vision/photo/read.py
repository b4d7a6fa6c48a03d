"""Reads the position in one photo, with no corners or orientation given."""

from dataclasses import dataclass, field, replace
from functools import cache

import chess
import numpy as np

from ....game.errors import BoardcastError
from ....game.fen import grant_castling
from ....game.reading import ORIENTATIONS, Cells, Floats, board_of
from ..config import DEFAULT_VISION, VisionConfig
from ..finding.locator import MIN_BOARD_WIDTH
from ..geometry.board_grid import BoardGrid
from ..geometry.checkerboard import far_left_light
from ..geometry.crop import crop_board, estimate_pose
from ..geometry.homography import Image, apply_offsets
from ..geometry.lens import PINHOLE, Lens
from ..reading.onnx_reader import BoardReader
from .augmentation import CORNER_SQUARES, SquareEvidence, read_augmented
from .position import PositionEstimate, PositionEstimator, a8_is_light

DOUBT_THRESHOLD = 0.95
"""A square with less confidence than this is worth checking."""
MIN_ORIENTATION_CONFIDENCE = 0.8
PHOTO_CROP_SIDE = 1280
"""The longest side of the crop that a piece detector is given, in pixels."""


@dataclass(frozen=True)
class PhotoReading:
    """The position that was read from a photo."""

    fen: str
    """White is to move unless the position shows otherwise. Castling is allowed where king and rook are at home."""
    corners: dict[str, tuple[float, float]]
    """The outer corners of a1, h1, h8 and a8, as x and y in pixels."""
    confidence: dict[str, float]
    """For each square by name, roughly the chance that it is right."""
    warnings: tuple[str, ...]
    lens: Lens = field(default=PINHOLE, repr=False)
    """The distortion of a wide-angle lens, which bends the board's edges between its corners."""

    @property
    def doubtful(self) -> list[str]:
        """The names of the squares that are worth checking."""
        return sorted(name for name, confidence in self.confidence.items() if confidence < DOUBT_THRESHOLD)


class PhotoReader:
    """Reads positions from photos. Bad weights raise BoardcastError when it is made."""

    def __init__(self, vision: VisionConfig = DEFAULT_VISION, *, reader: BoardReader | None = None) -> None:
        self._vision = replace(vision, for_photos=True)
        self._reader = reader or self._vision.grid_reader()
        self._locator = self._vision.locator(self._reader)
        self._vision.piece_reader()  # This loads the weights, and so checks them.
        self._estimator = PositionEstimator()

    def read(self, image: Image) -> PhotoReading:
        """Read the largest real board, or else diagram. Raises BoardcastError if there is none, or it is too small."""
        if not (isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,)):
            raise BoardcastError("a picture must be a height x width x 3 array of bytes, in BGR order")

        found = self._locator.find(image)
        if found is None:
            raise BoardcastError("no chess board in the picture")
        if found.too_small:
            raise BoardcastError(
                f"the board is too small to read: {int(found.width)} pixels wide, and it needs {MIN_BOARD_WIDTH}"
            )
        lens = found.grid.lens
        corners = apply_offsets(found.grid.straight_corners, found.squares.offsets)
        return self.read_at(lens.straighten(image), corners, found.view, lens)

    def read_at(self, image: Image, corners: Floats, view: Image, lens: Lens = PINHOLE) -> PhotoReading:
        """Read the board at known corners, in a picture that `lens` has straightened. `view` is it, rectified."""
        light = far_left_light(view)
        evidence = self._gather_evidence(image, view, corners)
        grid = BoardGrid(lens.to_picture(corners), lens.size if lens.distortion else image.shape[1::-1], lens)
        if grid.off_picture is not None:
            evidence = replace(evidence, hidden=np.maximum(evidence.hidden, grid.off_picture))
        position = self._estimator.estimate(evidence, light)
        board = board_to_play(position.cells)

        confidence = {
            name: float(position.confidence[chess.square_mirror(square)])
            for square, name in enumerate(chess.SQUARE_NAMES)
        }
        warnings = _warnings(board, position, light, hidden=int((evidence.hidden > 0.5).sum()))
        if grid.off_picture is not None:
            warnings += ("the board runs off the picture",)
        return PhotoReading(
            fen=board.fen(),
            corners=_name_corners(grid.corners, position.orientation),
            confidence=confidence,
            warnings=warnings,
            lens=lens,
        )

    def _gather_evidence(self, image: Image, view: Image, corners: Floats) -> SquareEvidence:
        # Each photo gets a new piece reader, which would otherwise reuse what it saw in the last photo.
        pieces = self._vision.piece_reader()
        if pieces is None or pieces.uses_grid:
            evidence = read_augmented(self._reader, image, corners)
        else:
            output = self._reader.read(view)
            evidence = SquareEvidence(np.log(output.probabilities + 1e-9), output.hidden)
        if pieces is None:
            return evidence

        pose = estimate_pose(image, corners)
        crop, to_crop = crop_board(image, pose, PHOTO_CROP_SIDE)
        grid_probabilities = np.exp(evidence.log_probabilities)
        probabilities, _ = pieces.read(crop, pose.transformed(to_crop), grid_probabilities, thorough=True)
        return SquareEvidence(np.log(probabilities + 1e-9), evidence.hidden)


_default_reader = cache(PhotoReader)


def read_photo(image: Image) -> PhotoReading:
    """Read the position in a BGR picture. Raises BoardcastError if it shows no board, or one too small to read."""
    return _default_reader().read(image)


def board_to_play(cells: Cells) -> chess.Board:
    """Make a board from a placement. White is to move, unless Black is in check or White has just opened."""
    board = board_of(cells)
    grant_castling(board)
    if _follows_first_move(board) or board.was_into_check():
        board.turn = chess.BLACK
    return board


def _follows_first_move(board: chess.Board) -> bool:
    for move in chess.Board().legal_moves:
        opened = chess.Board()
        opened.push(move)
        if opened.board_fen() == board.board_fen():
            return True
    return False


def _name_corners(corners: Floats, orientation: int) -> dict[str, tuple[float, float]]:
    named = {}
    for name in ("a1", "h1", "h8", "a8"):
        square_in_picture = ORIENTATIONS[orientation][chess.square_mirror(chess.parse_square(name))]
        x, y = corners[CORNER_SQUARES.index(square_in_picture)].tolist()
        named[name] = (x, y)
    return named


def _warnings(board: chess.Board, position: PositionEstimate, light: float, hidden: int) -> tuple[str, ...]:
    warnings = []
    faults = [str(fault.name).lower().replace("_", " ") for fault in chess.Status if fault & board.status()]
    if faults:
        warnings.append(f"not a position that a game could reach ({', '.join(faults)})")
    if position.orientation >= 4:
        warnings.append("the picture seems to be mirrored, and was put right")
    if not a8_is_light(position.orientation, light):
        warnings.append("the board is set up with a dark square on h1")
    if position.orientation_confidence < MIN_ORIENTATION_CONFIDENCE:
        warnings.append("it is not clear which side is White's")
    if hidden > 0:
        warnings.append(f"{hidden} of the squares cannot be seen")
    return tuple(warnings)
