"""Saves the tracker's state beside the record, so that another tracker can take over a board at any moment.

Nodes refer to each other by number: the record's own nodes are numbered by depth, and the saved ones follow.
"""

from collections.abc import Sequence
from dataclasses import replace

import chess
import numpy as np

from ..beam.beam import Beam
from ..beam.history import Moment, Node, NodeKind, Takeback, make_node, nodes_of
from ..beam.hypothesis import Hypothesis, Phase, Rival
from ..record import Frozen, Record, Status
from .move_prior import observations_of

SAVED_PLIES = 6
"""This many of the record's last plies are saved in full, since later pictures may still change their doubts."""
MAX_SAVED_HYPOTHESES = 8
"""How many of the best hypotheses are saved, beside those that have the record's moves."""
MAX_SAVED_RIVALS = 4

SavedMoment = tuple[int, float, bool]


class SavedNode(Frozen):
    """A `Node`."""

    parent: int | None
    kind: NodeKind
    uci: str
    fen: str
    chess960: bool
    moment: SavedMoment
    plies_since_seen: int
    landed: bool
    mismatches: int
    takeback: tuple[int, SavedMoment] | None


class SavedHypothesis(Frozen):
    """A `Hypothesis`."""

    score: float
    game: int
    phase: Phase
    tip: int
    orientation: int
    cells: tuple[int, ...]
    last_seen: tuple[int, ...]
    end: int | None
    rivals: tuple[tuple[float, int, int, bool], ...]
    signals: tuple[int, ...]
    previous: "SavedHypothesis | None"


class SavedSearch(Frozen):
    """The hypotheses, and the nodes that cannot be rebuilt from the record."""

    root: tuple[NodeKind, SavedMoment]
    nodes: tuple[SavedNode, ...]
    written: int
    """The tip of the line that the record shows."""
    shown: SavedHypothesis
    hypotheses: tuple[SavedHypothesis, ...]


class TrackerCheckpoint(Frozen):
    """A tracker's state: a few kilobytes, however long the game. It has no pictures, and nothing learnt of the set."""

    about: tuple[int, int, str, Status]
    """The `record_fingerprint` of the record that this goes with."""
    now: SavedMoment
    viewpoint: int
    seconds_unseen: float
    new_viewpoint: bool
    mismatch_since: float | None
    game: int
    """`Beam.game`."""
    search: SavedSearch


def record_fingerprint(record: Record) -> tuple[int, int, str, Status]:
    """What must be unchanged about a record for its checkpoint to be valid."""
    return record.game, len(record.plies), record.fen, record.status


def save_hypotheses(written: Sequence[Node], shown: Hypothesis, beam: Beam) -> SavedSearch:
    """Save the best hypotheses. `written` is the record's line, root first."""
    first_saved = len(written) - SAVED_PLIES
    numbers: dict[Node, int] = {}
    saved: list[SavedNode] = []

    def number(node: Node) -> int:
        unsaved: list[Node] = []
        for ancestor in node.ancestry():
            if ancestor in numbers or (
                ancestor.depth < first_saved and written[ancestor.depth].line_id == ancestor.line_id
            ):
                break
            unsaved.append(ancestor)
        for ancestor in reversed(unsaved):
            save_node(ancestor)
        return numbers.get(node, node.depth)

    def save_node(node: Node) -> None:
        takeback = None if node.takeback is None else (number(node.takeback.old_tip), node.takeback.moment[:3])
        parent = None if node.parent is None else number(node.parent)
        numbers[node] = len(written) + len(saved)
        saved.append(
            SavedNode(
                parent=parent,
                kind=node.kind,
                uci="" if node.move is None else node.move.uci(),
                fen=node.board.fen(),
                chess960=node.board.chess960,
                moment=node.moment[:3],
                plies_since_seen=node.plies_since_seen,
                landed=node.landed,
                mismatches=node.mismatches,
                takeback=takeback,
            )
        )

    def save(hypothesis: Hypothesis) -> SavedHypothesis:
        recent = [rival for rival in hypothesis.rivals if rival.own.depth >= first_saved]
        rivals = sorted(recent, key=lambda rival: rival.margin)[:MAX_SAVED_RIVALS]
        has_previous = hypothesis.previous is not None and hypothesis.game > beam.game
        return SavedHypothesis(
            score=hypothesis.score,
            game=hypothesis.game,
            phase=hypothesis.phase,
            tip=number(hypothesis.tip),
            orientation=hypothesis.orientation,
            cells=hypothesis.cells.tolist(),
            last_seen=hypothesis.last_seen.tolist(),
            end=None if hypothesis.end is None else number(hypothesis.end),
            rivals=tuple((rival.margin, number(rival.own), number(rival.other), rival.has_prior) for rival in rivals),
            signals=tuple(map(number, hypothesis.signals)),
            previous=save(hypothesis.previous) if hypothesis.previous is not None and has_previous else None,
        )

    ranked = beam.ranked()
    kept = [*ranked[:MAX_SAVED_HYPOTHESES], *filter(beam.is_written, ranked[MAX_SAVED_HYPOTHESES:])]
    hypotheses = tuple(map(save, kept))
    saved_shown = save(shown)
    tip = number(written[-1])
    root = written[0].kind, written[0].moment[:3]
    return SavedSearch(root=root, nodes=tuple(saved), written=tip, shown=saved_shown, hypotheses=hypotheses)


def restore_hypotheses(record: Record, search: SavedSearch) -> tuple[Node, Hypothesis, list[Hypothesis]]:
    """Return the record's line, the hypothesis that it was made from, and the beam's hypotheses."""
    kind, moment = search.root
    root = make_node(None, kind, record.board_before(0), Moment(-len(record.plies) - 1, *moment[1:]))
    nodes = nodes_of(record, root if root.piece_types_known else replace(root, observations=observations_of(root)))
    for saved in search.nodes:
        parent = None if saved.parent is None else nodes[saved.parent]
        board = chess.Board(saved.fen, chess960=saved.chess960)
        move = chess.Move.from_uci(saved.uci) if saved.uci else None
        node = make_node(parent, saved.kind, board, Moment(*saved.moment), move, None, saved.plies_since_seen)
        takeback = None if saved.takeback is None else Takeback(nodes[saved.takeback[0]], Moment(*saved.takeback[1]))
        observations = observations_of(node) if move is None and not node.piece_types_known else None
        nodes.append(
            replace(
                node, landed=saved.landed, mismatches=saved.mismatches, takeback=takeback, observations=observations
            )
        )

    def restore(saved: SavedHypothesis) -> Hypothesis:
        return Hypothesis(
            score=saved.score,
            game=saved.game,
            phase=saved.phase,
            tip=nodes[saved.tip],
            orientation=saved.orientation,
            cells=np.array(saved.cells, np.int8),
            last_seen=np.array(saved.last_seen, np.int8),
            end=None if saved.end is None else nodes[saved.end],
            rivals=tuple(
                Rival(margin, nodes[own], nodes[other], priced) for margin, own, other, priced in saved.rivals
            ),
            signals=tuple(nodes[number] for number in saved.signals),
            previous=None if saved.previous is None else restore(saved.previous),
        )

    return nodes[search.written], restore(search.shown), [restore(saved) for saved in search.hypotheses]
