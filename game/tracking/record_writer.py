"""Builds the record of a hypothesis, and collects the events that lead there from the record before."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import reduce

from ..beam.game_end import signalled_result
from ..beam.history import Moment, Node, nodes_of, shared_depth
from ..beam.hypothesis import Hypothesis, Rival
from ..codes import ENDED_BY_RULE
from ..diff import events_between
from ..events import GameStarted, Update, apply
from ..record import Notice, Ply, Record
from ..rules import MAX_SIGNAL_SECONDS, SETTLING_SECONDS, Ending
from .alerts import Alert
from .confidence import Assessment, assess
from .notation import node_san

REASSESSED_PLIES = 12
"""The confidence of this many of the last plies is computed again after every change."""
MIN_REWRITTEN_PLIES = 3
MIN_RISK_RATIO = 2.0
MIN_RISK_CHANGE = 0.005
"""A ply's chance of being wrong must change by that ratio and by this much to be worth an event."""


class RecordWriter:
    """Holds the current record, and collects the events that change it until `take_update` is called."""

    def __init__(self) -> None:
        self.record: Record | None = None
        self.nodes: list[Node] = []
        """The line that the record shows, root first, so that a node's index is its depth."""
        self.locked: Node | None = None
        """The last node that a person entered."""
        self._update = Update()
        self._inherited_plies = 0
        """Plies that were written elsewhere. Only their stored confidence is known, so they are not reassessed."""
        self._contested_from = 0
        """The first ply that a hypothesis in the beam lacked, when the plies were last assessed."""
        self._rewritten: set[int] = set()
        """See `assess`."""

    @property
    def is_final(self) -> bool:
        """Whether a person has closed the game, so that the camera may not change it."""
        record = self.record
        if record is None or record.status != "finished":
            return False
        return record.signed or record.reason_code not in (*ENDED_BY_RULE, "kings_in_centre")

    def adopt(self, record: Record, tip: Node | None = None, known_plies: int = 0) -> None:
        """Continue from a record that was written elsewhere. Its line is `tip`, with its last `known_plies` in full."""
        self.record = record
        self._rewritten = set()
        self.nodes = nodes_of(record) if tip is None else tip.path_after(-1)
        self.locked = self.nodes[record.locked_plies] if record.locked_plies else None
        self._inherited_plies = max(len(record.plies) - known_plies, 0)

    def take_update(self) -> Update:
        """Return the events and pictures since the last call."""
        update = self._update
        self._update = Update()
        return update

    def start_game(self, root: Node) -> None:
        game = 1 if self.record is None else self.record.game + 1
        event = GameStarted(game=game, start_fen=root.board.fen(), chess960=root.board.chess960)
        self._update.events.append(event)
        self.adopt(apply(None, event), root)

    def write_line(self, line: Node, merged: Sequence[Rival], in_beam: Sequence[Rival], now: Moment) -> None:
        """Make the record show this line, up to where the rules end the game, and assess it against its rivals."""
        record = self.record
        assert record is not None
        kept = max(shared_depth(line, self.nodes[-1]), 0)
        line = next((node for node in line.path_after(kept - 1) if node.ending is not None), line)
        kept = min(kept, line.depth) if shared_depth(line, self.nodes[-1]) >= 0 else 0
        self._inherited_plies = min(self._inherited_plies, kept)

        contested_from = min((shared_depth(line, rival.other) + 1 for rival in in_beam), default=line.depth)
        first = min(line.depth - REASSESSED_PLIES, kept, contested_from, self._contested_from)
        first = max(first, self._inherited_plies + 1)
        self._contested_from = contested_from
        self._note_rewriting(line, kept)
        self.nodes[first - 1 :] = line.path_after(first - 2)

        plies = list(record.plies[: first - 1])
        assessments = assess(self.nodes, first, merged, in_beam, self._rewritten)
        for node, assessment in zip(self.nodes[first:], assessments, strict=True):
            if node.depth <= kept:
                plies.append(_reassessed(record.plies[node.depth - 1], assessment))
            else:
                plies.append(self._make_ply(node, assessment, now))
        start = self.nodes[0].board
        settled = max(min(record.settled, kept), line.depth - 1)
        changes = {"plies": tuple(plies), "start_fen": start.fen(), "chess960": start.chess960, "settled": settled}
        notices = tuple(notice for notice in record.notices if not _is_line_played(notice, plies))
        self.change_to(record.model_copy(update={**changes, "notices": notices}))

    def add_notices(self, notices: Iterable[Notice]) -> None:
        """Add those of the notices that the game does not have yet."""
        assert self.record is not None
        known = self.record.notices
        for notice in notices:
            if not any(_says_the_same(notice, old) for old in known):
                known = (*known, notice)
        if known is not self.record.notices:
            self.change_to(self.record.model_copy(update={"notices": known}))

    def write_status(
        self,
        shown: Hypothesis,
        now: Moment,
        *,
        over: str | None,
        alert: Alert | None,
        no_result: str | None,
        final: bool,
    ) -> None:
        """Settle the last ply once it has stood, and give the game its status.

        `over` says why the game is over, if it is. `no_result` says why the camera may not give a result.
        """
        record = self.record
        assert record is not None
        tip = self.nodes[-1]
        has_stood = final or over is not None or now.time - tip.moment.time >= SETTLING_SECONDS
        if record.settled < tip.depth and has_stood:
            record = record.with_all_settled()

        ending = tip.ending if record.settled == tip.depth else None
        if ending is None and shown.signals and (record.status != "finished" or len(shown.signals) > 1):
            ending, record = _signalled_ending(shown.signals, record)
        elif ending is None and over is not None and record.reason_code == "kings_in_centre":
            return

        if ending is not None and no_result is None:
            record = record.with_result(*ending) if (record.result, record.reason_code) != ending else record
        elif over is not None or ending is not None:
            if record.status != "result_needed":
                record = self._with_status(
                    record.with_status("result_needed", (ending and no_result) or over or ""), now
                )
        elif alert is not None:
            if (record.status, record.reason) != ("needs_attention", alert.reason):
                record = self._with_status(record.with_status("needs_attention", alert.reason), now, alert.squares)
        elif record.status != "playing":
            record = record.with_status("playing")
        self.change_to(record)

    def change_to(self, record: Record) -> None:
        assert self.record is not None
        if record is not self.record:
            events = events_between(self.record, record, restoring=len(record.notices) < len(self.record.notices))
            self._update.events += events
            self.record = reduce(apply, events, self.record)

    def _note_rewriting(self, line: Node, kept: int) -> None:
        """Note if the line has other moves in place of several that were written, and the players took none back."""
        old_nodes = self.nodes[kept + 1 :]
        if len(old_nodes) < MIN_REWRITTEN_PLIES or line.depth <= kept:
            return
        parent, node, *_ = line.path_after(kept - 1)
        if node.move is not None and node.move != old_nodes[0].move and parent.takeback is None:
            self._rewritten.add(node.line_id)

    def _with_status(self, record: Record, now: Moment, squares: tuple[str, ...] = ()) -> Record:
        return record.model_copy(update={"squares": squares, "picture": self._store_picture(now.picture)})

    def _make_ply(self, node: Node, assessment: Assessment, now: Moment) -> Ply:
        is_last = node is self.nodes[-1]
        return Ply(
            kind=node.kind if node.kind in ("move", "illegal", "position") else "gap",
            uci="" if node.move is None else node.move.uci(),
            san=node_san(node),
            fen=node.board.fen(),
            time=node.moment.time if node.moment.timed else None,
            elapsed=self._elapsed(node),
            confidence=assessment.confidence,
            inferred=not (node.position_seen or is_last),
            doubt=assessment.doubt,
            picture=self._store_picture(now.picture if is_last else node.moment.picture),
        )

    def _elapsed(self, node: Node) -> float | None:
        """The seconds that a ply took. Plies that were first seen at the same reading share their time equally."""
        moment = node.moment
        before = next(
            (earlier for earlier in node.ancestry() if earlier.moment.tick != moment.tick), self.nodes[0]
        ).moment
        if not (moment.timed and before.timed and before.time <= moment.time):
            return None

        nearby = self.nodes[max(1, node.depth - 8) : node.depth + 9]
        seen_together = sum(other.moment.tick == moment.tick for other in nearby)
        return round((moment.time - before.time) / max(seen_together, 1), 2)

    def _store_picture(self, picture: bytes | None) -> str | None:
        """Add a picture to the update, and return its key."""
        if picture is None:
            return None
        key = hashlib.sha256(picture).hexdigest()[:24]
        self._update.pictures[key] = picture
        return key


def _is_line_played(notice: Notice, plies: Sequence[Ply]) -> bool:
    """Whether the notice offers a line that the record now has, so that it can be withdrawn."""
    played = tuple(ply.uci for ply in plies[notice.ply : notice.ply + len(notice.moves)])
    return bool(notice.moves) and notice.moves == played


def _says_the_same(new: Notice, old: Notice) -> bool:
    offers_same_line = bool(old.moves) and (new.ply, new.moves[: len(old.moves)]) == (old.ply, old.moves)
    return new == old or (offers_same_line and old.doubt >= new.doubt)


def _reassessed(ply: Ply, assessment: Assessment) -> Ply:
    low, high = sorted((1 - ply.confidence, 1 - assessment.confidence))
    if bool(ply.doubt) == bool(assessment.doubt) and (high < MIN_RISK_RATIO * low or high - low < MIN_RISK_CHANGE):
        return ply
    return ply.model_copy(update=assessment._asdict())


def _signalled_ending(signals: Sequence[Node], record: Record) -> tuple[Ending, Record]:
    """The result that the kings show, and the record with a doubt if they showed another too."""
    first = signals[0]
    result = signalled_result(first.board)
    for signal in signals[1:]:
        later = signalled_result(signal.board)
        if later != signalled_result(first.board):
            record = record.with_notice(
                f"the kings showed {signalled_result(first.board)}, and then {later}", doubt=True
            )
        if signal.moment.time - first.moment.time < MAX_SIGNAL_SECONDS:
            result = later
    return Ending(result, "kings_in_centre"), record
