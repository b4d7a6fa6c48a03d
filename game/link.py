"""Where a sensor board's moves join a record that a person may have corrected."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import chess

from .detours import DEEPEST_TAKEBACK
from .record import Record
from .sensed import SensedGame, legal_part


class Link(NamedTuple):
    """These first moves of the file are accounted for by so many plies of the record. The rest follow the file."""

    held: tuple[str, ...]
    plies: int


def is_same_game(sans: Sequence[str], game: SensedGame, share: float) -> bool:
    """Whether the game has that share of these moves, or all but a takeback's worth."""
    found = sum(block.size for block in SequenceMatcher(None, sans, game.sans, autojunk=False).get_matching_blocks())
    return found >= min(len(sans) - DEEPEST_TAKEBACK, len(sans) * share)


def sans_of(record: Record) -> list[str]:
    return [ply.san.rstrip("+#") for ply in record.plies]


def after_correction(link: Link, before: Record, after: Record, game: SensedGame) -> Link:
    """The moves that the person saw stay accounted for, whatever was made of them."""
    seen = len(link.held) + max(len(before.plies) - link.plies, 0)
    if not game.is_legal:
        seen = _past_illegal(after, game, seen, len(after.plies) - len(before.plies))
    return _earliest(after, game, seen, len(after.plies))


def after_restart(record: Record, game: SensedGame) -> Link | None:
    count, vouched = len(record.plies), record.vouched
    present = _place(game, record.fen, near=count)
    shown = [index for index, fen in enumerate(game.fens) if fen.split()[0] == record.overruled]
    if shown and (present is None or present < shown[-1]):
        seen = shown[-1] if game.is_legal else _past_illegal(record, game, shown[-1], _typed_last(record))
        return _earliest(record, game, seen, count)
    if present is not None and _repeats_overruled(record, game, present):
        return Link(game.sans, count)
    if link := _by_position(record, game):
        return link
    if tail := tuple(sans_of(record)[vouched:]):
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


def _by_position(record: Record, game: SensedGame) -> Link | None:
    for count in range(record.vouched, len(record.plies) + 1):
        if (index := _place(game, record.fen_before(count), near=count)) is not None:
            return Link(game.sans[:index], count)
    return None


def _earliest(record: Record, game: SensedGame, seen: int, count: int) -> Link:
    """As far back as the two end alike, so that the file may still revise those plies."""
    sans, vouched, seen = sans_of(record), record.vouched, min(seen, len(game.sans))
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


def _repeats_overruled(record: Record, game: SensedGame, index: int) -> bool:
    """Whether the file's next move leaves a square that a person's correction put a piece back on."""
    if record.overruled is None or index + 1 >= len(game.fens):
        return False
    shown, now, then = (chess.BaseBoard(fen.split()[0]) for fen in (record.overruled, *game.fens[index : index + 2]))
    return bool(now.occupied & ~then.occupied & ~shown.occupied)


def _typed_last(record: Record) -> int:
    return next((count for count, ply in enumerate(reversed(record.plies)) if not ply.entered), len(record.plies))


def _place(game: SensedGame, fen: str, near: int) -> int | None:
    """After how many of the game's moves that position stood; of several, the nearest to `near`."""
    wanted = _position(fen)
    found = [index for index, each in enumerate(game.fens) if _position(each) == wanted]
    return min(found, key=lambda index: abs(index - near), default=None)


def _position(fen: str) -> tuple[str, ...]:
    return tuple(fen.split()[:2])
