"""Positions that no move leads to: a new game, or whatever the board shows after a long gap."""

from collections.abc import Iterator
from dataclasses import dataclass

import chess
import numpy as np

from . import starts
from .advance import MOST_PLIES
from .beam import Beam, Hypothesis
from .history import Kind, Looks, Step
from .placement import naturalness
from .reading import ORIENTATIONS, SIDES

NEW_GAME_COST = 13.0
JUMP_COST, UNPROMPTED_JUMP_COST, JUMP_COST_A_SQUARE = 9.0, 20.0, 2.5
"""Two squares cost what a ply does, so a few legal moves are always preferred to a jump."""
UNSEEN_TURN_COST = 12.0
LIKELIEST_ORIENTATIONS = 3


@dataclass(frozen=True)
class Circumstances:
    far_left_light: float
    new_camera: bool
    """The board has had to be found anew since the record last fitted it."""
    interrupted: bool
    """The board has been out of sight since the record last fitted it."""
    over: bool
    """No game is in progress."""
    fresh_start: bool
    """Whatever stands on the board now need not come from the last game."""


def new_games(beam: Beam, source: Hypothesis, game: int, far_left_light: float, cost: float) -> Iterator[Hypothesis]:
    """The pieces on their starting squares, whichever way round."""
    for orientation, order in enumerate(ORIENTATIONS):
        scores = beam.evidence.spell[order]
        shown = SIDES[scores.argmax(1)]
        if cost and ((shown > 0) & (shown != SIDES[starts.STANDARD])).sum() > MOST_PLIES + 2:
            continue
        boards, (array, _) = [chess.Board()], starts.likeliest_array(scores)
        if array.chess960 and not starts.is_mirrored(orientation) and starts.reads_as(scores, array):
            boards.append(array)
        for board in boards:
            price = cost + starts.CHESS960_COST * board.chess960 + starts.orientation_cost(orientation, far_left_light)
            hypothesis = beam.leap_to(source, Step(None, "start", board, beam.moment), price, orientation)
            hypothesis.game = game
            yield hypothesis


def jumps(
    beam: Beam, source: Hypothesis, circumstances: Circumstances, *, new_game: int | None, joining: bool
) -> Iterator[Hypothesis]:
    """Whatever position the picture shows, with either side to move.

    It follows on from the source if play could have led there. Otherwise it begins `new_game`; or, where none may
    begin, the pieces have been rearranged. `joining` says that the source is only a guess itself.
    """
    tip, spell, light = source.tip, beam.evidence.spell, circumstances.far_left_light
    shown = beam.evidence.latest.argmax(1)[ORIENTATIONS]
    if any(starts.is_being_set_up(cells) for cells in shown):
        return
    follows = [not (joining or circumstances.over) and starts.could_follow(tip.cells, cells) for cells in shown]
    distances = (SIDES[shown] != SIDES[tip.cells]).sum(1)

    def oddness(orientation: int) -> float:
        odd = starts.orientation_cost(orientation, light) - naturalness(shown[orientation]) / 2
        if joining:
            return odd
        turned = orientation != source.orientation and not circumstances.new_camera
        return odd + distances[orientation] / 2 + UNSEEN_TURN_COST * (turned + (not follows[orientation]))

    likeliest = sorted(range(len(ORIENTATIONS)), key=oddness)[:LIKELIEST_ORIENTATIONS]
    price = JUMP_COST if joining or circumstances.interrupted else UNPROMPTED_JUMP_COST
    price += JUMP_COST_A_SQUARE * float(distances.min())
    for orientation in likeliest:
        if (extra := oddness(orientation) - oddness(likeliest[0])) > NEW_GAME_COST:
            break
        kind: Kind = "gap" if follows[orientation] else "rearranged" if new_game is None else "joined"
        white = starts.position_seen(spell[ORIENTATIONS[orientation]], tip.board if kind == "gap" else None)
        looks = Looks(beam.evidence.latest[ORIENTATIONS[orientation]].astype(np.float32), np.ones(64, np.float32))
        black = white.copy()
        black.turn = chess.BLACK
        for board in [each for each in (white, black) if not each.was_into_check()] or [white]:
            step = Step(None if kind == "joined" else tip, kind, board, beam.moment)
            step.looks = looks
            hypothesis = beam.leap_to(source, step, price + extra, orientation)
            hypothesis.game = new_game if new_game is not None and kind == "joined" else source.game
            yield hypothesis
