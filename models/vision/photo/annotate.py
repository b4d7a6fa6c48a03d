"""Draws what was read from a photo, so that a person can check it."""

import chess
import cv2
import numpy as np

from ....game.reading import Floats
from ..geometry.homography import BOARD_CORNERS, SQUARE_CENTRES, Image, homography, project
from ..geometry.region import board_region
from .read import PhotoReading

DIAGRAM_SQUARE = 80
"""The side of a square in the diagram, in pixels."""
HEIGHT = 9 * DIAGRAM_SQUARE
MAX_PHOTO_WIDTH = 2 * HEIGHT
CORNER_NAMES = ("a8", "h8", "h1", "a1")

BgrColour = tuple[int, int, int]
WHITE = (255, 255, 255)
BLACK = (30, 30, 30)
GRID_COLOUR = (90, 220, 60)
DOUBT_COLOUR = (0, 120, 255)
LIGHT_SQUARE = (181, 217, 240)
DARK_SQUARE = (99, 136, 181)


def draw_reading(image: Image, reading: PhotoReading) -> Image:
    """Draw the photo under its grid, beside a diagram with White at the bottom.

    Doubtful squares are framed in orange on both. A photo through a wide-angle lens is straightened.
    """
    return np.hstack([_draw_photo(image, reading), _draw_diagram(reading)])


def _draw_photo(image: Image, reading: PhotoReading) -> Image:
    corners = np.array([reading.corners[name] for name in CORNER_NAMES])
    photo, corners = _fit_to_height(reading.lens.straighten(image), reading.lens.to_straight(corners))
    to_photo = homography(BOARD_CORNERS, corners)

    for square in chess.SQUARES:
        cv2.polylines(photo, [_square_outline(to_photo, square)], True, GRID_COLOUR, 1, cv2.LINE_AA)
    _frame_doubtful_squares(photo, to_photo, reading)

    for name, corner in zip(CORNER_NAMES, corners, strict=True):
        centre = np.clip(corner, 18, np.array(photo.shape[1::-1]) - 18)
        cv2.circle(photo, centre.astype(int).tolist(), 17, BLACK, -1, cv2.LINE_AA)
        _draw_text(photo, name, centre, WHITE, 0.6)
    return photo


def _draw_diagram(reading: PhotoReading) -> Image:
    diagram = np.full((HEIGHT, HEIGHT, 3), BLACK, np.uint8)
    to_diagram = homography(BOARD_CORNERS, (BOARD_CORNERS + 0.5) * DIAGRAM_SQUARE)

    for square in chess.SQUARES:
        is_light = chess.BB_LIGHT_SQUARES & chess.BB_SQUARES[square]
        cv2.fillConvexPoly(diagram, _square_outline(to_diagram, square), LIGHT_SQUARE if is_light else DARK_SQUARE)

    for square, piece in chess.Board(reading.fen).piece_map().items():
        centre = project(to_diagram, SQUARE_CENTRES[[chess.square_mirror(square)]])[0]
        fill, text_colour = (WHITE, BLACK) if piece.color == chess.WHITE else (BLACK, WHITE)
        radius = DIAGRAM_SQUARE * (2 if piece.piece_type == chess.PAWN else 3) // 8
        cv2.circle(diagram, centre.astype(int).tolist(), radius, fill, -1, cv2.LINE_AA)
        _draw_text(diagram, piece.symbol().upper(), centre, text_colour, radius / 28)
    _frame_doubtful_squares(diagram, to_diagram, reading)

    for index, (file, rank) in enumerate(zip(chess.FILE_NAMES, chess.RANK_NAMES, strict=True)):
        _draw_text(diagram, file, np.array([index + 1, 8.75]) * DIAGRAM_SQUARE, WHITE, 0.6)
        _draw_text(diagram, rank, np.array([0.25, 8 - index]) * DIAGRAM_SQUARE, WHITE, 0.6)
    return diagram


def _fit_to_height(image: Image, corners: Floats) -> tuple[Image, Floats]:
    """Return the board and its surroundings, HEIGHT pixels high, and the corners in that picture."""
    region = board_region(image, corners, margin=0.2)
    height, width = region.image.shape[:2]
    scale = min(HEIGHT / height, MAX_PHOTO_WIDTH / width)
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    scaled = cv2.resize(region.image, None, fx=scale, fy=scale, interpolation=interpolation)

    top = (HEIGHT - len(scaled)) // 2
    bottom = HEIGHT - len(scaled) - top
    padded = cv2.copyMakeBorder(scaled, top, bottom, 0, 0, cv2.BORDER_CONSTANT, value=BLACK)
    return np.asarray(padded, np.uint8), region.to_region(corners) * scale + np.array([0, top])


def _frame_doubtful_squares(canvas: Image, to_canvas: Floats, reading: PhotoReading) -> None:
    outlines = [_square_outline(to_canvas, chess.parse_square(name)) for name in reading.doubtful]
    cv2.polylines(canvas, outlines, True, DOUBT_COLOUR, 3, cv2.LINE_AA)


def _square_outline(to_canvas: Floats, square: chess.Square) -> cv2.typing.MatLike:
    outline = SQUARE_CENTRES[chess.square_mirror(square)] + BOARD_CORNERS / 8 - 0.5
    return project(to_canvas, outline).round().astype(np.int32)


def _draw_text(canvas: Image, text: str, centre: Floats, colour: BgrColour, size: float) -> None:
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 2)
    origin = (int(centre[0] - width / 2), int(centre[1] + height / 2.5))
    cv2.putText(canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 2, cv2.LINE_AA)
