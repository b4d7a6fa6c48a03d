"""The tree of positions that the search has considered.

Each node points to its parent, so a node stands for the whole line that leads to it. A line's last node is its tip, and
a node's depth is its number of plies. Nodes never change: what is learnt about one goes into a copy.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

import chess
import numpy as np

from ..reading import EMPTY, Cells, Floats, Mask, cells_of
from ..record import Record
from ..rules import SETTLING_SECONDS, Ending, position_ending
from .move_table import NO_MOVES, MoveTable, move_table_of

NodeKind = Literal["start", "odds", "given", "joined", "move", "illegal", "gap", "position", "signal"]
"""How a node's position came about. The first four are roots.

- `start`: the standard starting position, or a Chess960 one
- `odds`: the standard starting position, without one of its pieces
- `given`: a FEN that the user gave
- `joined`: a game in progress, read from the picture
- `move`, `illegal`: a legal move, or an illegal one
- `gap`: a position read from the picture, after moves that were not seen
- `position`: a position that a person set
- `signal`: both kings put in the centre, to signal the result
"""
READ_FROM_PICTURE = ("joined", "gap")
NEVER_SEEN = 64


class Moment(NamedTuple):
    """The reading at which something was first seen."""

    tick: int
    """The reading's serial number. Plies from a stored record have negative ones."""
    time: float
    timed: bool = True
    picture: bytes | None = None


@dataclass
class SquareObservations:
    """The sum of the readings' scores for each square, in board order, while one position stood."""

    scores: Floats = field(default_factory=lambda: np.zeros((64, 13), np.float32))
    counts: Floats = field(default_factory=lambda: np.zeros(64, np.float32))
    expected: Floats = field(default_factory=lambda: np.zeros((64, 13), np.float32))
    """Nats in favour of each class before any reading: after a gap, of what stood there before."""


class Takeback(NamedTuple):
    """The players went back to a node."""

    old_tip: "Node"
    moment: Moment
    """When they began to."""


@dataclass(frozen=True, eq=False)
class Node:
    """A position, how it was reached, and what the camera has shown of it. Make one with `make_node`."""

    parent: "Node | None"
    kind: NodeKind
    board: chess.Board
    moment: Moment
    move: chess.Move | None
    cells: Cells
    key: Hashable
    """Equal for nodes with the same position and the same legal moves."""
    depth: int
    line_id: int
    """Equal for nodes whose lines would be the same in a record."""
    piece_types_known: bool
    """No piece's type has had to be read from a picture, here or earlier in the line."""

    plies_since_seen: int = 1
    """1 for a move that was seen as it was played. Among several moves inferred at once, its place: 2, 3..."""
    landed: bool = False
    """The squares that this node changes were seen to agree with it."""
    mismatches: int = NEVER_SEEN
    """The fewest squares that have disagreed with the position, once it had landed."""
    may_hide_move: bool = False
    """One of those squares lacked a piece that could have gone to a hidden square."""
    observations: SquareObservations | None = None
    """Kept only where the pieces' types may have to be reconsidered. Copies share it."""
    takeback: Takeback | None = None

    def play(self, move: chess.Move, moment: Moment, kind: NodeKind = "move", plies_since_seen: int = 1) -> "Node":
        """The child node after a move. An illegal move may be out of turn."""
        board = self.board.copy(stack=False)
        board.turn = bool(board.color_at(move.from_square))
        is_simple = kind == "move" and not (board.is_castling(move) or board.is_en_passant(move))
        board.push(move)
        board.clear_stack()
        if kind == "illegal":
            board.ep_square = None

        cells = None
        if is_simple:  # Changing two cells is much quicker than reading all 64 from the board.
            cells = self.cells.copy()
            source = move.from_square ^ 56
            cells[move.to_square ^ 56] = cells[source] + (move.promotion or chess.PAWN) - chess.PAWN
            cells[source] = EMPTY
        return make_node(self, kind, board, moment, move, cells, plies_since_seen)

    def seen_like(self, other: "Node") -> "Node":
        """A copy with what the camera showed of the node that this one replaces."""
        return replace(
            self,
            plies_since_seen=other.plies_since_seen,
            landed=other.landed,
            mismatches=other.mismatches,
            may_hide_move=other.may_hide_move,
            observations=other.observations,
            takeback=other.takeback,
        )

    def ancestry(self) -> Iterator["Node"]:
        """Yield this node, its parent, and so on to the root."""
        node: Node | None = self
        while node is not None:
            yield node
            node = node.parent

    def at_depth(self, depth: int) -> "Node":
        return next(islice(self.ancestry(), self.depth - depth, None))

    def path_after(self, depth: int) -> list["Node"]:
        """The nodes of this line that are deeper than `depth`, in order of play. Below 0, the root is among them."""
        return list(islice(self.ancestry(), max(self.depth - depth, 0)))[::-1]

    def path_beyond(self, other: "Node") -> list["Node"]:
        """The plies of this line after the point where it diverges from another, in order of play."""
        return self.path_after(max(shared_depth(self, other), 0))

    def extends(self, other: "Node") -> bool:
        """Whether this line has all of another."""
        return self.depth >= other.depth and self.at_depth(other.depth).line_id == other.line_id

    @property
    def root(self) -> "Node":
        return self.at_depth(0)

    @property
    def position_seen(self) -> bool:
        """Whether the whole board was seen in this position, but for one square that may be misread."""
        return self.mismatches <= 1

    @property
    def undoes_settled_move(self) -> bool:
        """Whether the players went back to this node from more than a piece that was put down for a moment."""
        if self.takeback is None:
            return False
        old_tip, began = self.takeback
        seen = [undone for undone in old_tip.path_after(self.depth) if undone.landed]
        if len(seen) != 1:
            return bool(seen)
        return not (began.timed and seen[0].moment.timed) or began.time - seen[0].moment.time >= SETTLING_SECONDS

    @property
    def kings(self) -> Mask:
        """The squares that hold a king."""
        return (self.cells % 6 == 0) & (self.cells != EMPTY)

    @property
    def touched(self) -> Mask:
        """The squares that differ from the parent's position. Castling is the only move that touches four."""
        before = self if self.parent is None else self.parent
        return self.cells != before.cells

    @property
    def move_table(self) -> MoveTable:
        """The legal moves from this position. There are none after the result signal."""
        return NO_MOVES if self.kind == "signal" else move_table_of(self.key, self.board, self.cells)

    @cached_property
    def ending(self) -> Ending | None:
        """How the rules end the game here with no claim needed, if they do. A gap or an illegal move never ends it."""
        if self.kind not in ("move", "position"):
            return None
        reversible = islice(self.ancestry(), self.board.halfmove_clock + 1)
        return position_ending(self.board, repetitions=sum(earlier.key == self.key for earlier in reversible))


def make_node(
    parent: Node | None,
    kind: NodeKind,
    board: chess.Board,
    moment: Moment,
    move: chess.Move | None = None,
    cells: Cells | None = None,
    plies_since_seen: int = 1,
) -> Node:
    if cells is None:
        cells = cells_of(board)
    en_passant = board.ep_square if board.ep_square is not None and board.has_legal_en_passant() else None
    key = (cells.tobytes(), board.turn, board.castling_rights, board.chess960, en_passant)

    is_promotion = move is not None and move.promotion is not None
    reads_types = kind in READ_FROM_PICTURE or (kind == "start" and board.chess960) or is_promotion
    types_known = not reads_types and (parent is None or parent.piece_types_known)
    depth = 0 if parent is None else parent.depth + 1
    return Node(
        parent, kind, board, moment, move, cells, key, depth, _line_id(parent, kind, key), types_known, plies_since_seen
    )


def root_node(board: chess.Board, moment: Moment) -> Node:
    """The root for a position that is known, and not read from a picture."""
    is_standard = board.fen() == chess.STARTING_FEN and not board.chess960
    return make_node(None, "start" if is_standard else "given", board.copy(stack=False), moment)


def nodes_of(record: Record, root: Node | None = None) -> list[Node]:
    """Convert a record to a line, root first. Every ply counts as seen."""
    count = len(record.plies)
    if root is None:
        root = root_node(record.board_before(0), Moment(-count - 1, 0.0, timed=False))

    nodes = [replace(root, landed=True, mismatches=0)]
    for index, ply in enumerate(record.plies):
        moment = Moment(index - count, 0.0, timed=False) if ply.time is None else Moment(index - count, ply.time)
        move = chess.Move.from_uci(ply.uci) if ply.uci else None
        node = make_node(nodes[-1], ply.kind, record.board_before(index + 1), moment, move)
        nodes.append(replace(node, landed=True, mismatches=0))
    return nodes


def shared_depth(first: Node, second: Node) -> int:
    """How many plies two lines have in common from the start; -1 if even their roots differ."""
    depth = min(first.depth, second.depth)
    for first_node, second_node in zip(
        first.at_depth(depth).ancestry(), second.at_depth(depth).ancestry(), strict=True
    ):
        if first_node.line_id == second_node.line_id:
            return first_node.depth
    return -1


def graft(start: Node, nodes: Iterable[Node]) -> Node:
    """Continue a line with copies of the nodes. It must match the one that they leave in position and length."""
    tip = start
    for node in nodes:
        tip = replace(node, parent=tip, line_id=_line_id(tip, node.kind, node.key))
    return tip


def replay(start: Node, nodes: Sequence[Node]) -> Node | None:
    """Play the nodes' moves again from another position, and return the new tip, or None if they do not fit.

    A move may be illegal only if it was illegal before. The last move must be legal in any case.
    """
    tip = start
    for node in nodes:
        if node.move is None or tip.board.piece_at(node.move.from_square) is None:
            return None
        move = node.move
        if node.parent is not None and node.parent.board.is_castling(move):
            move = _same_castling(tip.board, node.parent.board, move)

        is_legal = move in tip.move_table.moves
        if not is_legal and (node.kind == "move" or node is nodes[-1]):
            return None
        tip = tip.play(move, node.moment, "move" if is_legal else "illegal").seen_like(node)
        if move != node.move and ((tip.cells == EMPTY) != (node.cells == EMPTY)).any():
            return None
    return tip


def _same_castling(board: chess.Board, original: chess.Board, move: chess.Move) -> chess.Move:
    """A castling move from `original` as `board` spells it. In Chess960, it is the king capturing its rook."""
    is_kingside = original.is_kingside_castling(move)
    for castling in board.generate_castling_moves():
        if board.is_kingside_castling(castling) == is_kingside:
            return castling
    return move


def _line_id(parent: Node | None, kind: NodeKind, key: Hashable) -> int:
    return hash((0 if parent is None else parent.line_id, kind, key))
