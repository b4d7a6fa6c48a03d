"""Spoilers of what happens when: speed, cuts, holes, takebacks, and what follows the game."""

from dataclasses import replace

import chess
import cv2
import numpy as np
from boardcast.models.vision.geometry.homography import homography

from benchmarks.spoiled.film import Shot, SpoiledFilm, shots_of
from benchmarks.spoiled.obstacles import draw_diagram, hand_moves, other_game
from benchmarks.spoiled.stills import load_stills

SEQUELS = {
    "bgu_game2": "bgu_game5",
    "bgu_game5": "bgu_game6",
    "bgu_game6": "bgu_game4",
    "butler_game15": "butler_game4",
    "butler_game9": "butler_game4",
    "cvchess_1": "cvchess_3",
    "cvchess_3": "cvchess_1",
    "stonewall_a": "stonewall_d",
    "stonewall_d": "stonewall_a",
    "uiuc_2a": "uiuc_1",
}
"""For each of these games, another on the same set."""
SEQUEL_PLIES = 24


def blitz(film: SpoiledFilm, hands: bool) -> None:
    film.fps = 10
    for shot in film.shots[1:-1]:
        shot.seconds = 0.4
    if hands:
        hand_moves(film, 0.16)


def timelapse(film: SpoiledFilm) -> None:
    """Two frames a second, played at 30."""
    film.fps = 2
    film.speed = 15
    hand_moves(film)


def slideshow(film: SpoiledFilm) -> None:
    """Each still is one frame of a video, at 15 a second."""
    film.fps = 1
    film.speed = 15
    for shot in film.shots:
        shot.seconds = 1


def cutaways(film: SpoiledFilm, to: str) -> None:
    """Every ninth still starts a cutaway of two: to a `studio`, to another `board`, or to a `diagram` of this game."""
    other = other_game(film)
    studio = cv2.resize(film.rng.integers(30, 220, (5, 8, 3), np.uint8), film.size, interpolation=cv2.INTER_CUBIC)
    for start in range(7, len(film.shots) - 4, 9):
        for index in (start, start + 1):
            image = studio.copy()
            if to == "board":
                image = cv2.resize(other.stills[min(index + 6, len(other.stills) - 1)], film.size)
            elif to == "diagram":
                drawn = draw_diagram(film.game.board(film.game.plies[index - 5]), min(film.size) // 9)
                image[20 : 20 + len(drawn), 60 : 60 + len(drawn)] = drawn
            film.shots[index] = Shot(image, film.shots[index].seconds + 4)


def late_start(film: SpoiledFilm, low: int, high: int) -> None:
    """The camera is switched on after so many stills."""
    first = min(int(film.rng.integers(low, high + 1)), len(film.shots) - 8)
    film.shots = film.shots[first:]
    film.shots[0].seconds += 3


def outage(
    film: SpoiledFilm, picture: str, low: int = 10, high: int = 20, at_end: bool = False, seconds: int = 180
) -> None:
    """For so many stills, the camera sends `none`, or `black`, or a `frozen` picture."""
    count = min(int(film.rng.integers(low, high + 1)), len(film.shots) - 10)
    first = len(film.shots) - count if at_end else (len(film.shots) - count) // 2
    held = film.shots[first - 1].image
    pictures = {"none": None, "black": np.zeros_like(held), "frozen": held}
    film.shots[first : first + count] = [Shot(pictures[picture], seconds)]


def leave_out(film: SpoiledFilm, stills: range | None = None) -> None:
    """Stills are missing, and no time passes. By default, 8 to 10 plies go unseen."""
    if stills is None:
        count = int(film.rng.integers(7, 10))
        first = int(film.rng.integers(6, len(film.shots) - count - 4))
        stills = range(first, first + count)
    del film.shots[stills.start : stills.stop]


def _push_a_pawn(film: SpoiledFilm, board: chess.Board) -> bool:
    """Play a pawn move on the wing that the game never had. Returns False if there is none."""
    pushes = [
        move
        for move in board.legal_moves
        if board.piece_type_at(move.from_square) == chess.PAWN
        and abs(move.to_square - move.from_square) == 8
        and move.uci()[0] in "abch"
        and move.promotion is None
        and move.uci() not in film.game.moves
    ]
    if not pushes:
        return False
    board.push(sorted(pushes, key=chess.Move.uci)[film.rng.integers(len(pushes))])
    return True


def analysis(film: SpoiledFilm, low: int, high: int, stepwise: bool) -> None:
    """After a resignation the players go back so many stills, and try six pawn moves that were never played."""
    game = film.game
    base = len(game.stills) - 1 - int(film.rng.integers(low, high + 1))
    film.shots[-1].seconds = 30
    if stepwise:
        film.shots += [Shot(still, 1.5) for still in game.stills[-2:base:-1]]
    film.shots.append(Shot(game.stills[base], 4))

    board = game.board(game.plies[base])
    for _ in range(6):
        if _push_a_pawn(film, board):
            film.shots.append(Shot(game.stage(base, board), 3))
    film.shots[-1].seconds = 20


def takeback(film: SpoiledFilm) -> None:
    """In the middle of the game, one or two pawn moves are played and taken back."""
    game = film.game
    base = int(film.rng.integers(4, len(game.stills) - 6))
    board = game.board(game.plies[base])
    tried = []
    for _ in range(film.rng.integers(1, 3)):
        if _push_a_pawn(film, board):
            tried.append(game.stage(base, board))

    back = [*reversed(tried[:-1]), game.stills[base]]
    film.shots[base + 1 : base + 1] = [Shot(still, 3) for still in tried] + [Shot(still, 2) for still in back]


def second_game(film: SpoiledFilm, first: int) -> None:
    """Another game follows on the same set. Its stills before `first` are unseen, as when arms hide the setting up."""
    other = load_stills(film.folder.parent / SEQUELS[film.folder.name], SEQUEL_PLIES)
    warp = homography(other.corners, film.game.corners)
    stills = [cv2.warpPerspective(still, warp, film.size, borderMode=cv2.BORDER_REPLICATE) for still in other.stills]
    film.games.append(replace(other, stills=stills))
    film.shots[-1].seconds = 4
    film.shots += shots_of(film.games[1], 1, film.rng)[first:]


def cut_into_game(film: SpoiledFilm, sequel: str | None = None, first: int | None = None) -> None:
    """The picture is black for 11 s, and then shows another game, from its still `first` on."""
    other = load_stills(film.folder.parent / (sequel or SEQUELS[film.folder.name]), SEQUEL_PLIES + 6)
    if first is None:
        first = min(int(film.rng.integers(8, 15)), len(other.stills) - 6)
    film.games.append(replace(other, stills=[cv2.resize(still, film.size) for still in other.stills]))
    film.shots[-1].seconds = 4
    film.shots.append(Shot(np.zeros_like(film.game.stills[0]), 11))
    film.shots += shots_of(film.games[1], 1, film.rng)[first:]


def quick_reset(film: SpoiledFilm) -> None:
    """The last position stands for a second and a half, hand included, and then the pieces are set up again."""
    film.shots[-1].seconds = 1.5
    film.shots.append(Shot(film.game.stills[0], 15))
    hand_moves(film)
