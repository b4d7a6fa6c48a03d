"""Where a sensor board's moves join a record that a person may have corrected."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from .detours import DEEPEST_TAKEBACK
from .record import Record
from .sensed import SensedGame, legal_part

SHARE_OF_A_FINISHED_GAME = 0.8


class Link(NamedTuple):
    """These first moves of the file are accounted for by so many plies of the record. The rest follow the file."""

    held: tuple[str, ...]
    plies: int


def is_same_game(sans: Sequence[str], game: SensedGame) -> bool:
    """Whether the game has half of these moves, or all but a takeback's worth."""
    return _common(sans, game) >= min(len(sans) - DEEPEST_TAKEBACK, len(sans) / 2)


def is_recorded(record: Record, game: SensedGame) -> bool:
    """Whether a record is of this game, by the moves alone. One that is over must be more like it."""
    sans = _sans(record)
    seen = [san for san, ply in zip(sans, record.plies, strict=True) if not ply.entered]
    if record.is_open:
        return is_same_game(seen, game)
    typed_on = 0 < len(seen) <= len(game.sans) and tuple(sans[: len(game.sans)]) == game.sans
    return typed_on or _common(sans, game) >= SHARE_OF_A_FINISHED_GAME * len(sans)


def was_typed_ahead(record: Record, game: SensedGame) -> bool:
    """Whether a person typed every ply, if any, and the game begins alike."""
    pairs = zip(_sans(record), game.sans[:DEEPEST_TAKEBACK], strict=False)
    return all(ply.entered for ply in record.plies) and all(typed == sensed for typed, sensed in pairs)


def after_correction(link: Link, before: Record, after: Record, game: SensedGame) -> Link:
    """The moves that the person saw stay accounted for, whatever was made of them."""
    seen = len(link.held) + max(len(before.plies) - link.plies, 0)
    if not game.is_legal:
        seen = _past_illegal(after, game, seen, len(after.plies) - len(before.plies))
    return _earliest(after, game, seen, len(after.plies))


def after_restart(record: Record, game: SensedGame) -> Link | None:
    count, vouched = len(record.plies), record.vouched
    present = _place(game, record.fen, near=count)
    overruled = {record.overruled, *record.withdrawn}
    shown = [index for index, fen in enumerate(game.fens) if fen.split()[0] in overruled]
    if shown and (present is None or present < shown[-1]):
        seen = shown[-1] if game.is_legal else _past_illegal(record, game, shown[-1], _typed_last(record))
        return _earliest(record, game, seen, count)
    if link := _by_position(record, game):
        return link
    if tail := tuple(_sans(record)[vouched:]):
        starts = [index for index in range(len(game.sans)) if game.sans[index : index + len(tail)] == tail]
        return Link(game.sans[: min(starts, key=lambda index: abs(index - vouched))], vouched) if starts else None
    if game.is_legal:
        return None
    return Link(game.sans[: _past_illegal(record, game, len(game.fens) - 1, _typed_last(record))], count)


def renewed(link: Link | None, record: Record, game: SensedGame) -> Link | None:
    """The link once the file has changed. None if nothing in it joins what a person has set."""
    if link is None:
        return _by_position(record, game)
    shared = next((i for i, san in enumerate(link.held) if game.sans[i : i + 1] != (san,)), len(link.held))
    joint = _place(game, record.fen_before(link.plies), near=link.plies)
    if shared < len(link.held):
        if joint is not None and joint < shared:  # The pieces are on their way back, and not there yet.
            return Link(link.held[:shared], link.plies)
        return _by_position(record, game)
    if joint is not None and joint >= shared:
        return Link(game.sans[:joint], link.plies)
    typed = {_position(ply.fen) for ply in record.plies[link.plies - _typed_last(record) : link.plies]}
    if joint is None and game.is_legal and _position(game.fens[-1]) in typed:
        return Link(game.sans, link.plies)  # The file is catching up with typed moves.
    return link


def _common(sans: Sequence[str], game: SensedGame) -> int:
    return sum(block.size for block in SequenceMatcher(None, sans, game.sans, autojunk=False).get_matching_blocks())


def _sans(record: Record) -> list[str]:
    return [ply.san.rstrip("+#") for ply in record.plies]


def _by_position(record: Record, game: SensedGame) -> Link | None:
    for count in range(record.vouched, len(record.plies) + 1):
        if (index := _place(game, record.fen_before(count), near=count)) is not None:
            return Link(game.sans[:index], count)
    return None


def _earliest(record: Record, game: SensedGame, seen: int, count: int) -> Link:
    """As far back as the two end alike, so that the file may still revise those plies."""
    sans, vouched, seen = _sans(record), record.vouched, min(seen, len(game.sans))
    while seen and count > vouched and game.sans[seen - 1] == sans[count - 1]:
        seen, count = seen - 1, count - 1
    return Link(game.sans[:seen], count)


def _past_illegal(record: Record, game: SensedGame, seen: int, typed: int) -> int:
    """Where a file that was stuck goes on: each typed ply may stand for one of its moves, a set position for any."""
    total, count = len(game.moves), len(record.plies)
    positioned = any(ply.kind == "position" for ply in record.plies[count - _typed_last(record) :])
    furthest = total if positioned else min(seen + max(typed, 0), total)
    for index in range(furthest if typed > 0 and not positioned else seen, furthest):
        if len(legal_part(record.board_before(count), game.moves[index:])) == total - index:
            return index
    return furthest


def _typed_last(record: Record) -> int:
    return next((count for count, ply in enumerate(reversed(record.plies)) if not ply.entered), len(record.plies))


def _place(game: SensedGame, fen: str, near: int) -> int | None:
    """After how many of the game's moves that position stood; of several, the nearest to `near`."""
    wanted = _position(fen)
    found = [index for index, each in enumerate(game.fens) if _position(each) == wanted]
    return min(found, key=lambda index: abs(index - near), default=None)


def _position(fen: str) -> tuple[str, ...]:
    return tuple(fen.split()[:2])
