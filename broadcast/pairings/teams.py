"""Reads pairings from a team event's board list, as chess-results.com and Swiss-Manager lay it out.

Each match has a heading with its teams. Below that is a row for each board, with the first team's
players on the left:

    Bo.  1   Alpha Club  Rtg   -  3   Gamma Club  Rtg   0 : 0
    1.1  FM  Abel, Ann   2300  -      Bell, Bob   2010
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from .columns import Columns, cell_at, columns_from_headings, count_filled
from .header_words import FIELDS, is_bye, plain_words, round_in
from .parsed import ParsedFile, ParsedGame
from .table import MAX_TITLE_ROWS, TableRow, parse_player, read_title, warn_of_skipped_row

COLOURS_ASSUMED = (
    "a team list does not show colours, so the first team of each match has White on the odd boards; "
    "swap all colours if your rules say otherwise"
)

_DASHES = ("-", "\u2013", "\u2014")
_MATCH_AND_BOARD = re.compile(r"[0-9]{1,3}[./][0-9]{1,2}")
_BOARD_LABEL = re.compile(r"(?:[0-9]{1,3} ?[./,] ?)?([0-9]{1,2})\.?")
"""A board's number within its match, with or without the match's number before it."""


@dataclass(frozen=True)
class _MatchHeading:
    """The heading of a team match. In `columns`, the team on the left is `white`."""

    left_team: str
    right_team: str
    columns: Columns
    dash_column: int
    """The column between the two sides."""


def has_team_matches(rows: Sequence[TableRow]) -> bool:
    """Whether there is a match's heading that starts with `Board`, or is above a board such as `1.1`."""
    for row, next_row in pairwise(rows[:MAX_TITLE_ROWS]):
        if _parse_match_heading(row.cells) is None:
            continue
        first_cell = next(cell for cell in row.cells if cell)
        if FIELDS.get(plain_words(first_cell)) == "board" or _MATCH_AND_BOARD.match(next_row.text):
            return True
    return False


def read_team_matches(rows: Sequence[TableRow]) -> ParsedFile:
    """Read a team list. Each round's rows get the hall's boards in order, even those with no players."""
    parsed = ParsedFile(warnings=[COLOURS_ASSUMED])
    round_ = ""
    hall_board = 0
    match_board = 0
    for heading, row in _rows_with_headings(rows):
        if heading is not None and _is_board_row(heading, row.cells):
            hall_board += 1
            match_board = _board_in_match(heading, row, previous=match_board)
            game = _parse_game(heading, row, match_board)
            game.round = round_
            game.board = str(hall_board)
            parsed.add(game)
        elif heading is None or round_in(row.text):
            next_round = read_title(parsed, row, round_)
            if next_round != round_:
                round_ = next_round
                hall_board = 0
        elif _parse_match_heading(row.cells) is not None:
            match_board = 0
        else:
            warn_of_skipped_row(parsed, row)
    return parsed


def _board_in_match(heading: _MatchHeading, row: TableRow, previous: int) -> int:
    label = _BOARD_LABEL.fullmatch(row.cells[heading.columns["", "board"]])
    if label is None:
        return previous + 1
    return max(previous + 1, int(label[1]))  # A spreadsheet turns 1.10 into 1.1.


def _parse_game(heading: _MatchHeading, row: TableRow, match_board: int) -> ParsedGame:
    values = row.values(heading.columns)
    left = parse_player(values, "white")
    left.team = heading.left_team
    right = parse_player(values, "black")
    right.team = heading.right_team

    result = values.get(("", "result"), "")
    if match_board % 2 == 1:
        return ParsedGame(row.location, white=left, black=right, result=result)
    return ParsedGame(row.location, white=right, black=left, result=result, is_black_first=True)


def _parse_match_heading(cells: Sequence[str]) -> _MatchHeading | None:
    """Read a row that has a word for the board, and then two numbered teams around a dash."""
    filled = [index for index, cell in enumerate(cells) if cell]
    dashes = [index for index in filled if cells[index] in _DASHES]
    if not dashes or not re.fullmatch(r"[^\W\d]+\.?", cells[filled[0]]) or columns_from_headings(cells):
        return None

    board_column = filled[0]
    dash_column = dashes[0]
    left = _team_columns(cells, "white", range(board_column + 1, dash_column))
    right = _team_columns(cells, "black", range(dash_column + 1, len(cells)))
    if left is None or right is None:
        return None
    if ("white", "title") not in left or not cells[left["white", "title"]].isdecimal():
        return None

    columns: Columns = {("", "board"): board_column, **left, **right}
    if filled[-1] not in columns.values():
        columns["", "result"] = filled[-1]
    return _MatchHeading(cells[columns["white", "name"]], cells[columns["black", "name"]], columns, dash_column)


def _team_columns(cells: Sequence[str], colour: str, span: range) -> Columns | None:
    """Find one team's columns in its half of a match's heading, or return None if it has no team.

    The players' names are below the team's name, and their titles below its number.
    """
    with_letters = [index for index in span if _has_letters(cells[index])]
    if not with_letters:
        return None
    name_column = with_letters[0]
    if FIELDS.get(plain_words(cells[name_column])) == "rating":  # The team has no name.
        name_column -= 1

    columns: Columns = {(colour, "name"): name_column}
    before_name = [index for index in range(span.start, name_column) if cells[index]]
    if before_name:
        columns[colour, "title"] = before_name[0]
    elif not is_bye(cells[name_column]):
        return None

    for index in range(name_column + 1, span.stop):
        field = FIELDS.get(plain_words(cells[index]))
        if field in ("rating", "fide_id", "federation"):
            columns.setdefault((colour, field), index)

    after_name = plain_words(cell_at(cells, name_column + 1))
    if after_name.isalpha() and after_name not in FIELDS:  # "Rtg", in a language that is not known.
        columns.setdefault((colour, "rating"), name_column + 1)
    return columns


def _is_board_row(heading: _MatchHeading, cells: Sequence[str]) -> bool:
    if cell_at(cells, heading.dash_column) not in _DASHES:
        return False
    return any(map(str.isdecimal, cells[heading.columns["", "board"]]))


def _rows_with_headings(rows: Sequence[TableRow]) -> Iterator[tuple[_MatchHeading | None, TableRow]]:
    """Yield each row with the heading of the match that it is in.

    On the web page, each name is a table of its own, which a browser copies as a separate line.
    Rows that were broken up in this way are joined again.
    """
    heading = None
    position = 0
    while position < len(rows):
        row = rows[position]
        position += 1
        new_heading = _parse_match_heading(row.cells)
        if new_heading is not None:
            heading = new_heading

        cells = list(row.cells)
        if heading is not None and _BOARD_LABEL.fullmatch(cells[0]):
            for colour in ("white", "black"):
                breaks_off_at_name = len(cells) == heading.columns[colour, "name"] + 1 and not cells[-1]
                if breaks_off_at_name:
                    position = _join_broken_row(cells, rows, position)
        yield heading, TableRow(row.location, cells)


def _join_broken_row(cells: list[str], rows: Sequence[TableRow], position: int) -> int:
    """Add to `cells` the name's line and the line after it. Returns the position of the next row."""
    if position < len(rows) and _is_lone_name(rows[position]):
        cells[-1] = rows[position].text
        position += 1
    if position < len(rows) and not _starts_new_row(rows[position]):
        cells += rows[position].cells
        position += 1
    return position


def _is_lone_name(row: TableRow) -> bool:
    return count_filled(row.cells) == 1 and _has_letters(row.text) and not round_in(row.text)


def _starts_new_row(row: TableRow) -> bool:
    is_title = len(row.cells) == 1 and _has_letters(row.text)
    is_heading = _parse_match_heading(row.cells) is not None
    return is_title or is_heading or bool(_MATCH_AND_BOARD.fullmatch(row.cells[0]))


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
