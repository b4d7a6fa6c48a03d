"""What a pairings file says, before any of it is checked. Every format is read into these classes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...game.errors import BoardcastError
from ..schemas.documents import ResultType

MAX_ROWS = 10_000
"""The most games, or rows of a table, that a file may have."""
MAX_QUOTED = 60

_SCORE = r"(?:1/2|0?[.,]5|[01½])"
RESULT_PATTERN = rf"(?:{_SCORE}[fk]?|[+-])\s*[-:\u2013\u2014]\s*(?:{_SCORE}[fk]?|[+-])"
"""Matches results such as `1-0` and `½ : ½`, and forfeits such as `+:-` and `1F-0F`."""


@dataclass
class ParsedPlayer:
    """A player's details as they were written."""

    name: str = ""
    title: str = ""
    rating: str = ""
    fide_id: str = ""
    federation: str = ""
    start_number: str = ""
    team: str = ""


@dataclass
class ParsedGame:
    """A pairing as it was written. It may turn out to be a bye."""

    location: str
    """Where the pairing is in the file, such as `line 7`."""
    white: ParsedPlayer
    black: ParsedPlayer
    round: str = ""
    """The round, such as `3`, or the round and the board, such as `3.12`."""
    board: str = ""
    result: str = ""
    result_type: ResultType | None = None
    """Set where the format says more than the result's text does."""
    is_black_first: bool = False
    """The result gives Black's score first, as on a team list's even boards."""
    event: str = ""
    site: str = ""
    time_control: str = ""

    @property
    def has_result(self) -> bool:
        return bool(re.fullmatch(rf"{RESULT_PATTERN}|1/2|[½=]|draw|remis", self.result.strip(), re.IGNORECASE))

    @property
    def is_forfeit(self) -> bool:
        return self.has_result and bool(re.search(r"[+fk]|^-|-$", self.result.strip(), re.IGNORECASE))


@dataclass
class ParsedFile:
    """The games of a file, and what it says about the event as a whole."""

    games: list[ParsedGame] = field(default_factory=list)
    absences: list[ParsedGame] = field(default_factory=list)
    """Rounds for which a player has neither an opponent nor a point. Only the results need them."""
    event: str = ""
    site: str = ""
    time_control: str = ""
    warnings: list[str] = field(default_factory=list)
    board_warnings: list[str] = field(default_factory=list)
    """Warnings that matter only if the games are to be put on boards."""

    def add(self, game: ParsedGame) -> None:
        """Add a game. Raises BoardcastError if there are too many."""
        self.games.append(game)
        check_row_count(len(self.games))


def check_row_count(count: int) -> None:
    if count > MAX_ROWS:
        raise BoardcastError(f"the file has more than {MAX_ROWS:,} rows or games; export only the round to be played")


def common_value(values: Iterable[str]) -> str:
    """Return the one value that all have, ignoring blanks, or "" if they differ."""
    distinct = {value.strip() for value in values} - {"", "?", "-"}
    return distinct.pop() if len(distinct) == 1 else ""


def site_unless_url(site: str) -> str:
    """Return a site's name, or "" for a web address, which names no venue."""
    return "" if "://" in site else site


def quoted(text: str) -> str:
    """Put a file's text in quotes for a message, and shorten it if it is long."""
    if len(text) > MAX_QUOTED:
        return f"“{text[:MAX_QUOTED]}…”"
    return f"“{text}”"
