"""A picture of what was read in a photo, for a person to check it against."""

import chess
import cv2
import numpy as np

from ...game.reading import Floats
from .closeup import close_up
from .geometry import BOARD, CENTRES, Image, homography, project
from .photo import PhotoReading

SQUARE = 80
HEIGHT = 9 * SQUARE
WIDEST = 2 * HEIGHT
Colour = tuple[int, int, int]
WHITE, BLACK, GRID, DOUBT = (255, 255, 255), (30, 30, 30), (90, 220, 60), (0, 120, 255)
LIGHT, DARK = (181, 217, 240), (99, 136, 181)


def draw_reading(image: Image, reading: PhotoReading) -> Image:
    """The photo under its grid, beside a diagram with White below. Doubtful squares are framed in orange on both."""
    corners = np.array([reading.corners[name] for name in ("a8", "h8", "h1", "a1")])
    diagram = np.full((HEIGHT, HEIGHT, 3), BLACK, np.uint8)
    photo, corners = _fitted(image, corners)
    on_photo, on_diagram = homography(BOARD, corners), homography(BOARD, (BOARD + 0.5) * SQUARE)
    pieces = chess.Board(reading.fen).piece_map()
    for square in chess.SQUARES:
        light = chess.BB_LIGHT_SQUARES & chess.BB_SQUARES[square]
        cv2.fillConvexPoly(diagram, _outline(on_diagram, square), LIGHT if light else DARK)
        cv2.polylines(photo, [_outline(on_photo, square)], True, GRID, 1, cv2.LINE_AA)
    for square, piece in pieces.items():
        centre = project(on_diagram, CENTRES[[square ^ 56]])[0]
        body, ink = (WHITE, BLACK) if piece.color == chess.WHITE else (BLACK, WHITE)
        radius = SQUARE * (2 if piece.piece_type == chess.PAWN else 3) // 8
        cv2.circle(diagram, centre.astype(int).tolist(), radius, body, -1, cv2.LINE_AA)
        _write(diagram, piece.symbol().upper(), centre, ink, radius / 28)
    for canvas, to_canvas in ((photo, on_photo), (diagram, on_diagram)):
        doubts = [_outline(to_canvas, chess.parse_square(name)) for name in reading.doubtful]
        cv2.polylines(canvas, doubts, True, DOUBT, 3, cv2.LINE_AA)
    for index, (file, rank) in enumerate(zip(chess.FILE_NAMES, chess.RANK_NAMES, strict=True)):
        _write(diagram, file, np.array([index + 1, 8.75]) * SQUARE, WHITE, 0.6)
        _write(diagram, rank, np.array([0.25, 8 - index]) * SQUARE, WHITE, 0.6)
    for name, corner in zip(("a8", "h8", "h1", "a1"), corners, strict=True):
        spot = np.clip(corner, 18, np.array(photo.shape[1::-1]) - 18)
        cv2.circle(photo, spot.astype(int).tolist(), 17, BLACK, -1, cv2.LINE_AA)
        _write(photo, name, spot, WHITE, 0.6)
    return np.hstack([photo, diagram])


def _fitted(image: Image, corners: Floats) -> tuple[Image, Floats]:
    """The board and its surroundings, HEIGHT high, and the corners there."""
    near = close_up(image, corners, margin=0.2)
    height, width = near.image.shape[:2]
    scale = min(HEIGHT / height, WIDEST / width)
    small = cv2.resize(
        near.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    top = (HEIGHT - len(small)) // 2
    padded = cv2.copyMakeBorder(small, top, HEIGHT - len(small) - top, 0, 0, cv2.BORDER_CONSTANT, value=BLACK)
    return np.asarray(padded, np.uint8), near.inward(corners) * scale + np.array([0, top])


def _outline(to_canvas: Floats, square: chess.Square) -> cv2.typing.MatLike:
    return project(to_canvas, CENTRES[square ^ 56] + BOARD / 8 - 0.5).round().astype(np.int32)


def _write(canvas: Image, text: str, centre: Floats, colour: Colour, size: float) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 2)
    origin = (int(centre[0] - width / 2), int(centre[1] + height / 2.5))
    cv2.putText(canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 2, cv2.LINE_AA)
