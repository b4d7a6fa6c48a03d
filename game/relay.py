"""Keeping a board's record in step with what a sensor board's file says of its game."""

import math
import re
from collections.abc import Sequence

import chess

from . import link as links
from . import rules
from .changes import events_between
from .chronicle import SETTLING_SECONDS, SLOW_SIGNAL_SECONDS
from .detours import DEEPEST_TAKEBACK
from .events import Event, GameStarted, apply
from .link import Link
from .record import Ply, Record, Result
from .sensed import SensedGame, SensedMove, legal_part

HOLD_SECONDS = 3.0
"""How long the file must stand by a result, a new game, an illegal move or a change to settled plies."""
LONGEST_OPENING = 30
"""Plies for which two games may well be alike."""
FROM_THE_SENSOR = "result from the sensor board"
SIGNAL_SQUARES = {"1-0": "e4|d5", "0-1": "d4|e5", "1/2-1/2": "[de][45]", "*": "[de][45]"}


class Relay:
    """Follows one board's game in a file. It knows no clock but the times that it is told."""

    def __init__(self, resume: Record | None = None) -> None:
        self.record = resume
        self._events: list[Event] = []
        self._game: SensedGame | None = None
        self._since = -math.inf
        """When the file's game, or the record by a person's hand, last changed."""
        self._contrary_since: float | None = None
        """Since when the file has gone against something settled."""
        self._followed: SensedGame | None = None
        """The file's game as the record last took it."""
        self._link: Link | None = None
        self._inherited = resume is not None
        """The record is from before a restart, so only its moves tell whether it is the file's game."""
        self._set_aside: Result = "*"

    def is_waiting(self, game: SensedGame, now: float) -> bool:
        """Whether `see` may have something to say."""
        return game != self._game or now - self._since <= SLOW_SIGNAL_SECONDS + SETTLING_SECONDS

    def see(self, game: SensedGame, now: float) -> list[Event]:
        if game != self._game:
            self._game, self._since = game, now
        known = self._followed.sans if self._followed else ()
        if game.complete or (now - self._since >= HOLD_SECONDS and game.sans[: len(known)] == known):
            self._take(game, now)
        return self._take_events()

    def adopt(self, record: Record, now: float) -> None:
        """A person changed the latest game, which now stands so. The file as it is will not undo that."""
        before, self.record, self._since = self.record, record, now
        if before and before.reason == FROM_THE_SENSOR and record.result == "*":
            self._set_aside = before.result
        if before and self._followed and (before.start_fen, before.plies) != (record.start_fen, record.plies):
            self._link = links.after_correction(self._link or Link((), 0), before, record, self._followed)

    def reopen(self, now: float) -> list[Event]:
        """The game is not over. If the file's moves had been refused, they become the game."""
        if (record := self.record) is None:
            return []
        self._write(record.with_status("playing"))
        self._set_aside, self._since = self._game.result if self._game else record.result, now
        game = self._game
        if game and game.complete and record.is_open and not self._is_another(record, game):
            plies = _timed(legal_part(chess.Board(game.start_fen, chess960=game.chess960), game.moves), record, None)
            if record.status == "needs_attention" and game.is_legal:
                start = {"start_fen": game.start_fen, "chess960": game.chess960}
                self._write(_with_plies(record.with_status("playing"), plies).model_copy(update=start))
                self._followed, self._link = game, Link((), 0)
        return self._take_events()

    def _take(self, game: SensedGame, now: float) -> None:
        record = self.record
        if record is None or self._is_another(record, game):
            # A later game begins with its first move or its result, so that an emptied file is no game.
            if record and not ((game.moves or game.result != "*") and self._has_insisted(now)):
                return
            record = self._open(game)
        elif record.is_open and not record.plies and not record.overruled:
            record = self._write(record.model_copy(update={"start_fen": game.start_fen, "chess960": game.chess960}))
        link = links.renewed(self._link, record, game) if self._followed else links.after_restart(record, game)
        if record.signed or (record.status == "finished" and record.reason not in (FROM_THE_SENSOR, *rules.ENDINGS)):
            target = record if record.signed or now - self._since < HOLD_SECONDS else _with_other_result(record, game)
        else:
            target = self._target(record, game, link, now)
        undone = target.plies[: record.settled] != record.plies[: record.settled] and _lost(record, target.plies)
        if (undone or record.result not in ("*", target.result)) and not self._has_insisted(now):
            return
        self._contrary_since = None
        if not self._is_rewound(record, game):
            self._followed, self._link = game, link
        self._inherited &= len(target.plies) <= len(record.plies)
        self._write(target)

    def _target(self, record: Record, game: SensedGame, link: Link | None, now: float) -> Record:
        """The record as the file would have it."""
        stood = now - self._since
        if self._set_aside != "*":
            record, self._set_aside = record.with_notice(_aside(self._set_aside)), "*"
        refused = any(notice.text == _aside(game.result) for notice in record.notices)
        result = "*" if refused or (stood < HOLD_SECONDS and record.result == "*") else game.result
        if link is None:
            plies, trouble = record.plies, "the sensor board's moves do not join the corrected game"
        elif self._is_rewound(record, game):
            plies, trouble = record.plies, "the sensor board's game has gone back by several moves"
        else:
            moves = game.moves[len(link.held) :]
            new = legal_part(record.board_before(link.plies), moves)
            plies = _timed([*record.plies[: link.plies], *new], record, now if self._followed else None)
            record, plies = _without_signal(record, plies, link.plies, result, self._since)
            trouble = _illegal(plies[-1].fen if plies else record.start_fen, moves[len(new) :], game.result)
            if not trouble and (squares := _differing(game, new[-1].fen if new else record.fen_before(link.plies))):
                trouble = f"the sensor board differs from the corrected game at {squares}"
                if new:
                    record, trouble = record.with_notice(trouble, doubt=True, ply=link.plies), None
        target = _with_plies(record, plies)
        last = plies[-1] if plies else None
        patience = SLOW_SIGNAL_SECONDS if last and _is_signal(last.san, "*") else SETTLING_SECONDS
        settles = result != "*" or now - (last.time if last and last.time is not None else self._since) >= patience
        target = target.model_copy(update={"settled": max(target.settled, len(plies) - (not settles))})
        if target.settled == len(plies) and (ended := rules.judged(target.with_status("playing"))).result != "*":
            return _with_other_result(ended, game)
        if result != "*":
            target = target.with_notice(trouble, doubt=True) if trouble else target
            return target.with_status("finished", FROM_THE_SENSOR, result)
        if trouble and (
            stood >= HOLD_SECONDS or record.status == "needs_attention" or len(game.moves) > len(plies) + 1
        ):
            return target.with_status("needs_attention", trouble)
        return target.with_status("playing")

    def _is_another(self, record: Record, game: SensedGame) -> bool:
        followed, count = self._followed, len(record.plies)
        if record.is_open and not count:
            return False
        if not record.is_open and (self._inherited or not count) and count < LONGEST_OPENING:
            if len(game.moves) > count + DEEPEST_TAKEBACK * bool(count) + len(self._link.held if self._link else ()):
                return True
        if followed is None:
            return not links.is_same_game(links.sans_of(record), game, 0.5 if record.is_open else 0.8)
        goes_on = game.sans[: len(followed.sans)] == followed.sans
        if game.names != followed.names:  # though a name may only have been spelt anew
            return not (goes_on and (record.is_open or game.names[0] == followed.names[0]))
        return not goes_on and not links.is_same_game(followed.sans, game, 0.5)

    def _is_rewound(self, record: Record, game: SensedGame) -> bool:
        """Players analyse after a game, so many plies are not given up unless a person agrees or a result comes."""
        known = min(len(self._followed.moves), len(record.plies)) if self._followed else len(record.plies)
        return known - len(game.moves) > DEEPEST_TAKEBACK and game.result == "*" and not record.overruled

    def _has_insisted(self, now: float) -> bool:
        self._contrary_since = now if self._contrary_since is None else self._contrary_since
        return now - self._contrary_since >= HOLD_SECONDS

    def _open(self, game: SensedGame) -> Record:
        if (old := self.record) and old.is_open:
            old = old.with_notice(old.reason, doubt=True) if old.reason else old
            old = rules.judged(old.model_copy(update={"settled": len(old.plies)}))
            self._write(old.with_status("result_needed", "the sensor board began another game") if old.is_open else old)
        event = GameStarted(game=old.game + 1 if old else 1, start_fen=game.start_fen, chess960=game.chess960)
        self._events.append(event)
        self.record = apply(None, event)
        self._followed, self._link, self._inherited, self._set_aside = None, None, False, "*"
        return self.record

    def _write(self, target: Record) -> Record:
        assert self.record
        for event in events_between(self.record, target):
            self._events.append(event)
            self.record = apply(self.record, event)
        return self.record

    def _take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events


def _timed(plies: Sequence[Ply], record: Record, now: float | None) -> tuple[Ply, ...]:
    """Plies that the record has already keep what it knows of them. Of the rest, only the last was played now."""
    timed: list[Ply] = []
    for index, ply in enumerate(plies):
        if index < len(record.plies) and (old := record.plies[index]).uci == ply.uci:
            told = {name: value for name in ("clock", "elapsed") if (value := getattr(ply, name)) is not None}
            ply = old.model_copy(update={"kind": ply.kind, "san": ply.san, "fen": ply.fen, **told})
        elif now is not None and index == len(plies) - 1:
            last = timed[-1].time if timed else None
            elapsed = round(now - last, 2) if ply.elapsed is None and last is not None and last <= now else ply.elapsed
            ply = ply.model_copy(update={"time": now, "elapsed": elapsed})
        timed.append(ply)
    return tuple(timed)


def _lost(record: Record, plies: Sequence[Ply]) -> range:
    """The record's plies from the first settled one that is not among these."""
    kept = next((i for i in range(record.settled) if i >= len(plies) or plies[i].fen != record.plies[i].fen), None)
    return range(0) if kept is None else range(kept, len(record.plies))


def _with_plies(record: Record, plies: tuple[Ply, ...]) -> Record:
    pairs = enumerate(zip(record.plies, plies, strict=False))
    kept = next((index for index, (old, new) in pairs if old.fen != new.fen), len(plies))
    if lost := _lost(record, plies):
        text = "the sensor board withdrew " + record.quote(lost.start, lost.stop)
        record = record.with_notice(text, doubt=len(lost) > DEEPEST_TAKEBACK, ply=lost.start)
    return record.model_copy(update={"plies": plies, "settled": min(record.settled, kept)})


def _is_signal(san: str, result: Result) -> bool:
    return re.fullmatch(rf"Kx?({SIGNAL_SQUARES[result]})\+?", san) is not None


def _without_signal(
    record: Record, plies: tuple[Ply, ...], fixed: int, result: Result, since: float
) -> tuple[Record, tuple[Ply, ...]]:
    """The kings are put in the centre to give the result, and the first to go is logged if it makes a legal step."""
    if result == "*" or len(plies) <= fixed or not _is_signal((last := plies[-1]).san, result):
        return record, plies
    unpressed = last.clock is None and any(ply.clock is not None for ply in plies[-3:])
    retracted = unpressed or (last.time is not None and since - last.time < SLOW_SIGNAL_SECONDS)
    label = record.model_copy(update={"plies": plies}).label(len(plies) - 1)
    text = f"{label} may have been a move, or the first king of the result signal"
    return record.with_notice(text, doubt=True, ply=len(plies) - retracted), plies[: len(plies) - retracted]


def _illegal(fen: str, unplayed: Sequence[SensedMove], result: Result) -> str | None:
    if not unplayed or (result != "*" and len(unplayed) <= 2 and all(_is_signal(m.san, "*") for m in unplayed)):
        return None
    _, turn, *_, number = fen.split()
    return f"illegal move {number}{'.' if turn == 'w' else '...'} {unplayed[0].san} from the sensor board"


def _differing(game: SensedGame, fen: str) -> str:
    """The squares on which the file's last position is not this one, if it has one."""
    if not game.is_legal:
        return ""
    shown, wanted = chess.Board(game.fens[-1]), chess.Board(fen)
    names = [chess.square_name(each) for each in chess.SQUARES if shown.piece_at(each) != wanted.piece_at(each)]
    return ", ".join(sorted(names)[:8])


def _with_other_result(record: Record, game: SensedGame) -> Record:
    if game.result in ("*", record.result):
        return record
    return record.with_notice(f"the sensor board gives the result {game.result}", doubt=True)


def _aside(result: Result) -> str:
    return f"the arbiter set aside the sensor board's result, {result}"
