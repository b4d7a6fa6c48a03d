"""Turns a file's games into rounds that can be played. It checks every value, and warns of doubts."""

import re
from collections.abc import Sequence

from ...game.errors import BoardcastError
from ...game.record import Frozen
from ..schemas.documents import MAX_BOARD, MAX_TEXT, one_line
from ..schemas.requests import MAX_ROUND, Entrant, PairingForm
from .header_words import is_bye, round_in
from .parsed import ParsedGame, ParsedPlayer, quoted

MAX_WARNINGS = 40
"""The most warnings that are listed for each round, and for the file."""

_PLACEHOLDER = re.compile(r"[-\u2013\u2014?0.*]*|unr\.?|unrated|n/?a|none|null", re.IGNORECASE)
"""What programs write for a value that is missing."""
_WHOLE_NUMBER = re.compile(r"([0-9]{1,3}(?:[.,' \u2019][0-9]{3})+|[0-9]{1,12})(?:[.,]00?)? ?[A-Za-z*]?")
"""Such as `1850`, `1.850`, `1850.0` or `1850 F`. Ratings and ids have no decimals."""
_BOARD_NUMBER = re.compile(r"[^0-9-]{0,10}0*([1-9][0-9]{0,2})(?:[.,]0+|[.)])?")
"""Such as `7`, `Bo. 7` or `7)`."""


class PreviewRound(Frozen):
    """One round of a pairings file."""

    number: int | None
    """The round's number, or null if the file does not give it."""
    pairings: tuple[PairingForm, ...]
    played: bool
    """Whether the file has results for most of the round's games."""
    warnings: tuple[str, ...]
    """Byes, forfeits and doubts in this round, each with its line in the file."""


def rounds_of(games: Sequence[ParsedGame]) -> list[PreviewRound]:
    """Return the rounds that have a game, in order. A round with no number comes last."""
    by_number: dict[int | None, list[ParsedGame]] = {}
    for game in games:
        by_number.setdefault(round_number(game.round), []).append(game)

    numbers = sorted(by_number, key=lambda number: MAX_ROUND + 1 if number is None else number)
    rounds = [_make_round(number, by_number[number]) for number in numbers]
    return [round_ for round_ in rounds if round_.pairings]


def limit_warnings(warnings: Sequence[str]) -> tuple[str, ...]:
    """Return the first warnings, each on one line, and a count of the rest."""
    listed = [one_line(warning) for warning in warnings[:MAX_WARNINGS]]
    if len(warnings) > MAX_WARNINGS:
        listed.append(f"and {len(warnings) - MAX_WARNINGS} more")
    return tuple(listed)


def round_number(text: str) -> int | None:
    match = re.fullmatch(r"\s*[Rr]?([0-9]{1,2})(?:\.[0-9?.]*)?\s*", text)
    digits = round_in(text) if match is None else match[1]
    if not digits or int(digits) == 0:
        return None
    return int(digits)


def _make_round(number: int | None, games_and_byes: Sequence[ParsedGame]) -> PreviewRound:
    games, absences = _without_byes(games_and_byes)
    warnings: list[str] = []
    boards = _board_numbers(games, warnings)

    pairings: list[PairingForm] = []
    seen_at: dict[tuple[str, int | None, int | None], str] = {}
    for game, board in zip(games, boards, strict=True):
        white = make_entrant(game.white, game.location, warnings)
        black = make_entrant(game.black, game.location, warnings)
        pairings.append(PairingForm(board=board, white=white, black=black))
        for entrant in (white, black):
            if entrant is None:
                continue
            identity = (entrant.name.casefold(), entrant.fide_id, entrant.start_number)
            if identity in seen_at:
                name = quoted(entrant.name)
                warnings.append(f"{game.location}: {name} also plays at {seen_at[identity]}, so they are two people")
            seen_at[identity] = game.location

    contested = [game for game in games if not game.is_forfeit]
    with_result = [game for game in contested if game.has_result]
    return PreviewRound(
        number=number,
        pairings=tuple(sorted(pairings, key=lambda pairing: pairing.board)),
        played=2 * len(with_result) > len(contested),
        warnings=limit_warnings(warnings + absences),
    )


def _without_byes(games_and_byes: Sequence[ParsedGame]) -> tuple[list[ParsedGame], list[str]]:
    """Return the games that have two players, and a warning for each bye and each forfeit."""
    games: list[ParsedGame] = []
    warnings: list[str] = []
    for game in games_and_byes:
        names = [name for name in (clean_name(game.white), clean_name(game.black)) if not is_bye(name)]
        if len(names) == 2:
            games.append(game)
            if game.is_forfeit:
                warnings.append(f"{game.location}: {quoted(' - '.join(names))} is a forfeit, and keeps its board")
        elif names:
            warnings.append(f"{game.location}: {quoted(names[0])} has no opponent, and gets no board")
    return games, warnings


def _board_numbers(games: Sequence[ParsedGame], warnings: list[str]) -> list[int]:
    """Return each game's board as written. If that is missing or taken, it follows the highest."""
    if len(games) > MAX_BOARD:
        raise BoardcastError(f"a round has at most {MAX_BOARD} games, and one in this file has {len(games)}")

    texts = [written_board(game) for game in games]
    numbers = [parse_board(text) for text in texts]
    highest = max((number for number in numbers if number is not None), default=0)
    has_numbers = highest > 0

    boards: list[int] = []
    for game, text, number in zip(games, texts, numbers, strict=True):
        if number is not None and number not in boards:
            boards.append(number)
            continue

        highest += 1
        if highest > MAX_BOARD:
            raise BoardcastError(f"{game.location}: the game needs a board number of its own, from 1 to {MAX_BOARD}")
        boards.append(highest)
        if has_numbers or text.strip("?0"):
            warnings.append(f"{game.location}: {_board_fault(text, number)}, so the game goes to board {highest}")
    return boards


def written_board(game: ParsedGame) -> str:
    """Return the game's board, or else the part of its round after the dot, as in PGN's `3.12`."""
    if game.board.strip():
        return game.board.strip()
    return game.round.partition(".")[2].strip()


def parse_board(text: str) -> int | None:
    match = _BOARD_NUMBER.fullmatch(text)
    return None if match is None else int(match[1])


def _board_fault(text: str, number: int | None) -> str:
    if number is not None:
        return f"board {text} is taken"
    if text:
        return f"{quoted(text)} is no board number"
    return "no board"


def make_entrant(player: ParsedPlayer, location: str, warnings: list[str]) -> Entrant | None:
    name = clean_name(player)
    if name == "?":
        warnings.append(f"{location}: a player has no name")
        return None

    if len(name) > MAX_TEXT:
        warnings.append(f"{location}: the name {quoted(name)} was cut to {MAX_TEXT} letters")
    elif name.isdecimal():
        warnings.append(f"{location}: {quoted(name)} is a number, not a name")
    elif re.search(r"\b[0-9]{3}", name):
        warnings.append(f"{location}: {quoted(name)} has a number in it; check that this row is a pairing")

    def checked_number(written: str, allowed: range, label: str) -> int | None:
        text = _clean_text(written)
        if not text:
            return None
        number = _parse_whole_number(text)
        if number is None or number not in allowed:
            warnings.append(f"{location}: {quoted(text)} is not {label}, and was left out")
            return None
        return number

    return Entrant(
        name=name[:MAX_TEXT],
        title=_clean_code(player.title),
        federation=_clean_code(player.federation),
        rating=checked_number(player.rating, range(100, 4001), "a rating"),
        fide_id=checked_number(player.fide_id, range(1, 10**11), "a FIDE id"),
        start_number=checked_number(player.start_number, range(1, 100_000), "a start number"),
        team=_clean_text(player.team),
    )


def clean_name(player: ParsedPlayer) -> str:
    # Swiss-Manager writes the comma of `Family, Given` even when there is no given name.
    return one_line(player.name).strip(", ")


def _clean_text(written: str) -> str:
    text = one_line(written)
    return "" if _PLACEHOLDER.fullmatch(text) else text[:MAX_TEXT]


def _clean_code(written: str) -> str:
    """Return a title or a federation, in capitals if it is short enough to be a code."""
    code = _clean_text(written).rstrip(".")
    return code.upper() if len(code) <= 3 else code


def _parse_whole_number(text: str) -> int | None:
    match = _WHOLE_NUMBER.fullmatch(text)
    return None if match is None else int(re.sub(r"\D", "", match[1]))
