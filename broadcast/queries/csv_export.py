"""Writes the archive's games as CSV that spreadsheets open correctly and safely."""

import csv
import io
from collections.abc import Iterable
from datetime import datetime

from ..schemas.documents import UPLOAD_BOARD
from ..schemas.messages import Listing, Person

_PLAYER_COLUMNS = ("", " title", " rating", " FIDE id", " federation")
HEADINGS = (
    *("Date", "Time", "Event", "Site", "Round", "Board", "Game"),
    *(colour + column for colour in ("White", "Black") for column in _PLAYER_COLUMNS),
    *("Result", "Plies", "ECO", "Opening", "Time control", "Status", "Doubts", "Signed"),
)
_RESULTS = {"1-0": "1\u20130", "0-1": "0\u20131", "1/2-1/2": "½\u2013½", "0-0": "0\u20130"}
"""Results have an en dash, since spreadsheets would take them for dates if they had a hyphen."""
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_BYTE_ORDER_MARK = "\ufeff"


def csv_headings() -> str:
    """Return the file's first line. Send the file as UTF-8: the byte order mark tells Excel so."""
    return _BYTE_ORDER_MARK + _format_line(HEADINGS)


def csv_line(game: Listing) -> str:
    """Return a game's line, with a cell for each of `HEADINGS`."""
    sheet = game.sheet
    cells = [
        *_date_and_time(game),
        sheet.event,
        sheet.site,
        sheet.round,
        None if game.board == UPLOAD_BOARD else game.board,
        game.game,
        *_player_cells(sheet.white),
        *_player_cells(sheet.black),
        _RESULTS.get(game.result),
        game.plies,
        None if game.opening is None else game.opening.eco,
        None if game.opening is None else game.opening.name,
        sheet.time_control,
        game.status.replace("_", " "),
        game.doubts,
        "yes" if game.signed else "no",
    ]
    return _format_line(cells)


def _date_and_time(game: Listing) -> tuple[str, str]:
    if game.sheet.date is not None:
        known_part = game.sheet.date.partition("?")[0].rstrip(".")
        return known_part.replace(".", "-"), ""

    started = datetime.fromtimestamp(game.started)
    return f"{started:%Y-%m-%d}", f"{started:%H:%M}"


def _player_cells(person: Person | None) -> tuple[object, ...]:
    if person is None:
        return (None,) * len(_PLAYER_COLUMNS)
    return person.name, person.title, person.rating, person.fide_id, person.federation


def _format_line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_escape_formulas, cells))
    return line.getvalue()


def _escape_formulas(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    Where Excel splits lines at semicolons, it ignores quotes that do not start a cell. So a new
    cell, and a formula, may also start after any semicolon.
    """
    if not isinstance(cell, str):
        return cell

    parts = " ".join(cell.split()).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part for part in parts)
