"""Keeping the record in step with a history, by the fewest events."""

import hashlib
from collections.abc import Mapping

from . import doubts, rules
from .events import Assessed, Event, GameStarted, MovePlayed, Noticed, Revised, Settled, StatusChanged, Update, apply
from .history import Moment, Step, shared_depth, steps_of
from .record import Notice, Ply, Record, Result, Status

REASSESSED = 12
"""The latest plies, whose confidence is looked at after every change. Earlier ones are only if doubted."""


class Scribe:
    def __init__(self, resume: Record | None = None) -> None:
        self.record: Record | None = None
        self.steps: list[Step] = []
        """The history that the record shows, its root first."""
        self.vouched = 0
        """How many of its plies only a person may change."""
        self._update = Update()
        self._doubted: set[int] = set()
        self._inherited = 0
        if resume:
            self.adopt(resume)

    def adopt(self, record: Record) -> None:
        """Go on from a record that was written elsewhere."""
        self.record, self.steps, self.vouched = record, steps_of(record), record.vouched
        self._doubted, self._inherited = set(), len(record.plies)

    def take_over(self, tip: Step, open_plies: int) -> None:
        """This history is the record's, with all that was known of so many of its last plies."""
        self.steps, self._inherited = [tip.root, *tip.since(0)], max(tip.depth - open_plies, 0)

    @property
    def vouched_step(self) -> Step | None:
        return self.steps[self.vouched] if self.vouched else None

    def keeps_vouched(self, tip: Step) -> bool:
        return not self.vouched or shared_depth(tip, self.steps[self.vouched]) == self.vouched

    def take_update(self) -> Update:
        update, self._update = self._update, Update()
        return update

    def open(self, root: Step) -> None:
        game = self.record.game + 1 if self.record else 1
        self._emit(GameStarted(game=game, start_fen=root.board.fen(), chess960=root.board.chess960))
        self.steps, self._doubted, self._inherited, self.vouched = [root], set(), 0, 0

    def write(self, tip: Step, now: Moment, rivals: Mapping[int, doubts.Rival] | None = None) -> None:
        """Make the record show this history. Without `rivals`, the plies that stay keep their doubts as they are."""
        assert self.record
        shared, stale = shared_depth(tip, self.steps[-1]), len(self.record.plies)
        for step in tip.back():
            if step.depth < len(self.steps) and self.steps[step.depth] is step:
                break
        else:
            step = None
        self.steps[step.depth + 1 if step else 0 :] = tip.since(step.depth) if step else [tip.root, *tip.since(0)]
        kept, game, start = max(shared, 0), self.record.game, tip.root.board
        self._inherited = min(self._inherited, kept)
        if kept < self.vouched:
            self.vouched = self.record.model_copy(update={"plies": self.record.plies[:kept]}).vouched
        plies = tuple(self._ply(depth, now, (rivals or {}).get(depth)) for depth in range(kept + 1, tip.depth + 1))
        if shared < stale:
            self._emit(Revised(game=game, index=kept, plies=plies, start_fen=start.fen(), chess960=start.chess960))
        else:
            for index, ply in enumerate(plies, kept):
                self._emit(MovePlayed(game=game, index=index, ply=ply))
        self._doubted |= {depth for depth, ply in enumerate(plies, kept + 1) if ply.doubt}
        if rivals is not None:
            self._reassess(rivals)

    def settle(self, count: int) -> None:
        if self.record and count > self.record.settled:
            self._emit(Settled(game=self.record.game, count=count))

    def set_status(
        self,
        status: Status,
        reason: str = "",
        *,
        result: Result = "*",
        squares: tuple[str, ...] = (),
        picture: bytes | None = None,
    ) -> None:
        record = self.record
        if record and (status, result, reason) != (record.status, record.result, record.reason):
            key = self._keep(picture)
            self._emit(
                StatusChanged(
                    game=record.game, status=status, result=result, reason=reason, squares=squares, picture=key
                )
            )

    def notice(self, text: str, *, doubt: bool = False, ply: int | None = None) -> None:
        """Say something about the game, once."""
        if self.record:
            notice = Notice(ply=len(self.record.plies) if ply is None else ply, text=text, doubt=doubt)
            if notice not in self.record.notices:
                self._emit(Noticed(game=self.record.game, notice=notice))

    def _reassess(self, rivals: Mapping[int, doubts.Rival]) -> None:
        assert self.record
        last = len(self.steps) - 1
        depths = {*range(last - REASSESSED + 1, last + 1), *sorted(self._doubted)[-REASSESSED * 4 :], *rivals}
        # What was stored about plies from before a restart is all that is known of them.
        for depth in sorted(depth for depth in depths if self._inherited < depth <= last):
            ply = self.record.plies[depth - 1]
            confidence, doubt = doubts.assess(self.steps, depth, rivals.get(depth))
            (self._doubted.add if doubt else self._doubted.discard)(depth)
            if bool(doubt) != bool(ply.doubt) or abs(confidence - ply.confidence) > 0.1:
                self._emit(Assessed(game=self.record.game, index=depth - 1, confidence=confidence, doubt=doubt))

    def _ply(self, depth: int, now: Moment, rival: doubts.Rival | None) -> Ply:
        step = self.steps[depth]
        confidence, doubt = doubts.assess(self.steps, depth, rival)
        leap = sum(each.moment.tick == step.moment.tick for each in self.steps[max(1, depth - 8) : depth + 9])
        before = next((each for each in step.back() if each.moment.tick != step.moment.tick), step.root).moment
        timed = step.moment.timed and before.timed and before.time <= step.moment.time
        is_last = depth == len(self.steps) - 1
        return Ply(
            kind="gap" if step.move is None else "move" if step.kind == "move" else "illegal",
            uci=step.move.uci() if step.move else "",
            san=rules.notation(step),
            fen=step.board.fen(),
            time=step.moment.time if step.moment.timed else None,
            elapsed=round((step.moment.time - before.time) / max(leap, 1), 2) if timed else None,
            confidence=confidence,
            inferred=not (step.witnessed or is_last),
            doubt=doubt,
            picture=self._keep(now.picture if is_last else step.moment.picture),
        )

    def _keep(self, picture: bytes | None) -> str | None:
        if picture is None:
            return None
        key = hashlib.sha256(picture).hexdigest()[:24]
        self._update.pictures[key] = picture
        return key

    def _emit(self, event: Event) -> None:
        self.record = apply(self.record, event)
        self._update.events.append(event)
