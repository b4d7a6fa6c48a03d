"""Monte Carlo tree search (PUCT) that also proves wins and losses.

A tree never calls the network. `select_leaves` returns the positions to evaluate, and
`expand_leaves` takes the results. So the leaves of many games can share one run of the network.
"""

import math
from collections.abc import Iterator, Sequence

import chess
import numpy as np
from numpy.typing import NDArray

from .basic_mates import basic_mate
from .mate_search import MateSearch
from .planes import EncodedPosition, encode
from .rules import FIFTY_MOVES, earlier_keys, mating_move, repetition_key
from .values import DISCOUNT, value_scale

# The values of `MctsNode.proof`, for the player to move.
WON = 1
DRAWN = 0
LOST = -1

EXPLORATION = 1.1
UNTRIED_PENALTY = 0.25
"""An untried move is assumed to be worse than its position, by up to this much as likelier moves are tried."""
FADE_AT_FIFTY_MOVES = 0.5
"""An advantage counts for less as the fifty-move rule nears, so that the side that leads makes progress."""
PROOF_VISITS = 1000
"""The visits credited to a move that is proven to win."""

LeafEvaluation = tuple[NDArray[np.float32], float]
"""The priors of a position's legal moves, and its value."""


class MctsNode:
    """A position in the tree. Its values are for the player to move.

    Its moves are sorted by prior, and its children belong to the first of them, in that order.
    """

    __slots__ = (
        "board",
        "children",
        "key",
        "moves",
        "pending",
        "plies_to_mate",
        "priors",
        "proof",
        "total_value",
        "value",
        "visits",
    )

    def __init__(self, board: chess.Board) -> None:
        self.board = board
        self.key = repetition_key(board)
        self.moves: list[chess.Move] = []
        self.priors: list[float] = []
        self.children: list[MctsNode] = []
        self.value = 0.0
        self.total_value = 0.0
        self.visits = 0
        self.pending = 0
        """How many leaves at or below this node are waiting for the network."""
        self.proof: int | None = None
        """WON, DRAWN or LOST, once that is certain."""
        self.plies_to_mate = 0

    def prove(self, proof: int, plies_to_mate: int = 0) -> None:
        self.proof = proof
        self.value = proof
        self.plies_to_mate = plies_to_mate


class MctsTree:
    """The search tree of one game. The board's move stack shows which moves would repeat a position."""

    def __init__(self, board: chess.Board) -> None:
        self.root = MctsNode(board.copy(stack=False))
        self._game = board.copy(stack=board.halfmove_clock)
        self._earlier_keys = set(earlier_keys(board))
        self._pending_paths: list[list[MctsNode]] = []

    def advance(self, move: chess.Move) -> None:
        """Play a move, and keep its subtree."""
        root = self.root
        self._earlier_keys.add(root.key)
        child = dict(zip(root.moves, root.children, strict=False)).get(move)
        # A proven draw is discarded, since it may rest on a repetition that does not yet end the game.
        if child is None or child.proof == DRAWN:
            child = MctsNode(_after(root.board, move))
        self.root = child
        self._game.push(move)

    def look_for_mate(self, budget: int) -> None:
        """Prove the root, if it is a basic mate or a search of `budget` positions finds a mate, or a quicker one."""
        root = self.root
        if root.proof in (DRAWN, LOST):
            return
        line = basic_mate(self._game) if root.proof is None else None
        line = line or MateSearch(root.board, self._earlier_keys, budget).find()
        if line and (root.proof is None or len(line) < root.plies_to_mate):
            self.root = MctsNode(root.board)
            _prove_mate(self.root, line)

    def done(self, simulations: int) -> bool:
        """Return whether the search is finished. The first visit evaluates the root, and is not a simulation."""
        return self.root.visits > simulations or self.root.proof is not None

    def select_leaves(self, count: int, simulations: int) -> list[EncodedPosition]:
        """Start up to `count` simulations, and return the leaves that the network must evaluate.

        A simulation that ends in a position decided by the rules is backed up at once.
        """
        leaves: list[EncodedPosition] = []
        for _ in range(count):
            if self.done(simulations - len(leaves)):
                break
            path = self._descend()
            if path is None:
                break

            leaf = path[-1]
            if leaf.proof is None:
                self._list_moves_or_prove(path)
            if leaf.proof is not None:
                _back_up(path)
                continue

            for node in path:
                node.pending += 1
            self._pending_paths.append(path)
            leaves.append(encode(leaf.board, leaf.moves))
        return leaves

    def expand_leaves(self, evaluations: Iterator[LeafEvaluation]) -> None:
        """Take one evaluation for each leaf of the last `select_leaves`, and back it up."""
        for path, (priors, value) in zip(self._pending_paths, evaluations, strict=False):
            leaf = path[-1]
            order = (-priors).argsort(kind="stable")
            leaf.moves = [leaf.moves[index] for index in order.tolist()]
            leaf.priors = priors[order].tolist()
            leaf.value = value * (1 - FADE_AT_FIFTY_MOVES * min(leaf.board.halfmove_clock / FIFTY_MOVES, 1))

            for node in path:
                node.pending -= 1
            _back_up(path)
        self._pending_paths.clear()

    def best(self) -> chess.Move:
        """Return the best move at the root."""
        return self.root.moves[_best_index(self.root)]

    def value(self) -> float:
        """Return the best move's value. The root's own mean would also count the moves that turned out badly."""
        root = self.root
        if root.proof is None:
            index = _best_index(root)
            if index < len(root.children):
                return -root.children[index].value
        return root.value

    def visit_shares(self) -> dict[chess.Move, float]:
        """Return every legal move's share of the simulations, the best first.

        One extra visit is divided by the priors, so that no move has none.
        """
        root = self.root
        priors = root.priors or [1 / len(root.moves)] * len(root.moves)
        counts = dict(zip(root.moves, priors, strict=True))
        for move, child in zip(root.moves, root.children, strict=False):
            if child.proof != WON:
                counts[move] += child.visits

        # The best move must come first. A proof ends the search, however few visits it took.
        counts[self.best()] = max(counts.values()) + (PROOF_VISITS if root.proof == WON else 1)
        total = sum(counts.values())
        return {move: counts[move] / total for move in sorted(counts, key=lambda move: -counts[move])}

    def _descend(self) -> list[MctsNode] | None:
        """Return the path from the root to a new or proven position, or None if it ends at a pending leaf."""
        node = self.root
        path = [node]
        while node.priors and node.proof is None:
            index = _select_child(node)
            if index == len(node.children):
                node.children.append(MctsNode(_after(node.board, node.moves[index])))
            node = node.children[index]
            path.append(node)

        if node.pending and node.proof is None:
            return None
        return path

    def _list_moves_or_prove(self, path: Sequence[MctsNode]) -> None:
        """Give a new leaf its legal moves, or its proof if the rules or a mate in one decide it."""
        leaf = path[-1]
        board = leaf.board
        moves = list(board.generate_legal_moves())
        if not moves:
            leaf.prove(LOST if board.is_check() else DRAWN)
            return
        if leaf is not self.root and self._is_draw(path):
            leaf.prove(DRAWN)
            return

        mate = mating_move(board, moves)
        if mate is None:
            leaf.moves = moves
        else:
            _prove_mate(leaf, [mate])

    def _is_draw(self, path: Sequence[MctsNode]) -> bool:
        """Return whether the path ends in a draw. One repetition counts, since what was best once is best again."""
        leaf = path[-1]
        board = leaf.board
        if board.halfmove_clock >= FIFTY_MOVES or leaf.key in self._earlier_keys:
            return True
        # A position can recur four plies later at the earliest, with the same side to move.
        if any(node.key == leaf.key for node in path[-5::-2]):
            return True
        return not (board.pawns | board.rooks | board.queens) and board.is_insufficient_material()


def _after(board: chess.Board, move: chess.Move) -> chess.Board:
    board = board.copy(stack=False)
    board.push(move)
    return board


def _prove_mate(node: MctsNode, line: Sequence[chess.Move]) -> None:
    """Give a new node a forced line that ends in checkmate, as its only branch."""
    node.prove(WON if len(line) % 2 else LOST, len(line))
    if line:
        node.moves = sorted(node.board.generate_legal_moves(), key=lambda move: move != line[0])
        node.children = [MctsNode(_after(node.board, line[0]))]
        _prove_mate(node.children[0], line[1:])


def _select_child(node: MctsNode) -> int:
    """Return the index of the move with the highest PUCT score. It may be the first untried move."""
    scale = value_scale(node.value)
    exploration = EXPLORATION * scale * math.sqrt(node.visits + node.pending)

    best_index = 0
    best_score = -math.inf
    tried_prior = 0.0
    for index, child in enumerate(node.children):
        prior = node.priors[index]
        tried_prior += prior
        if child.proof == WON:
            continue
        # A child with no visits is still waiting for the network, so any other is preferred.
        score = -2
        if child.visits:
            score = exploration * prior / (1 + child.visits + child.pending) - DISCOUNT * child.value
        if score > best_score:
            best_index = index
            best_score = score

    untried = len(node.children)
    if untried < len(node.moves):
        score = node.value - UNTRIED_PENALTY * scale * tried_prior + exploration * node.priors[untried]
        if score > best_score:
            return untried
    return best_index


def _best_index(node: MctsNode) -> int:
    """Prefer the quickest win, the most visited move that does not lose, an untried one, or the slowest loss."""

    def rank(index: int) -> tuple[float, ...]:
        if index == len(node.children):
            return (-0.5,)
        child = node.children[index]
        if child.proof == LOST:
            return 1, -child.plies_to_mate
        if child.proof == WON:
            return -1, child.plies_to_mate
        return 0, child.visits, -child.value

    has_untried = node.proof is None and len(node.children) < len(node.moves)
    return max(range(len(node.children) + has_untried), key=rank)


def _back_up(path: Sequence[MctsNode]) -> None:
    """Add the leaf's value to every node on the path, and carry proofs upwards."""
    value = path[-1].value
    child = None
    for node in reversed(path):
        node.visits += 1
        node.total_value += value
        if node.proof is None:
            node.value = node.total_value / node.visits
            if child is not None and child.proof is not None:
                _try_to_prove(node, child)
        value *= -DISCOUNT
        child = node


def _try_to_prove(node: MctsNode, proven_child: MctsNode) -> None:
    if proven_child.proof == LOST:
        node.prove(WON, proven_child.plies_to_mate + 1)
        return

    if len(node.children) < len(node.moves) or any(child.proof is None for child in node.children):
        return
    if any(child.proof == DRAWN for child in node.children):
        node.prove(DRAWN)
    else:
        node.prove(LOST, 1 + max(child.plies_to_mate for child in node.children))
