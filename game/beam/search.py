"""Decides what to try at each reading: legal moves first, and rarer transitions only while squares disagree.

The counts of squares here only save time. What is true is decided by the scores alone.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import chess

from ..reading import EMPTY
from . import costs
from .beam import FAMILY_PRUNE_MARGIN, PRUNE_MARGIN, Beam
from .game_end import propose_result_signals
from .going_back import propose_analysis_as_play, propose_going_back, propose_redirects
from .history import Moment, Node, make_node
from .hypothesis import PICTURE_ORDER, Hypothesis
from .illegal_moves import propose_illegal_moves
from .legal_moves import MAX_UNSEEN_PLIES, charge_for_misfits, extend_by_legal_moves
from .orientation import orientation_cost, propose_mirror_image, propose_rotations
from .repairs import propose_missed_pieces, propose_repairs
from .unexplained import BoardConditions, propose_jumps, propose_new_games, propose_unexplained, put_back

LEADERS_PER_GROUP = 2
"""How many hypotheses from each of the two groups in `_leaders` get the rarer transitions."""
MIN_MISMATCHES_FOR_JUMP = 4
"""A whole position is read from the picture only if this many squares disagree with the last known one."""
MAX_HIDDEN_FOR_JUMP = 8
MAX_HIDDEN_FOR_REPAIR = 2


def begin_search(beam: Beam, moment: Moment, conditions: BoardConditions, start: Node | None, *, is_over: bool) -> None:
    """Fill the beam at the first reading. With no `start`, the board may show a starting position or any other.

    `is_over` says that the game that led to `start` has ended.
    """
    beam.moment = moment
    if start is None:
        empty = make_node(None, "given", chess.Board(None), moment)
        hypotheses = [Hypothesis(0.0, beam.game, "over", empty, 0, empty.cells, empty.cells, end=empty)]
    else:
        hypotheses = []
        for orientation, order in enumerate(PICTURE_ORDER):
            score = -orientation_cost(orientation, conditions.far_left_light)
            playing = Hypothesis(
                score, beam.game, "playing", start, orientation, start.cells[order], start.cells[order]
            )
            hypotheses.append(replace(playing, phase="analysing", end=start) if is_over else playing)
    beam.reset(hypotheses)


def search(beam: Beam, conditions: BoardConditions) -> None:
    """Add the transitions that may explain the reading with which the beam has just been rescored."""
    before = beam.ranked()
    free = [hypothesis for hypothesis in before if not hypothesis.follows_tip]
    within_reach = [hypothesis for hypothesis in free if hypothesis.score > before[0].score - PRUNE_MARGIN]
    # These are extended before they are merged: one that fits badly itself may still lead to the best continuation.
    returned = _returned(beam, free, within_reach, before[0].score)
    beam.add(returned)
    extend_by_legal_moves(beam, [*before, *returned])

    for leader in _leaders(beam, before, returned):
        if (beam.square_gains(leader) > 1).any():
            _try(beam, propose_going_back(beam, leader, conditions, far=False))
            _try(beam, propose_redirects(beam, leader))

    if beam.best.phase == "analysing":
        beam.add(propose_analysis_as_play(beam, beam.best))

    if _count_mismatches(beam) > 0 or conditions.new_viewpoint or _best_is_implausible(beam):
        sources = [*within_reach[:1], *_origins(beam, before)]
        _try_rare_transitions(beam, conditions, before, returned, sources)
        free += [leader for leader in _leaders(beam, before, []) if leader.tip.moment is not beam.moment]
    charge_for_misfits(beam)
    beam.add([hypothesis for source in free for hypothesis in propose_unexplained(beam, source, conditions)])


def _returned(
    beam: Beam, free: list[Hypothesis], within_reach: list[Hypothesis], best_score: float
) -> list[Hypothesis]:
    """The hypotheses that an unexplained board is as it was.

    A source may be far behind for the very reason that the pieces are back, as when an unnoticed arm has left.
    """
    return [
        hypothesis
        for source in free[:LEADERS_PER_GROUP]
        for hypothesis in put_back(beam, source)
        if source in within_reach or hypothesis.score > best_score - PRUNE_MARGIN
    ]


def _try_rare_transitions(
    beam: Beam,
    conditions: BoardConditions,
    before: list[Hypothesis],
    returned: list[Hypothesis],
    sources: list[Hypothesis],
) -> None:
    """Try them in turn. Each may change the best hypothesis, so mismatches are counted afresh."""
    evidence = beam.evidence
    light = conditions.far_left_light
    hidden_count = 64 - evidence.visible.sum()
    origins = [source for source in sources if source.follows_tip]

    def leaders() -> list[Hypothesis]:
        return _leaders(beam, before, returned)

    for leader in leaders():
        _try(beam, propose_result_signals(beam, leader))
    if _count_mismatches(beam) >= 2 or conditions.new_viewpoint:
        for origin in (*origins, *returned):
            _try(beam, propose_rotations(beam, origin, light, new_viewpoint=conditions.new_viewpoint))
            _try(beam, propose_mirror_image(beam, origin, light))
    if _count_mismatches(beam) >= 2 or _best_is_implausible(beam):
        for leader in leaders():
            _try(beam, propose_going_back(beam, leader, conditions, far=True))
        _try(beam, [proposal for source in sources for proposal in propose_new_games(beam, source, conditions)])
    if _count_unexpected_pieces(beam) > 0 and evidence.changed.any() and hidden_count <= MAX_HIDDEN_FOR_REPAIR:
        for origin in origins:
            _try(beam, propose_repairs(beam, origin))
            _try(beam, propose_missed_pieces(beam, origin))

    # A piece that is only missing is in a player's hand. With a hand in view, two may be.
    if _count_unexpected_pieces(beam) == 0 and _count_mismatches(beam) <= (2 if hidden_count else 1):
        return

    if 0 < _count_mismatches(beam) <= 2 * MAX_UNSEEN_PLIES and evidence.changed.any():
        family = _best_follower(beam).family
        extend_by_legal_moves(beam, [leader for leader in leaders() if leader.family == family], wide=True)
    if 0 < _count_mismatches(beam) <= MAX_UNSEEN_PLIES:
        for leader in leaders():
            _try(beam, propose_illegal_moves(beam, leader))
    if hidden_count <= MAX_HIDDEN_FOR_JUMP and (_count_mismatches(beam) >= 2 or _best_is_implausible(beam)):
        far_sources = [source for source in sources if _is_far_from(beam, source, conditions)]
        _try(beam, [proposal for source in far_sources for proposal in propose_jumps(beam, source, conditions)])


def _try(beam: Beam, proposals: Iterable[Hypothesis]) -> None:
    """Add the proposals that legal moves could still make good, and try those moves."""
    hypotheses = list(proposals)
    if hypotheses:
        best_score = max(hypothesis.score for hypothesis in (beam.best, *hypotheses))
        min_score = best_score - FAMILY_PRUNE_MARGIN - MAX_UNSEEN_PLIES * costs.MOVE
        extend_by_legal_moves(beam, beam.add(hypothesis for hypothesis in hypotheses if hypothesis.score > min_score))


def _followers(hypotheses: Iterable[Hypothesis]) -> Iterator[Hypothesis]:
    return (hypothesis for hypothesis in hypotheses if hypothesis.follows_tip)


def _origins(beam: Beam, before: list[Hypothesis]) -> list[Hypothesis]:
    """Of the hypotheses from before this reading that follow a position: the best, and the best that is recorded."""
    followers = list(_followers(before))
    written = [hypothesis for hypothesis in followers if beam.is_written(hypothesis)]
    return list(dict.fromkeys(followers[:1] + written[:1]))


def _leaders(beam: Beam, before: list[Hypothesis], returned: list[Hypothesis]) -> list[Hypothesis]:
    """The best hypotheses that follow a position, the best of those from before this reading, and those just given."""
    best = list(_followers(beam.ranked()))[:LEADERS_PER_GROUP]
    unchanged = list(_followers(before))[:LEADERS_PER_GROUP]
    leaders = {hypothesis.key: hypothesis for hypothesis in (*_origins(beam, before), *unchanged, *best)}
    return [*leaders.values(), *returned]


def _best_follower(beam: Beam) -> Hypothesis:
    """The hypothesis to mend. It is of the family that led before this reading, so that no lead is lost untried."""
    followers = list(_followers(beam.ranked()))
    for follower in followers:
        if follower.family == beam.leading_family and follower.score > followers[0].score - PRUNE_MARGIN:
            return follower
    return followers[0] if followers else beam.best


def _best_is_implausible(beam: Beam) -> bool:
    """Whether the best hypothesis fits only by claiming something rare, so that other rare things deserve a try."""
    best = beam.best
    is_long_guess = best.tip.moment is beam.moment and best.tip.plies_since_seen > 2
    return not best.follows_tip or best.tip.kind == "illegal" or is_long_guess


def _count_mismatches(beam: Beam) -> int:
    return int(beam.mismatches(_best_follower(beam)).sum())


def _count_unexpected_pieces(beam: Beam, hypothesis: Hypothesis | None = None) -> int:
    """How many mismatches show a piece, and not just the lack of one."""
    mismatches = beam.mismatches(hypothesis or _best_follower(beam))
    return int((mismatches & (beam.evidence.latest.argmax(1) != EMPTY)).sum())


def _is_far_from(beam: Beam, source: Hypothesis, conditions: BoardConditions) -> bool:
    """Whether the board shows another position than the source's tip. Pieces that only vanish are being put away."""
    if source.game != beam.game or beam.written is None:
        return _count_unexpected_pieces(beam, source) > 0
    needed = 1 if conditions.interrupted else 2
    return beam.mismatches(source).sum() >= MIN_MISMATCHES_FOR_JUMP and _count_unexpected_pieces(beam, source) >= needed
