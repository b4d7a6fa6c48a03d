"""Boardcast: point a camera at a chess board and the game writes itself down.

The public names are those of `boardcast.services.api`, and all of them can be imported from here:

    from boardcast import record, to_pgn

The five folders beside this file install as its subpackages. Read docs/internals/architecture.md first.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .services.api import (
        Answer,
        BoardcastError,
        Incomplete,
        PhotoReading,
        Ply,
        Record,
        ReviewedGame,
        Server,
        follow,
        read_photo,
        record,
        review,
        suggest,
        to_pgn,
    )

__all__ = [
    "Answer",
    "BoardcastError",
    "Incomplete",
    "PhotoReading",
    "Ply",
    "Record",
    "ReviewedGame",
    "Server",
    "follow",
    "read_photo",
    "record",
    "review",
    "suggest",
    "to_pgn",
]


def __getattr__(name: str) -> object:
    """Import the API at first use, so that `boardcast --help` does not wait for the networks' libraries."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".services.api", __name__), name)
