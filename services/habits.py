"""What the trained models know of how people play, lent to the tracker. Each is loaded when first needed."""

from functools import cache

import chess

from ..game.notes import Notes
from ..game.reading import Cells, Floats
from ..game.record import Record
from ..game.tracker import Tracker
from ..models.moves.human import HumanModel
from ..models.vision.placements import Played, search

CLUB_RATING = 1600

_human_model, _played = cache(HumanModel), cache(Played)


def informed_tracker(
    start: chess.Board | None = None, resume: Record | None = None, notes: Notes | None = None
) -> Tracker:
    return Tracker(start, resume=resume, notes=notes, prior=_club_player, placer=_likeliest_in_play)


def _club_player(board: chess.Board) -> dict[chess.Move, float]:
    return _human_model().probabilities(board, CLUB_RATING)


def _likeliest_in_play(scores: Floats) -> Cells:
    placements, totals = search(_played(), scores, lawful=True)
    return placements[totals.argmax()]
