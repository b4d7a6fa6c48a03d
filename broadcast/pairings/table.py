"""Reads pairings from rows of cells, whether they came from a spreadsheet or from pasted text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import islice, pairwise
from typing import Any

from ...game.errors import BoardcastError
from .columns import (
    ColumnKey,
    Columns,
    add_unheaded_columns,
    cell_at,
    columns_from_cells,
    columns_from_headings,
    count_filled,
    describe_other_list,
)
from .header_words import TITLES, is_bye, looks_like_a_name, plain_words, round_in, split_at_round
from .parsed import ParsedFile, ParsedGame, ParsedPlayer, quoted

MAX_COLUMNS = 64
MAX_CELL_LENGTH = 300
MAX_TITLE_ROWS = 120
"""The first headings must come within this many rows that are not blank."""
SAMPLE_ROWS = 200
"""This many rows are used to guess what a column with no heading holds."""

_NOT_AN_EVENT_NAME = re.compile(
    r"chess.results|last update|pairings?\b|paarung|appariement|emparejam|^#|^sep=", re.IGNORECASE
)
_FOOTNOTE_MARK = re.compile(r"\s*\*+\)?$")
"""chess-results.com puts `*)` after a player who has a fixed board."""
_TRAILING_BRACKETS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$")
_POINTS_OR_UNRATED = re.compile(r"[0-9]{1,2}\.[05]|[0-9]?½|[0-9]|(?i:unr\.?|unrated)")


@dataclass(frozen=True)
class TableRow:
    """One row of a table that is not blank."""

    location: str
    """Where the row is in the file, such as `line 7`."""
    cells: Sequence[str]

    @property
    def text(self) -> str:
        return " ".join(cell for cell in self.cells if cell)

    def values(self, columns: Columns) -> dict[ColumnKey, str]:
        """Return the row's cells by what they hold."""
        return {key: cell_at(self.cells, index) for key, index in columns.items()}


def clean_cell(cell: str) -> str:
    """Remove what spreadsheets add to keep a cell as text, and make digits and wide letters ASCII."""
    text = " ".join(cell[:MAX_CELL_LENGTH].split())
    text = re.sub(r"[\uff01-\uff5e]|(?![0-9])\d", _as_ascii, text)
    return re.sub(r"""^'(?=[-=+@0-9])|^="(.*)"$""", r"\1", text)


def _as_ascii(match: re.Match[str]) -> str:
    character = match[0]
    if character.isdecimal():
        return str(int(character))
    return unicodedata.normalize("NFKC", character)


def has_headings(rows: Sequence[TableRow]) -> bool:
    return any(columns_from_headings(row.cells) for row in rows[:MAX_TITLE_ROWS])


def read_with_headings(rows: Sequence[TableRow], *, strict_width: bool = False) -> ParsedFile:
    """Read a table that has headings. They may come again, as they do above each round.

    With `strict_width`, a row with more cells than the headings raises BoardcastError.
    """
    columns_at: dict[int, Columns] = {}
    for index, row in enumerate(rows):
        columns = columns_from_headings(row.cells)
        if columns is not None:
            columns_at[index] = columns

    parsed = ParsedFile()
    round_ = ""
    for row in rows[: min(columns_at)]:
        round_ = read_title(parsed, row, round_)

    for start, end in pairwise([*columns_at, len(rows)]):
        headings = rows[start].cells
        body = rows[start + 1 : end]
        if strict_width and count_filled(headings) > 1:
            _check_width(body, len(headings))
        add_unheaded_columns(columns_at[start], headings, [row.cells for row in body[:SAMPLE_ROWS]])
        round_ = read_games(parsed, body, columns_at[start], round_)
    return parsed


def _check_width(rows: Sequence[TableRow], width: int) -> None:
    for row in rows:
        if any(row.cells[width:]):
            raise BoardcastError(
                f"{row.location} has more cells than the headings; put quotes round any name that has a comma"
            )


def read_without_headings(all_rows: Iterable[TableRow]) -> ParsedFile | None:
    """Read a table by the look of its cells. Returns None if it does not look like pairings."""
    remaining = iter(all_rows)
    rows = list(islice(remaining, SAMPLE_ROWS))
    columns = columns_from_cells([row.cells for row in rows])
    if columns is None:
        return None
    rows += remaining

    parsed = ParsedFile()
    parsed.warnings.append("no headings were recognised, so the first name of each line is taken to be White's")

    # If the first row has words where numbers belong, it is headings in a language that is not known.
    first = next(row for row in rows if count_filled(row.cells) > 1)
    numeric_cells = [cell for (_, field), cell in first.values(columns).items() if field in ("board", "rating")]
    if numeric_cells and all(re.fullmatch(r"\D+", cell) for cell in numeric_cells):
        parsed.warnings.append(f"{first.location} was taken for headings: {quoted(first.text)}")
        rows = [row for row in rows if row is not first]

    read_games(parsed, rows, columns)
    if ("", "board") not in columns and not any(map(_has_two_names, parsed.games)):
        return None
    return parsed


def _has_two_names(game: ParsedGame) -> bool:
    return looks_like_a_name(game.white.name) and looks_like_a_name(game.black.name)


def read_games(parsed: ParsedFile, rows: Sequence[TableRow], columns: Columns, round_: str = "") -> str:
    """Add the games among these rows. They begin in `round_`; returns the round that they end in."""
    for row in rows:
        values = row.values(columns)
        white = parse_player(values, "white")
        black = parse_player(values, "black")
        has_one_cell = count_filled(row.cells) == 1
        has_player = any(plain_words(player.name) or player.name == "?" for player in (white, black))
        is_round_title = (has_one_cell or not has_player) and bool(round_in(row.text))
        is_first_title = has_one_cell and not parsed.games and not parsed.event

        if is_round_title or is_first_title:
            round_ = read_title(parsed, row, round_)
        elif not has_player:
            warn_of_skipped_row(parsed, row)
        else:
            if values.get(("", "round")):  # A merged cell gives the round only in its first row.
                round_ = values["", "round"]
            details: dict[str, Any] = {
                name: values.get(("", name), "") for name in ("board", "result", "event", "site", "time_control")
            }
            parsed.add(ParsedGame(row.location, white, black, round=round_, **details))
    return round_


def warn_of_skipped_row(parsed: ParsedFile, row: TableRow) -> None:
    if plain_words(row.text):
        parsed.warnings.append(f"{row.location} is not a pairing, and was skipped: {quoted(row.text)}")


def refuse_other_lists(rows: Sequence[TableRow]) -> None:
    """Raise BoardcastError for a table that has two columns of names and yet holds no games."""
    for row in rows[:MAX_TITLE_ROWS]:
        description = describe_other_list(row.cells)
        if description is not None:
            raise BoardcastError(f"no pairings were found: this is a list of {description}")


def read_title(parsed: ParsedFile, row: TableRow, current_round: str) -> str:
    """Return the round that a title names, or else `current_round`.

    The first title above the games is taken as the event's name.
    """
    before, round_ = split_at_round(row.text)
    is_first = not parsed.event and not parsed.games
    if is_first and plain_words(before) and not _NOT_AN_EVENT_NAME.search(before):
        parsed.event = before
    return round_ if round_ else current_round


def parse_player(values: dict[ColumnKey, str], colour: str) -> ParsedPlayer:
    """Read one player's cells. The name's cell may hold details too, as in `GM Abel, Ann (2500)`."""
    player = ParsedPlayer(**{field.name: values.get((colour, field.name), "") for field in fields(ParsedPlayer)})
    player.name = _FOOTNOTE_MARK.sub("", player.name)
    if is_bye(player.name):
        return player

    _take_bracketed_details(player)
    first_word, _, rest = player.name.partition(" ")
    if first_word in TITLES and len(rest) > 1:
        player.name = rest
        if not player.title:
            player.title = first_word

    given_name = values.get((colour, "given"), "")
    player.name = ", ".join(part for part in (player.name, given_name) if part)
    return player


def _take_bracketed_details(player: ParsedPlayer) -> None:
    """Move details such as `(1850)` or `(GER 2.5)` from the end of the name to their own fields."""
    while True:
        brackets = _TRAILING_BRACKETS.search(player.name)
        if brackets is None:
            return
        details = _parse_details(brackets[1])
        if details is None:
            return

        player.name = player.name[: brackets.start()]
        for field, value in details.items():
            if not getattr(player, field):
                setattr(player, field, value)


def _parse_details(text: str) -> dict[str, str] | None:
    """Read the text in brackets after a name. Returns None if it holds anything but details."""
    details: dict[str, str] = {}
    for word in re.split(r"[\s,;/]+", text.strip()):
        if word in TITLES:
            details["title"] = word
        elif re.fullmatch(r"[0-9]{3,4}", word):
            details["rating"] = word
        elif re.fullmatch(r"[A-Z]{3}", word):
            details["federation"] = word
        elif not _POINTS_OR_UNRATED.fullmatch(word):
            return None
    return details
