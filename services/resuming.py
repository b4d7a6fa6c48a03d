"""Whether a server that starts should take up a board's stored game, or leave it be and look for another."""

from contextlib import closing, suppress
from dataclasses import replace

import chess
from pydantic import ValidationError

from ..game.errors import BoardcastError
from ..game.events import fold
from ..game.fen import parse_fen
from ..game.notes import Notes
from ..game.record import Record
from ..models.vision.choice import Vision
from ..stream.source import Footage
from .follower import Follower
from .store import Store

CAMERA = "camera"
"""With which a live source's bookmarks are named."""
OPENING_SECONDS = 10.0
"""How far into a file its first position is looked for."""


def goes_on(store: Store, board: int, fen: str | None, mid_game: bool | None) -> bool:
    """With the board's last game, unless the FEN or the file shows that another is meant.

    `mid_game` is None unless the source is a file that has not been played before.
    """
    if fen is not None and parse_fen(fen).fen() not in store.start_positions(board):
        return False
    # After a game of a few plies, the tracker would take a new file's starting position for a takeback.
    return mid_game is None or (mid_game and fen is None)


def stored_notes(store: Store, board: int, footage: str, record: Record) -> Notes | None:
    """What the last tracker had in mind, if its times were on this source's clock. They are a help, never a need."""
    if not (found := store.notes(board)):
        return None
    taken_on, text = found
    if taken_on != footage and not (taken_on.startswith(CAMERA) and footage.startswith(CAMERA)):
        return None
    try:
        notes = Notes.model_validate_json(text)
    except ValidationError:  # Another release's.
        return None
    return notes.model_copy(update={"about": (record.game, *notes.about[1:])})  # A feed numbers games as it likes.


def opens_mid_game(footage: Footage, vision: Vision) -> bool:
    """As the second part of a recording does."""
    follower, due = Follower(vision=vision), 0.0
    with closing(footage.frames()) as frames, suppress(BoardcastError):  # Playing it will report any fault.
        for frame in frames:
            if frame.time >= due:
                events, due = follower.see(replace(frame, still=True)).events, frame.time + 1
                if follower.readings:
                    games = fold(events + follower.finish().events)
                    return bool(games) and chess.Board(games[-1].fen).pawns != chess.BB_RANK_2 | chess.BB_RANK_7
            if due > OPENING_SECONDS:
                break
    return False
