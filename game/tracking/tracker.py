"""The tracker: follows one board, and writes the legal game that best explains every picture so far."""

from dataclasses import replace

import chess
import numpy as np

from ..beam import costs
from ..beam.beam import Beam
from ..beam.evidence import Evidence
from ..beam.game_end import end_cost
from ..beam.going_back import with_takeback_from
from ..beam.history import Moment, Node, root_node
from ..beam.hypothesis import RIVAL_MARGIN, Hypothesis
from ..beam.piece_identity import is_reidentification_due, reidentify_pieces
from ..beam.repairs import without_move_already_made
from ..beam.search import begin_search, search
from ..beam.start_position import PlacementPrior
from ..beam.unexplained import BoardConditions
from ..errors import BoardcastError
from ..events import Update
from ..reading import Reading, square_names
from ..record import Notice, Record
from . import notices
from .adaptation import SetAdapter
from .alerts import BoardWatch
from .checkpoint import SAVED_PLIES, TrackerCheckpoint, record_fingerprint, restore_hypotheses, save_hypotheses
from .confidence import rivals_in_beam
from .confirmation import collect_observations, mark_seen, shown_part
from .corrections import Corrections
from .move_prior import LineWeigher, MovePrior
from .record_writer import REASSESSED_PLIES, RecordWriter

OUTAGE_SECONDS = 7.0
"""A still board is read more often than this, so after this long it has been out of sight."""
MIN_VISIBLE_SQUARES = 16
"""A reading with fewer visible squares is ignored."""
FULL_VIEW_SQUARES = 48
"""With this many visible squares, a board that fits the record ends an interruption."""
MIN_MEAN_PROBABILITY = 0.4
"""A reading whose likeliest classes average less than this is a guess, and is ignored."""
OBSERVED_HYPOTHESES = 5
"""How many of the best hypotheses have their moves checked against each picture."""
CAREFUL_PLIES = 6
"""Pieces' types are wanted for this many plies after they had to be read from the picture."""
OFF_PICTURE = "the board runs off the picture"


class Tracker:
    """Follows one board. The only time that it knows is the readings' own, so equal readings give equal events.

    Call `see` with each reading, and `finish` after the last. A tracker is not thread-safe.

    Without `start`, it expects the standard position, a Chess960 one, or a game in progress. `resume` is the board's
    last record, to continue from. `prior` weighs the lines that the pictures can hardly tell apart, and `placer` helps
    to read a position whose moves were not seen.

    Given also the checkpoint of the tracker that wrote that record, it continues as that tracker would have. It should
    then be shown the reading after which the checkpoint was taken, and all later ones. A checkpoint of any other
    record is ignored.
    """

    def __init__(
        self,
        start: chess.Board | None = None,
        *,
        resume: Record | None = None,
        checkpoint: TrackerCheckpoint | None = None,
        prior: MovePrior | None = None,
        placer: PlacementPrior | None = None,
    ) -> None:
        self.takebacks = True
        """Whether the players may take moves back. In a tournament round, only an arbiter may."""
        self._start = start
        self._weigher = LineWeigher(prior)
        self._placer = placer

        self._evidence = Evidence()
        self._beam = Beam(self._evidence)
        self._writer = RecordWriter()
        self._corrections = Corrections(self._beam, self._writer)
        self._adapter = SetAdapter(self._evidence)
        self._watch = BoardWatch()

        self._shown: Hypothesis | None = None
        """The last best hypothesis that the board confirmed. The record is made from it."""
        self._now = Moment(0, 0.0)
        self._last_reading: Reading | None = None
        self._viewpoint: int | None = None
        self._seconds_unseen = 0.0
        self._new_viewpoint = True
        self._mismatch_since: float | None = None
        """These three are as in `BoardConditions`."""
        self._reidentified_depth = -1
        """The ply at which the pieces' types were last reconsidered."""
        self._was_contested = True
        """Another hypothesis was close when the record was last written."""
        self._is_out_of_sight = False
        """The last reading was ignored."""
        self._must_search = True
        """The next reading must be searched even if it shows nothing new."""
        self._is_catching_up = False
        """The readings up to `_now` have been counted already, by the tracker that wrote the checkpoint."""

        if resume is not None:
            self.adopt(resume)
            if checkpoint is not None and checkpoint.about == record_fingerprint(resume):
                self._restore(resume, checkpoint)

    @property
    def record(self) -> Record | None:
        """The latest game."""
        return self._writer.record

    @property
    def wants_careful_reading(self) -> bool:
        """Whether the pieces' types must be read from the next pictures, since they do not follow from the moves."""
        if self._shown is None or self._new_viewpoint or self._seconds_unseen or self._beam.best.phase == "unexplained":
            return True
        tip = self._beam.best.tip
        recent = tip.path_after(max(tip.depth - CAREFUL_PLIES, -1))
        return not tip.piece_types_known and any(node.move is None or node.move.promotion for node in recent)

    @property
    def checkpoint(self) -> TrackerCheckpoint | None:
        """What another tracker needs, beside the record, to take over from here. None until a game is confirmed."""
        if self.record is None or self._shown is None or self._viewpoint is None:
            return None
        return TrackerCheckpoint(
            about=record_fingerprint(self.record),
            now=self._now[:3],
            viewpoint=self._viewpoint,
            seconds_unseen=self._seconds_unseen,
            new_viewpoint=self._new_viewpoint,
            mismatch_since=self._mismatch_since,
            game=self._beam.game,
            search=save_hypotheses(self._writer.nodes, self._shown, self._beam),
        )

    def see(self, reading: Reading) -> Update:
        """Take the next reading, and return the events that it causes."""
        self._is_out_of_sight = _is_unusable(reading)
        if self._is_out_of_sight:
            return Update()
        is_new_viewpoint = self._viewpoint not in (None, reading.viewpoint)
        if self._is_catching_up and reading.time <= self._now.time and not is_new_viewpoint:
            self._restore_appearance(reading)
            return Update()
        self._is_catching_up = False

        seconds_unseen = 0.0 if self._viewpoint is None else reading.time - self._now.time
        if is_new_viewpoint or seconds_unseen > OUTAGE_SECONDS:
            self._seconds_unseen += max(seconds_unseen, 0.0)
            self._watch.unseen = np.ones(64, bool)
        if is_new_viewpoint:
            self._new_viewpoint = True
            self._evidence.reset()
            self._adapter.start_new_view()
        self._now = Moment(self._now.tick + 1, reading.time, reading.timed, reading.picture)
        self._last_reading = reading
        self._viewpoint = reading.viewpoint

        orientation = None if self._new_viewpoint or self._shown is None else self._shown.orientation
        self._evidence.add(reading, *self._corrections.weigh(reading, self._adapter.correct(reading), orientation))
        self._search(reading)
        self._update_record(reading, final=False)
        return self._writer.take_update()

    def finish(self, time: float | None = None) -> Update:
        """Write and settle what was held back, since no more readings will come. `time` is the last frame's."""
        reading = self._last_reading
        if reading is not None and self._beam.ranked():
            self._update_record(reading, final=True)
            if self._shown is not None and self.record is not None and self.record.is_open:
                ends_unread = self._is_out_of_sight or (time is not None and time - reading.time > OUTAGE_SECONDS)
                unseen = self._shown.to_board_order(self._evidence.near_hidden) | ends_unread
                self._writer.add_notices(notices.hidden_move_notices(self._writer.nodes[-1], unseen))
        return self._writer.take_update()

    def reopen(self) -> Update:
        """Carry out the arbiter's `Resume`: the game goes on from the board as it is.

        Raises BoardcastError if there is no game. For any other command, pass the amended record to `adopt`.
        """
        if self.record is None:
            raise BoardcastError("no game has been seen on this board yet")
        self._shown = self._corrections.reopen(self._shown, self._now)
        self._after_correction()
        return self._writer.take_update()

    def adopt(self, record: Record) -> None:
        """Continue from the latest game as a person has changed it. The tracker never undoes that change."""
        self._shown = self._corrections.adopt(record, self._shown)
        self._after_correction()

    def _after_correction(self) -> None:
        self._mismatch_since = None
        self._must_search = True
        self._watch = BoardWatch()
        if self._shown is None:
            self._new_viewpoint = True

    def _restore(self, record: Record, checkpoint: TrackerCheckpoint) -> None:
        line, self._shown, hypotheses = restore_hypotheses(record, checkpoint.search)
        self._now = Moment(*checkpoint.now)
        self._writer.adopt(record, line, SAVED_PLIES)
        self._beam.reset(hypotheses)
        self._beam.game = checkpoint.game
        self._corrections.tell_beam()
        self._viewpoint = checkpoint.viewpoint
        self._seconds_unseen = checkpoint.seconds_unseen
        self._new_viewpoint = checkpoint.new_viewpoint
        self._mismatch_since = checkpoint.mismatch_since
        self._must_search = False
        self._is_catching_up = True

    def _restore_appearance(self, reading: Reading) -> None:
        """Learn only how the board looked, from a reading that the checkpoint has counted already."""
        assert self._shown is not None
        self._last_reading = reading
        self._evidence.add(reading, *self._corrections.weigh(reading, reading.probabilities, self._shown.orientation))
        if self._mismatch_since is None and reading.time == self._now.time:
            # The board fitted then, so the previous tracker had learnt to read whatever disagrees now.
            self._evidence.tolerate(self._shown.last_seen, at_once=True)

    def _conditions(self, reading: Reading) -> BoardConditions:
        since = self._now.time if self._mismatch_since is None else self._mismatch_since
        return BoardConditions(
            reading.far_left_light,
            self._new_viewpoint,
            self._seconds_unseen,
            since,
            self._corrections.is_pending,
        )

    def _search(self, reading: Reading) -> None:
        beam = self._beam
        beam.takebacks = self.takebacks
        conditions = self._conditions(reading)
        is_first = not beam.ranked()
        if is_first:
            if self.record is None and self._start is not None:  # A position that the user gave opens the game at once.
                beam.game += 1
                self._writer.start_game(root_node(self._start, self._now))
                self._corrections.tell_beam()
            is_over = self.record is not None and not self.record.is_open
            begin_search(beam, self._now, conditions, beam.written, is_over=is_over)

        beam.rescore(self._now)
        if is_first and beam.written is not None:
            self._shown = beam.best
        evidence = self._evidence
        is_open_question = evidence.is_informative and bool((beam.square_gains(beam.best) > 1).any())
        if self._must_search or evidence.changed.any() or is_open_question:
            search(beam, conditions)
        self._must_search = False
        beam.prune()

    def _update_record(self, reading: Reading, *, final: bool) -> None:
        """Let the record follow the best hypothesis, as far as the board has been seen to confirm it."""
        ranked = self._rank(final=final)
        before = self._shown
        shown = shown_part(ranked[0], before, self._evidence, self._conditions(reading), self._now, final)
        if shown is not None and self._corrections.allows(shown):
            self._shown = shown
            is_new_position = before is None or shown.key != before.key
            is_contested = len(ranked) > 1 and ranked[0].score - ranked[1].score < RIVAL_MARGIN
            is_reassessed = self._evidence.is_informative and (is_contested or self._was_contested)
            if final or before is None or is_new_position or is_reassessed or shown.line is not before.line:
                self._was_contested = is_contested
                self._write(shown, ranked, reading, final=final)
            if is_new_position and shown.follows_tip:
                self._mismatch_since = None
                self._tolerate_misread_squares(shown, is_first=before is None or shown.tip.depth == 0)
            if shown.phase == "playing" and shown.tip is ranked[0].tip and not self._corrections.disputed.any():
                self._adapter.add_confirmed(reading, shown)
        if self._shown is not None:
            self._update_status(self._shown, ranked[0], reading, final=final)

    def _rank(self, *, final: bool) -> list[Hypothesis]:
        """Mark what this reading shows of the best hypotheses, refine the very best, and return all in order."""
        beam = self._beam
        for hypothesis in beam.ranked()[:OBSERVED_HYPOTHESES]:
            beam.swap(hypothesis, mark_seen(hypothesis, self._evidence, self._now, final=final))

        best = beam.best
        refined = self._weigher.likeliest_way(best)
        if refined.phase == "playing" and not refined.tip.piece_types_known:
            refined = self._with_tip(refined, without_move_already_made(refined.tip))
        if self._shown is not None and not self._corrections.is_pending:
            refined = with_takeback_from(refined, self._shown, self._now)
        refined = collect_observations(refined, self._evidence)
        tip = refined.tip
        has_new_move = tip.landed and tip.depth != self._reidentified_depth and is_reidentification_due(tip)
        if (
            refined.phase == "playing"
            and tip.kind != "illegal"
            and not tip.piece_types_known
            and (has_new_move or final)
        ):
            self._reidentified_depth = tip.depth
            correction = reidentify_pieces(tip, self._placer)
            if correction is not None:
                refined = self._with_tip(refined, correction.tip)
        beam.swap(best, refined)

        ranked = beam.ranked()
        if final:
            ranked = [
                replace(hypothesis, score=hypothesis.score - _cost_at_finish(hypothesis)) for hypothesis in ranked
            ]
            ranked.sort(key=lambda hypothesis: -hypothesis.score)
        return self._weigher.reranked(ranked)

    def _with_tip(self, hypothesis: Hypothesis, tip: Node) -> Hypothesis:
        """The hypothesis with a corrected history, unless that would undo what a person entered."""
        return next(iter(self._beam.reinterpret(hypothesis, tip, 0.0, hypothesis.orientation)), hypothesis)

    def _write(self, shown: Hypothesis, ranked: list[Hypothesis], reading: Reading, *, final: bool) -> None:
        """Write the hypothesis's game. If that is the next game, close the last one first."""
        writer = self._writer
        beam = self._beam
        if shown.game != beam.game:
            root = shown.tip.root
            record = self.record
            if record is not None and not record.plies and record.is_open:
                if writer.nodes[0].kind == "given" and writer.nodes[0].key != root.key:
                    text = f"the board did not show the position given, {record.start_fen}"
                    writer.add_notices([Notice(ply=0, text=text, doubt=True)])
            else:
                if record is not None and shown.previous is not None:
                    self._write_game(shown.previous, ranked, reading, is_left=True)
                    self._write_status(shown.previous, "the pieces were set up again", reading)
                if record is not None and shown.line.depth == 0:
                    return  # A tidied board is no game until a move is made.
                writer.start_game(root)
            beam.game = shown.game
        self._write_game(shown, ranked, reading, is_left=final or shown.phase == "over")
        self._corrections.tell_beam()

    def _write_game(self, hypothesis: Hypothesis, ranked: list[Hypothesis], reading: Reading, *, is_left: bool) -> None:
        """Write a game's moves and notices. `is_left` says that nothing more of it will be seen."""
        writer = self._writer
        record = self.record
        assert record is not None
        if writer.is_final:
            return
        in_beam = rivals_in_beam(hypothesis, ranked)
        if self._beam.keeps_locked(hypothesis.line):
            writer.write_line(hypothesis.line, hypothesis.rivals, in_beam, self._now)
        line = writer.nodes[-1]

        is_over = is_left or hypothesis.end is not None
        found = list(notices.takeback_notices(writer.nodes[-REASSESSED_PLIES:], is_over=is_over))
        found += self._corrections.notices(hypothesis)
        if line.depth > 0 and record.is_open:
            light = reading.far_left_light if hypothesis.game == ranked[0].game else 0.0
            found += notices.start_notices(writer.nodes[0], replace(hypothesis, tip=line), light, final=is_over)
            if reading.off_picture is not None:
                found.append(Notice(ply=0, text=f"{OFF_PICTURE}: moves there cannot be seen", doubt=True))
            if reading.from_diagram:
                found.append(Notice(ply=0, text="read from a drawn diagram, not from a real board", doubt=True))
        if is_over and line.ending is None:
            found += notices.longer_game_notices(line, [*hypothesis.rivals, *in_beam])
        if hypothesis.end is not None and record.is_open and hypothesis.tip.kind != "signal":
            found += notices.hidden_move_notices(line, self._watch.unseen)
        if is_left and line.ending is None and not hypothesis.signals:
            found += notices.analysis_notices(line, hypothesis.tip if hypothesis.end else hypothesis.line)
        if hypothesis.end is None and record.status == "result_needed" and line.ending is None:
            found.append(Notice(ply=len(record.plies), text="the game seemed to be over, but play went on", doubt=True))
        writer.add_notices(found)

    def _tolerate_misread_squares(self, hypothesis: Hypothesis, *, is_first: bool) -> None:
        """Treat squares that keep disagreeing during play as misread. Raise a doubt if there are two or more."""
        misread = hypothesis.to_board_order(self._evidence.tolerate(hypothesis.last_seen, at_once=is_first))
        if not is_first and misread.sum() >= 2 and hypothesis.end is None and not self._writer.is_final:
            text = f"play went on though the picture disagreed with the record at {', '.join(square_names(misread))}"
            self._writer.add_notices([Notice(ply=hypothesis.tip.depth, text=text, doubt=True)])

    def _update_status(self, shown: Hypothesis, best: Hypothesis, reading: Reading, *, final: bool) -> None:
        """Note how well the record fits the board, and give the game its status."""
        evidence = self._evidence
        if (evidence.mismatches(shown.cells) & evidence.visible).any():
            if self._mismatch_since is None:
                self._mismatch_since = self._now.time
        else:
            self._mismatch_since = None
            if evidence.visible.sum() >= FULL_VIEW_SQUARES and shown.follows_tip:
                self._seconds_unseen = 0.0
                self._new_viewpoint = False
        if shown.game != self._beam.game:
            return

        if shown.end is not None:
            self._write_status(shown, _why_over(shown), reading)
        elif not self._writer.is_final:
            disputed = self._corrections.disputed | (shown.tip.cells != self._writer.nodes[-1].cells)
            self._watch.update(shown, evidence, disputed, self._now)
            alert = self._watch.alert(best, shown, self._now, is_disputed=bool(disputed.any()), final=final)
            self._writer.write_status(
                shown, self._now, over=None, alert=alert, no_result=_no_result(reading), final=final
            )

    def _write_status(self, ended: Hypothesis, reason: str, reading: Reading) -> None:
        if not self._writer.is_final:
            self._writer.write_status(
                ended, self._now, over=reason, alert=None, no_result=_no_result(reading), final=True
            )


def _no_result(reading: Reading) -> str | None:
    return None if reading.off_picture is None else OFF_PICTURE


def _why_over(hypothesis: Hypothesis) -> str:
    if hypothesis.phase == "over":
        return "the board was cleared"
    is_rearranged = any(node.move is None for node in hypothesis.tip.path_beyond(hypothesis.line))
    return "the pieces were rearranged" if is_rearranged else "the game was rewound"


def _cost_at_finish(hypothesis: Hypothesis) -> float:
    """Footage seldom ends in the middle of a game, or on a board that nothing explains."""
    return end_cost(hypothesis) + costs.END_UNEXPLAINED * (hypothesis.phase == "unexplained")


def _is_unusable(reading: Reading) -> bool:
    visible = reading.hidden < 0.5
    if visible.sum() < MIN_VISIBLE_SQUARES:
        return True
    return bool(reading.probabilities[visible].max(1).mean() < MIN_MEAN_PROBABILITY)
