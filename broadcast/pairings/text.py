"""Pairings from CSV, from a pasted table, or from lines such as `1. White - Black`."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from ...game.errors import BoardcastError
from .columns import Columns, from_headings
from .draft import RESULT, Draft, check_length
from .table import (
    MAX_CELL,
    MAX_COLUMNS,
    MAX_TITLE_LINES,
    Line,
    has_headings,
    read_body,
    read_headed,
    read_unheaded,
    tidy,
)
from .words import is_bye, round_in

_SPACES = "  "
_PAIR = re.compile(
    rf"(?:(?i:board |bo\. ?|table )?(?P<board>[0-9]{{1,3}})(?:[.):;,] ?| ))?(?P<white>.+?) "
    rf"(?:(?P<between>{RESULT})|[-\u2013\u2014]|(?i:vs\.?|gegen|contre)|v) "
    rf"(?P<black>.+?)(?:[ ;,]+(?P<after>{RESULT}|\*))?"
)
_PAIR_COLUMNS: Columns = {("", "board"): 0, ("white", "name"): 1, ("black", "name"): 2, ("", "result"): 3}


def read_text(text: str) -> Draft:
    text = text.rstrip(" \t\n,;")  # spreadsheets may save thousands of empty rows
    check_length(text.count("\n"))
    for separator in ("\t", ";", ",", "|", _SPACES):
        if has_headings(list(islice(_lines(text, separator), MAX_TITLE_LINES))):
            return read_headed(list(_lines(text, separator)), strict_width=separator == ",")
    readings = (
        read_unheaded(_lines(text, separator)) if separator else _read_pairs(text)
        for separator in ("\t", ";", "|", None, ",", _SPACES)
    )
    if drafts := [draft for draft in readings if draft]:
        return max(drafts, key=lambda draft: sum(not is_bye(row.black.name) for row in draft.rows))
    raise BoardcastError(
        "no pairings were found: give PGN, TRF, a table with columns headed White and Black, "
        "or lines such as “Name - Name”"
    )


def _lines(text: str, separator: str) -> Iterator[Line]:
    """Those that are not blank."""
    if separator in text:
        for number, cells in _aligned(text) if separator == _SPACES else _separated(text, separator):
            if any(cell.strip() for cell in cells):
                yield Line(f"line {number}", [tidy(cell) for cell in cells[:MAX_COLUMNS]])


def _separated(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Line by line if a quote is left open, which would otherwise swallow the games after it."""
    lines = text.split("\n")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for cells in reader:
            if any("\n" in cell and separator in cell.partition("\n")[2] for cell in cells):
                for number in range(done, reader.line_num):
                    yield number + 1, lines[number].split(separator)
            else:
                yield done + 1, cells
            done = reader.line_num
    except csv.Error:
        raise BoardcastError(f"line {done + 1} has a cell that never ends; look for a stray quote") from None


def _aligned(text: str) -> Iterator[tuple[int, list[str]]]:
    """Columns that are set apart by spaces, cut where every row of the table has two."""
    lines = [line[: 2 * MAX_CELL].rstrip() for line in text.split("\n")]
    rows = {index for index, line in enumerate(lines) if _SPACES in line.strip() and re.search(r"\w", line)}
    inked = {column for index in rows for column, letter in enumerate(lines[index]) if letter != " "}
    starts = [column for column in sorted(inked) if not {column - 1, column - 2} & inked]
    for index, line in enumerate(lines):
        cells = [line[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]
        yield index + 1, cells if index in rows else [line]


def _read_pairs(text: str) -> Draft | None:
    """None unless at least half of the lines are games."""
    # A spreadsheet's single column comes with quotes and empty cells.
    bare = (re.sub(r'^"([^"]*)"$', r"\1", tidy(line).strip(" ,;")) for line in text.split("\n"))
    written = [(f"line {number}", line) for number, line in enumerate(bare, 1) if line]
    matches = [None if round_in(line)[0] else _PAIR.fullmatch(line) for _, line in written]
    games = [match for match in matches if match]
    if not games or 2 * len(games) < sum(not round_in(line)[0] for _, line in written) - 1:
        return None
    numbered = 2 * sum(bool(game["board"]) for game in games) > len(games)
    lines: list[Line] = []
    for (place, line), match in zip(written, matches, strict=True):
        if match is None or (numbered and not match["board"] and not is_bye(match["black"]) and not lines):
            lines.append(Line(place, ["", "", "", "", line]))
        elif not from_headings([match["white"], match["black"]]):
            white, black = (re.sub(r" ([1-3][0-9]{3})$", r" (\1)", match[side]) for side in ("white", "black"))
            lines.append(Line(place, [match["board"] or "", white, black, match["between"] or match["after"] or ""]))
    draft = Draft()
    read_body(draft, lines, _PAIR_COLUMNS)
    return draft
