"""Keeping a board's record in step with a sensor board's file: which game it shows, and when to believe it."""

import math
from typing import get_args

from . import link as links
from . import rules, transcript
from .changes import events_between
from .detours import DEEPEST_TAKEBACK
from .ends import SETTLING_SECONDS, SLOW_SIGNAL_SECONDS
from .events import Event, GameStarted, apply
from .link import Link
from .record import Ply, Record, Result
from .sensed import SensedGame
from .transcript import FROM_THE_SENSOR

HOLD_SECONDS = 3.0
"""How long the file must stand by a result, a new game, an illegal move or a change to settled plies."""
LONGEST_OPENING = 30
"""Plies for which two games may well be alike."""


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
        self._summit: tuple[Ply, ...] = resume.plies if resume else ()
        """The most plies that the record has had since a person last changed it."""
        self._inherited = resume is not None
        """The record is from before a restart, so only its moves tell whether it is the file's game."""
        told = {notice.text for notice in resume.notices} if resume else set()
        self._set_aside: Result = next((each for each in get_args(Result) if _set_aside(each) in told), "*")
        """A result that the arbiter refused, for as long as the file goes on giving it."""

    def is_waiting(self, game: SensedGame, now: float) -> bool:
        """Whether `see` may have something to say."""
        return game != self._game or now - self._since <= SLOW_SIGNAL_SECONDS + SETTLING_SECONDS

    def see(self, game: SensedGame, now: float) -> list[Event]:
        if game != self._game:
            self._game, self._since = game, now
        whole = game.complete or (now - self._since >= HOLD_SECONDS and self._goes_on(game))
        if whole and (record := self._record_of(game, now)):
            self._follow(record, game, now)
        return self._take_events()

    def adopt(self, record: Record, now: float) -> None:
        """A person changed the latest game, which now stands so. The file as it is will not undo that."""
        before, self.record, self._summit, self._since = self.record, record, record.plies, now
        if before and before.reason == FROM_THE_SENSOR and record.result == "*":
            self._set_aside = before.result
        if before and self._followed and (before.start_fen, before.plies) != (record.start_fen, record.plies):
            self._link = links.after_correction(self._link or Link((), 0), before, record, self._followed)

    def reopen(self, now: float) -> list[Event]:
        """The game is not over. If the file's moves had been refused, they become the game."""
        if (record := self.record) is None:
            return []
        game, target = self._game, record.with_status("playing")
        self._set_aside, self._since = game.result if game else record.result, now
        if game and game.complete and record.status == "needs_attention" and not self._is_another(record, game):
            target, self._followed, self._link = transcript.as_in_file(target, game), game, Link((), 0)
        self._summit = self._write(self._with_set_aside(target)).plies
        return self._take_events()

    def _record_of(self, game: SensedGame, now: float) -> Record | None:
        """The record that the file's game belongs in, begun if need be. None until that is clear."""
        record = self.record
        if record is None:
            return self._open(game)
        if self._is_another(record, game):
            # A later game begins with its first move or its result, so that an emptied file is no game.
            return self._open(game) if (game.moves or game.result != "*") and self._has_insisted(now) else None
        if self._followed is None and record.status == "finished" and game.result == "*":
            return None  # It may be the next game, not yet told apart.
        if self._followed and self._followed.names != game.names and not self._goes_on(game):
            self._followed, self._set_aside = None, "*"  # Moves were typed before the file turned to their game.
        if record.is_open and not record.plies and not record.overruled:
            record = record.model_copy(update={"start_fen": game.start_fen, "chess960": game.chess960})
            if self._inherited and not self._followed and game.result != "*":
                text = "the sensor board's game was over when it was first read, so it may be an earlier one"
                record = record.with_notice(text, doubt=True)
        return record

    def _follow(self, record: Record, game: SensedGame, now: float) -> None:
        link = links.renewed(self._link, record, game) if self._followed else links.after_restart(record, game)
        if record.signed or (record.status == "finished" and record.reason not in (FROM_THE_SENSOR, *rules.ENDINGS)):
            stands = now - self._since >= HOLD_SECONDS and not record.signed
            target = transcript.with_other_result(record, game) if stands else record
        else:
            target = self._target(self._with_set_aside(record), game, link, now)
        contrary = transcript.lost(record, target.plies) or record.result not in ("*", target.result)
        if contrary and not self._has_insisted(now):
            return
        self._contrary_since = None
        if not self._is_rewound(game):
            self._followed, self._link = game, link
        self._inherited &= len(target.plies) <= len(record.plies)
        self._summit = max(self._write(target).plies, self._summit, key=len)

    def _target(self, record: Record, game: SensedGame, link: Link | None, now: float) -> Record:
        stands = now - self._since >= HOLD_SECONDS
        if stands and game.result == "*":
            self._set_aside = "*"
        result = game.result if game.result != self._set_aside and (stands or record.result != "*") else "*"
        if link is None:
            target, trouble = record, "the sensor board's moves do not join the corrected game"
        elif self._is_rewound(game):
            plies = self._summit if stands else record.plies
            target = record.model_copy(update={"plies": plies})
            trouble = "the sensor board's game has gone back by several moves"
        else:
            timed = now if self._followed else None
            target, trouble = transcript.transcribed(record, game, link, result, timed, self._since)
        plain = stands or result != "*" or record.status == "needs_attention" or len(game.moves) > len(target.plies) + 1
        target = transcript.with_settled(target, now, self._since)
        return transcript.concluded(target, game, result, trouble if plain else None)

    def _goes_on(self, game: SensedGame) -> bool:
        return self._followed is None or game.sans[: len(self._followed.sans)] == self._followed.sans

    def _is_another(self, record: Record, game: SensedGame) -> bool:
        followed, count = self._followed, len(record.plies)
        if record.is_open and links.was_typed_ahead(record, game):
            return False
        expected = count + DEEPEST_TAKEBACK * bool(count) + (len(self._link.held) if self._link else 0)
        unsure = not record.is_open and (self._inherited or not count) and count < LONGEST_OPENING
        if unsure and len(game.moves) > expected:
            return True
        if followed is None:
            return not links.is_recorded(record, game)
        if game.names != followed.names:  # though a name may only have been spelt anew
            return not (self._goes_on(game) and (record.is_open or game.names[0] == followed.names[0]))
        return not self._goes_on(game) and not links.is_same_game(followed.sans, game)

    def _is_rewound(self, game: SensedGame) -> bool:
        """Players analyse after a game, so many plies are not given up unless a person agrees or a result comes."""
        seen = sum(not ply.entered for ply in self._summit)
        went_back = self._followed is None or not self._goes_on(game)
        return went_back and seen - len(game.moves) > DEEPEST_TAKEBACK and game.result == "*"

    def _with_set_aside(self, record: Record) -> Record:
        """A notice, so that the refusal of the file's result outlasts a restart."""
        return record if self._set_aside == "*" else record.with_notice(_set_aside(self._set_aside))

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
        self._followed, self._link, self._summit = None, None, ()
        self._inherited, self._set_aside = False, "*"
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


def _set_aside(result: Result) -> str:
    return f"the arbiter set aside the sensor board's result, {result}"
