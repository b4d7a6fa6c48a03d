"""Reads the results and byes of a pairings file of any format, and tells its players apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from ...game.errors import BoardcastError
from ...game.record import Result
from ..schemas.documents import ResultType
from ..schemas.requests import Entrant
from ..schemas.standings import mirrored
from .formats import FormatName, format_of
from .header_words import is_bye, plain_words
from .parsed import ParsedGame, quoted
from .rounds import clean_name, make_entrant, parse_board, round_number, written_board
from .upload import UploadedFile

_SIDE = r"(1/2|0?[.,]50?|[01](?:[.,]00?)?|[½=+-])([fk]?)"
_TWO_SIDES = re.compile(rf"{_SIDE}[-:/]?{_SIDE}(\(?(?:ff?|forfeit|def(?:ault)?|w/?o)\)?)?")
_ONE_SIDE = re.compile(_SIDE)
_NO_RESULT = re.compile(r"[-:*?]?|vs?\.?")
_DRAW_WORDS = ("draw", "drawn", "remis", "remise", "nulle", "tablas")
_RESULTS: dict[tuple[float, float], Result] = {(1, 0): "1-0", (0, 1): "0-1", (0.5, 0.5): "1/2-1/2", (0, 0): "0-0"}
_BYE_RESULTS: dict[float, Result] = {1: "1-0", 0.5: "1/2-1/2", 0: "0-1"}
_BYE_POINTS = {"half point bye": 0.5, "full point bye": 1.0, "zero point bye": 0.0, "not paired": 0.0}


@dataclass(frozen=True)
class FileResult:
    """A game or a bye. Its players are indexes in the file's `entrants`, and a bye has only White."""

    location: str
    round: int | None
    board: int | None
    white: int
    black: int | None
    result: Result
    type: ResultType


@dataclass(frozen=True)
class ResultsFile:
    """What a file says of an event's results. A player has at most one game or bye in a round."""

    format: FormatName
    entrants: list[Entrant]
    results: list[FileResult]
    warnings: list[str]


@dataclass(frozen=True)
class _ResultRow:
    """A game or a bye before its players have been told apart."""

    game: ParsedGame
    round: int | None
    entrants: list[Entrant]
    result: Result
    type: ResultType


def read_results(data: bytes) -> ResultsFile:
    """Read a file's results. Raises BoardcastError, with the cause, if it has none."""
    file = UploadedFile(data)
    file_format = format_of(file)
    parsed = file_format.read(file)
    warnings = [*parsed.warnings, *file.warnings]

    rows: list[_ResultRow] = []
    for game in [*parsed.games, *parsed.absences]:
        try:
            row = _read_row(game, warnings)
        except BoardcastError as error:
            warnings.append(f"{game.location}: {error}, so it was left out")
            continue
        if row is not None:
            rows.append(row)
    if all(row.result == "*" for row in rows):
        cause = f" ({warnings[-1]})" if warnings else ""
        raise BoardcastError(f"no results were found{cause}; give TRF, PGN, or a table with a column headed Result")

    entrants, indexes = _distinct_entrants(rows)
    results: list[FileResult] = []
    seated: set[tuple[int | None, int]] = set()
    for row in rows:
        players = [indexes[entrant] for entrant in row.entrants]
        places = {(row.round, player) for player in players}
        if len(places) < len(players) or not places.isdisjoint(seated):
            warnings.append(f"{row.game.location}: a player is in this round twice, so the second game was left out")
            continue
        seated |= places
        black = players[1] if len(players) == 2 else None
        board = None if black is None else parse_board(written_board(row.game))
        results.append(FileResult(row.game.location, row.round, board, players[0], black, row.result, row.type))
    return ResultsFile(file_format.name, entrants, results, list(dict.fromkeys(warnings)))


def _read_row(game: ParsedGame, warnings: list[str]) -> _ResultRow | None:
    """Returns None for a row with no player. Raises BoardcastError if it cannot be understood."""
    players = [player for player in (game.white, game.black) if not is_bye(clean_name(player))]
    if not players:
        return None
    entrants = [entrant for entrant in (make_entrant(one, game.location, warnings) for one in players) if entrant]
    if len(entrants) < len(players):
        return None

    number = round_number(game.round)
    if number is None and game.round.strip(" ?-"):
        raise BoardcastError(f"{quoted(game.round)} is no round number")

    if len(players) == 2:
        result, is_forfeit = _parse_result(game.result)
        if game.is_black_first:
            result = mirrored(result)
        return _ResultRow(game, number, entrants, result, game.result_type or ("forfeit" if is_forfeit else "game"))

    points = _bye_points(game, is_white=players[0] is game.white)
    result_type = game.result_type or ("allocated_bye" if points == 1 else "bye")
    return _ResultRow(game, number, entrants, _BYE_RESULTS[points], result_type)


def _plain(text: str) -> str:
    return re.sub(r"[\u2010-\u2015\u2212]", "-", "".join(text.lower().split())).replace("\u2044", "/")


def _points(side: str) -> float:
    words = {"+": 1.0, "-": 0.0, "=": 0.5, "½": 0.5, "1/2": 0.5}
    return words[side] if side in words else float(side.replace(",", "."))


def _parse_result(written: str) -> tuple[Result, bool]:
    """Return a result, and whether it is a forfeit. Raises BoardcastError if it is none that a game can have."""
    text = _plain(written)
    if _NO_RESULT.fullmatch(text) or text == "--":
        return "*", False
    one_side = _ONE_SIDE.fullmatch(text)
    if text in _DRAW_WORDS or (one_side is not None and _points(one_side[1]) == 0.5):
        return "1/2-1/2", False

    # A number such as `10` is more likely points, or a cell that a spreadsheet has changed, than 1-0.
    match = None if text.isdecimal() else _TWO_SIDES.fullmatch(text)
    if match is not None:
        white, white_mark, black, black_mark, word = match.groups()
        result = _RESULTS.get((_points(white), _points(black)))
        is_forfeit = bool(white_mark or black_mark or word or {white, black} & {"+", "-"})
        if result is not None and not (is_forfeit and result == "1/2-1/2"):
            return result, is_forfeit or result == "0-0"
    raise BoardcastError(f"{quoted(written)} is no result such as 1-0, ½-½ or +:-")


def _bye_points(game: ParsedGame, *, is_white: bool) -> float:
    text = _plain(game.result)
    one_side = _ONE_SIDE.fullmatch(text)
    if one_side is not None and text != "-":
        return _points(one_side[1])
    two_sides = _TWO_SIDES.fullmatch(text)
    if two_sides is not None:
        return _points(two_sides[1] if is_white != game.is_black_first else two_sides[3])
    if game.result_type == "bye":
        return 0.0

    player, other = (game.white, game.black) if is_white else (game.black, game.white)
    points = _BYE_POINTS.get(plain_words(other.name))
    if points is None:
        raise BoardcastError(f"{quoted(clean_name(player))} has a bye with no points, such as 1 or ½")
    return points


def _distinct_entrants(rows: Sequence[_ResultRow]) -> tuple[list[Entrant], dict[Entrant, int]]:
    """Return each person once, with all their details, and the index of every entrant in that list."""
    by_name: defaultdict[str, list[tuple[int | None, Entrant]]] = defaultdict(list)
    for row in rows:
        for entrant in row.entrants:
            by_name[entrant.name.casefold()].append((row.round, entrant))

    by_identity: dict[Hashable, int] = {}
    people: list[Entrant] = []
    indexes: dict[Entrant, int] = {}
    for name, appearances in by_name.items():
        fide_ids = {entrant.fide_id for _, entrant in appearances if entrant.fide_id}
        start_numbers = {entrant.start_number for _, entrant in appearances if entrant.start_number}
        most_in_a_round = max(Counter(number for number, _ in appearances).values())
        has_namesakes = max(len(fide_ids), len(start_numbers), most_in_a_round) > 1

        for entrant in dict.fromkeys(entrant for _, entrant in appearances):
            identity: Hashable = min(fide_ids, default=name)
            if has_namesakes:
                identity = entrant.fide_id or (name, entrant.start_number or (entrant.rating, entrant.team))
            index = by_identity.setdefault(identity, len(people))
            if index == len(people):
                people.append(entrant)
            people[index] = entrant.model_copy(update={field: value for field, value in people[index] if value})
            indexes[entrant] = index
    return people, indexes
