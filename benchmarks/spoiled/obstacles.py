"""Spoilers that put something else in the picture: hands, people, things on the table, and other boards."""

import math
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from pathlib import Path

import av
import chess
import cv2
import numpy as np
from boardcast.game.reading import Floats
from boardcast.models.vision.geometry.homography import BOARD_CORNERS, crop_around
from cv2.typing import MatLike
from numpy.typing import NDArray

from benchmarks.spoiled.film import FrameTime, SpoiledFilm
from benchmarks.spoiled.stills import TABLE_COLOUR, StillGame, load_stills

ARM_CLIP = "nandovm_italian/video.mp4"
ARM_FRAME = 114
ARM_SQUARE_PIXELS = 52
ARM_OUTLINE = [
    (133, 325), (143, 314), (215, 322), (255, 331), (310, 327), (380, 311), (483, 287), (483, 418), (400, 409),
    (320, 407), (260, 414), (215, 432), (135, 434), (117, 424), (132, 405), (126, 388), (135, 372), (114, 364),
    (120, 348), (150, 345),
]  # fmt: skip
FINGERTIPS = (40, 95)
"""Where the fingers hold a piece, in the arm's cut-out."""


@cache
def _arm_cutout(games: Path) -> MatLike:
    """A real hand and forearm as BGRA, with the fingers at the left, drawn out to reach across a board."""
    with av.open(str(games / ARM_CLIP)) as clip:
        frame = next(frame for index, frame in enumerate(clip.decode(video=0)) if index == ARM_FRAME)
        image = frame.to_ndarray(format="bgr24")
    mask = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [np.array(ARM_OUTLINE, np.int32)], 255)
    arm = np.dstack([image, cv2.GaussianBlur(mask, (5, 5), 0)])[280:440, 108:480]
    return np.hstack([arm[:, :270], cv2.resize(arm[:, 270:], (600, arm.shape[0]))])


def _lay_arm(film: SpoiledFilm, frame: MatLike, tip: Floats, shoulder: Floats) -> MatLike:
    arm = _arm_cutout(film.folder.parent)
    right, down = shoulder - tip
    angle = -math.degrees(math.atan2(down, right))
    warp = cv2.getRotationMatrix2D(FINGERTIPS, angle, film.game.square_pixels / ARM_SQUARE_PIXELS)
    warp[:, 2] += tip - FINGERTIPS

    frame = np.array(frame, np.uint8)
    part, origin = crop_around(frame, cv2.transform((BOARD_CORNERS / 8 * arm.shape[1::-1])[None], warp)[0])
    warp[:, 2] -= origin
    layer = cv2.warpAffine(arm, warp, part.shape[1::-1])
    alpha = layer[..., 3] / np.float32(255)
    part[:] = cv2.blendLinear(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), part, alpha, 1 - alpha)
    return frame


def hand_moves(film: SpoiledFilm, reach_seconds: float = 0.6) -> None:
    """The arm comes to the piece as a shot ends, and leaves its new square as the next begins."""
    shot_before = {after: before for before, after in pairwise(film.shots)}
    centres = film.game.centres()
    white_seat, black_seat = film.game.pixels((5, -2.5), (3, 10.5))
    white_starts = chess.Board(film.game.start_fen).turn

    def effect(frame: MatLike, now: FrameTime) -> MatLike:
        before = shot_before.get(now.shot)
        remaining = now.shot.seconds - now.within
        if now.shot.move is not None and remaining < reach_seconds:
            mover, square, away = now.shot, now.shot.move.from_square, remaining / reach_seconds
        elif before is not None and before.move is not None and now.within < reach_seconds:
            mover, square, away = before, before.move.to_square, now.within / reach_seconds
        else:
            return frame

        assert mover.shows is not None
        _, ply = mover.shows
        seat = white_seat if (ply % 2 == 0) == white_starts else black_seat
        return _lay_arm(film, frame, centres[square] + (seat - centres[square]) * 0.8 * away**2, seat)

    film.effects.append(effect)


def hand_rests(film: SpoiledFilm) -> None:
    """A hand lies on a corner from the tenth second on."""
    sway = film.wave(0.05, 0.3)
    places = [((6.2, 1.4), (10, -1)), ((6.2, 6.6), (10, 9))]
    tip, seat = film.game.pixels(*places[film.rng.integers(2)])

    def effect(frame: MatLike, now: FrameTime) -> MatLike:
        return _lay_arm(film, frame, tip + sway(now.seconds), seat) if now.seconds > 10 else frame

    film.effects.append(effect)
    film.hide_under(_lay_arm(film, np.zeros_like(film.game.stills[0]), tip, seat).max(2) > 0)


def hidden_at_end(film: SpoiledFilm) -> None:
    """A hand lies over both squares of the last move, from before it is made until the footage ends."""
    move = chess.Move.from_uci(film.game.moves[-1])
    source, target = film.game.centres()[[move.from_square, move.to_square]]
    tip = target + (target - source) * 0.6 * film.game.square_pixels / np.linalg.norm(target - source)
    since = film.seconds - film.shots[-1].seconds - 0.5
    film.shots[-1].shows = None
    film.effects.append(lambda frame, now: _lay_arm(film, frame, tip, source) if now.seconds > since else frame)


def spectator(film: SpoiledFilm) -> None:
    """Somebody crosses every 20 s, and every other time stops in front of the board for 7 s."""
    width, height = film.size

    def crossing(seconds: float) -> float | None:
        """How far across the person is, from 0 to 1. None if nobody is there."""
        turn, since = divmod(seconds - 10, 20)
        stay = 7 * (turn % 2)
        if turn < 0 or since > 3 + stay or seconds > film.seconds - 6:
            return None
        stood = min(max(since - 1.5, 0), stay)
        return (since - stood) / 3

    def effect(frame: MatLike, now: FrameTime) -> MatLike:
        place = crossing(now.seconds)
        if place is None:
            return frame
        x = round(width * (-0.3 + 1.6 * place) + 4 * math.sin(3 * now.seconds))
        frame = cv2.ellipse(frame.copy(), (x, height), (width // 4, height * 3 // 4), 0, 0, 360, (70, 45, 40), -1)
        return cv2.circle(frame, (x, height // 6), width // 11, (30, 40, 60), -1)

    film.effects.append(effect)
    start = 0.0
    for shot in film.shots:
        places = [crossing(seconds) for seconds in np.arange(start, start + shot.seconds, 1 / film.fps)]
        if all(place is not None and 0.2 < place < 0.8 for place in places):
            shot.shows = None
        start += shot.seconds


def cover_corner(film: SpoiledFilm, thing: str) -> None:
    """A cup, a clock or a scoresheet lies over one corner of the board."""
    is_flipped = BOARD_CORNERS[film.rng.integers(4)] > 0

    def pixels(*points: tuple[float, float]) -> NDArray[np.int32]:
        return film.game.pixels(*np.where(is_flipped, 8 - np.array(points), points)).astype(np.int32)

    def draw(still: MatLike) -> MatLike:
        still = still.copy()
        if thing == "cup":
            centre = pixels((0.4, 0.5))[0].tolist()
            radius = round(film.game.square_pixels * 0.85)
            cv2.circle(still, centre, radius, (225, 228, 230), -1)
            cv2.circle(still, centre, radius * 3 // 4, (25, 45, 80), -1)
        elif thing == "clock":
            cv2.fillConvexPoly(still, pixels((-1, -0.5), (1.1, -0.5), (1.1, 2.9), (-1, 2.9)), (35, 30, 110))
            cv2.fillConvexPoly(still, pixels((0, 0), (0.8, 0), (0.8, 2.4), (0, 2.4)), (150, 170, 160))
        else:
            cv2.fillConvexPoly(still, pixels((-1, -1), (2.1, -1), (2.1, 2), (-1, 2)), (228, 232, 232))
            for y in np.arange(-0.8, 2, 0.25):
                start, end = pixels((-0.8, y), (1.9, y)).tolist()
                cv2.line(still, start, end, (140, 130, 130))
        return still

    film.change_stills(draw)
    film.hide_under(draw(np.zeros_like(film.game.stills[0])).max(2) > 0)


def other_game(film: SpoiledFilm) -> StillGame:
    """Another real game, played on a roll-up board."""
    games = (load_stills(film.folder.parent / name, 30) for name in ("butler_game9", "butler_game4"))
    return next(game for game in games if game.moves[:6] != film.game.moves[:6])


def _board_crop(game: StillGame, still: MatLike) -> MatLike:
    x, y, width, height = cv2.boundingRect(game.corners)
    margin = round(0.4 * game.square_pixels)
    return still[max(y - 2 * margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]


def _add_panel(film: SpoiledFilm, panel: Callable[[FrameTime], MatLike], share: float) -> None:
    """The board takes the left of the picture, and the panel so much of the right."""
    width, height = film.size
    left = width - round(width * share)

    def fit(still: MatLike) -> MatLike:
        crop = _board_crop(film.game, still)
        zoom = min(left / crop.shape[1], height / crop.shape[0])
        return cv2.warpAffine(crop, np.eye(2, 3) * zoom, film.size, borderValue=TABLE_COLOUR)

    def effect(frame: MatLike, now: FrameTime) -> MatLike:
        frame = frame.copy()
        part = panel(now)[:height, : width - left]
        frame[: part.shape[0], left : left + part.shape[1]] = part
        return frame

    film.change_stills(fit)
    film.effects.append(effect)


def neighbour(film: SpoiledFilm) -> None:
    """Part of the next table's board is in the picture."""
    other = other_game(film)
    crops = [_board_crop(other, still) for still in other.stills]
    _add_panel(film, lambda now: crops[min(int(now.seconds / 4), len(crops) - 1)], 0.3)


def draw_diagram(board: chess.Board, cell: int) -> MatLike:
    """A flat drawing of a position, with squares of so many pixels."""
    image = np.zeros((8 * cell, 8 * cell, 3), np.uint8)
    for square in chess.SQUARES:
        rank, file = divmod(square, 8)
        tile = image[(7 - rank) * cell : (8 - rank) * cell, file * cell : (file + 1) * cell]
        tile[:] = (181, 217, 240) if (file + rank) % 2 else (99, 136, 181)
        piece = board.piece_at(square)
        if piece is None:
            continue

        body = (250,) * 3 if piece.color == chess.WHITE else (20,) * 3
        ink = (20,) * 3 if piece.color == chess.WHITE else (250,) * 3
        head = 0.42 if piece.piece_type == chess.PAWN else 0.25
        cone = (np.array([(0.22, 0.88), (0.78, 0.88), (0.5, head)]) * cell).astype(np.int32)
        cv2.polylines(cv2.fillConvexPoly(tile, cone, body), [cone], True, (0, 0, 0))
        cv2.circle(tile, (cell // 2, round(cell * head)), cell // 6, body, -1)
        if piece.piece_type != chess.PAWN:
            cv2.putText(tile, piece.symbol().upper(), (cell * 3 // 8, cell * 5 // 6), 0, cell / 110, ink)
    return image


def diagram(film: SpoiledFilm, share: float) -> None:
    """A drawn board, two plies behind, stands beside the real one."""
    cell = min(round(film.size[0] * share), film.size[1]) // 8
    plies = {shot: shot.shows[1] for shot in film.shots if shot.shows is not None}
    drawn = {shot: draw_diagram(film.game.board(max(ply - 2, 0)), cell) for shot, ply in plies.items()}
    _add_panel(film, lambda now: drawn[now.shot], share)
