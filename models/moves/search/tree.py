"""Monte Carlo tree search (PUCT) that also proves wins and losses.

A tree never calls the network: `gather` hands out the leaves that it wants judged, and `absorb` takes the verdicts.
So the leaves of many games can share one run of the network.
"""

import math
from collections.abc import Iterator, Sequence

import chess
import numpy as np
from numpy.typing import NDArray

from .planes import Encoded, encode
from .rules import earlier_keys, key_of, mating_move

EXPLORATION = 1.1
UNTRIED_PENALTY = 0.25
"""A move that is untried is taken to be worse than its position, by up to this as the likelier ones are tried."""
FIFTY_MOVES = 100
FADE_AT_FIFTY_MOVES = 0.5
"""A lead counts for less as the fifty-move rule nears, so the side that leads makes progress."""
TRUST = 8
"""How far a difference of value shifts the improved policy, in logits, after the first few simulations."""
TRUST_SIMULATIONS = 50
PROOF_VISITS = 1000


class Node:
    """A position. Values are for its mover. Its children are its first moves, which are sorted by prior."""

    __slots__ = ("board", "children", "key", "mate", "moves", "priors", "proof", "total", "value", "visits", "waiting")

    def __init__(self, board: chess.Board) -> None:
        self.board, self.key = board, key_of(board)
        self.moves, self.priors, self.children = list[chess.Move](), list[float](), list[Node]()
        self.value = self.total = 0.0
        self.visits = 0
        self.waiting = 0
        """Leaves at or below it that the network has yet to judge."""
        self.proof: int | None = None
        """1, 0 or -1 once it is known to be won, drawn or lost."""
        self.mate = 0
        """Plies to the mate, where it is won or lost."""

    def prove(self, proof: int, mate: int = 0) -> None:
        self.proof, self.mate, self.value = proof, mate, proof


class Tree:
    def __init__(self, board: chess.Board) -> None:
        """The board's move stack tells which moves would repeat a position."""
        self._earlier = set(earlier_keys(board))
        self.root = Node(board.copy(stack=False))
        self._paths = list[list[Node]]()

    def advance(self, move: chess.Move) -> None:
        """Plays a move, and keeps what is known of the position after it."""
        root = self.root
        self._earlier.add(root.key)
        kept = dict(zip(root.moves, root.children, strict=False)).get(move)
        # A draw may rest on a repetition that does not yet end the game.
        self.root = kept if kept and kept.proof != 0 else Node(_after(root.board, move))

    def done(self, simulations: int) -> bool:
        """The first visit judges the root itself, and is no simulation."""
        return self.root.visits > simulations or self.root.proof is not None

    def gather(self, most: int, simulations: int) -> list[Encoded]:
        """Up to `most` simulations. Those that end in a position that the rules decide need no verdict."""
        leaves = list[Encoded]()
        for _ in range(most):
            if self.done(simulations - len(leaves)) or not (path := self._descend()):
                break
            leaf = path[-1]
            if leaf.proof is None:
                self._open(path)
            if leaf.proof is not None:
                _back_up(path)
                continue
            for node in path:
                node.waiting += 1
            self._paths.append(path)
            leaves.append(encode(leaf.board, leaf.moves))
        return leaves

    def absorb(self, verdicts: Iterator[tuple[NDArray[np.float32], float]]) -> None:
        """Takes the priors of the legal moves, and the value, for each leaf of the last `gather`."""
        for path, (priors, value) in zip(self._paths, verdicts, strict=False):
            leaf, order = path[-1], (-priors).argsort(kind="stable")
            leaf.moves, leaf.priors = [leaf.moves[place] for place in order.tolist()], priors[order].tolist()
            leaf.value = value * (1 - FADE_AT_FIFTY_MOVES * min(leaf.board.halfmove_clock / FIFTY_MOVES, 1))
            for node in path:
                node.waiting -= 1
            _back_up(path)
        self._paths.clear()

    def best(self) -> chess.Move:
        return self.root.moves[_best(self.root)]

    def value(self) -> float:
        """Of the best move. The root's own mean also counts the moves that were tried and found wanting."""
        root = self.root
        if root.proof is None and (place := _best(root)) < len(root.children):
            return -root.children[place].value
        return root.value

    def effort(self) -> dict[chess.Move, float]:
        """Every legal move's share of the simulations, the best first. One more is shared out by the priors."""
        root, best = self.root, self.best()
        counts = dict(zip(root.moves, root.priors or [1 / len(root.moves)] * len(root.moves), strict=True))
        for move, child in zip(root.moves, root.children, strict=False):
            counts[move] += 0 if child.proof == 1 else child.visits
        # A proof ends the search, however few visits it took.
        counts[best] = max(counts.values()) + (PROOF_VISITS if root.proof == 1 else 1)
        total = sum(counts.values())
        return {move: counts[move] / total for move in sorted(counts, key=lambda move: -counts[move])}

    def policy(self) -> dict[chess.Move, float]:
        """The priors, shifted by what the search found, for every legal move.

        Unlike counts of visits, this improves on the priors after a handful of simulations (Danihelka and others,
        "Policy improvement by planning with Gumbel", 2022).
        """
        root = self.root
        if root.proof:
            return dict.fromkeys(root.moves, 0.0) | {self.best(): 1.0}
        priors, tried = np.array(root.priors), len(root.children)
        gains = np.array([-child.value - (child.proof == 1) for child in root.children])
        untried = min(root.value, np.average(gains, weights=priors[:tried] + 1e-9)) - UNTRIED_PENALTY / 2
        gains = np.append(gains, np.full(len(priors) - tried, untried))
        trust = TRUST * math.sqrt(1 + root.visits / TRUST_SIMULATIONS) / _scale(root.value)
        odds = (priors + 1e-9) * np.exp((gains - gains.max()) * trust)
        return dict(zip(root.moves, (odds / odds.sum()).tolist(), strict=True))

    def _descend(self) -> list[Node]:
        """From the root to a new or decided position; empty if the way leads to a leaf that is waiting."""
        path = [node := self.root]
        while node.priors and node.proof is None:
            place = _most_promising(node)
            if place == len(node.children):
                node.children.append(Node(_after(node.board, node.moves[place])))
            path.append(node := node.children[place])
        return [] if node.waiting and node.proof is None else path

    def _open(self, path: Sequence[Node]) -> None:
        """Lists the last position's moves, or proves it. One repetition is a draw: what is best once is best again."""
        leaf, board = path[-1], path[-1].board
        moves = list(board.generate_legal_moves())
        if not moves:
            leaf.prove(-1 if board.is_check() else 0)
        elif leaf is not self.root and (
            board.halfmove_clock >= FIFTY_MOVES
            or leaf.key in self._earlier
            or any(node.key == leaf.key for node in path[-5::-2])
            or (not (board.pawns | board.rooks | board.queens) and board.is_insufficient_material())
        ):
            leaf.prove(0)
        elif mate := mating_move(board, moves):
            moves.remove(mate)
            leaf.moves, leaf.children = [mate, *moves], [Node(_after(board, mate))]
            leaf.children[0].prove(-1)
            leaf.prove(1, 1)
        else:
            leaf.moves = moves


def _after(board: chess.Board, move: chess.Move) -> chess.Board:
    board = board.copy(stack=False)
    board.push(move)
    return board


def _scale(value: float) -> float:
    """Values crowd together as they near 1, so what they are weighed against shrinks with them."""
    return 1 - 0.8 * abs(value)


def _most_promising(node: Node) -> int:
    scale = _scale(node.value)
    urge = EXPLORATION * scale * math.sqrt(node.visits + node.waiting)
    best, highest, tried = 0, -math.inf, 0.0
    for place, child in enumerate(node.children):
        prior = node.priors[place]
        tried += prior
        if child.proof == 1:
            continue
        score = urge * prior / (1 + child.visits + child.waiting) - child.value if child.visits else -2
        if score > highest:
            best, highest = place, score
    place = len(node.children)
    if place < len(node.moves) and node.value - UNTRIED_PENALTY * scale * tried + urge * node.priors[place] > highest:
        return place
    return best


def _best(node: Node) -> int:
    """The quickest win, else the most visited move that does not lose, else an untried one, else the slowest loss."""

    def merit(place: int) -> tuple[float, ...]:
        if place == len(node.children):
            return (-0.5,)
        child = node.children[place]
        if child.proof:
            return -child.proof, child.proof * child.mate
        return 0, child.visits, -child.value

    return max(range(min(len(node.children) + 1, len(node.moves))), key=merit)


def _back_up(path: Sequence[Node]) -> None:
    value, below = path[-1].value, None
    for node in reversed(path):
        node.visits += 1
        node.total += value
        if node.proof is None:
            node.value = node.total / node.visits
            if below and below.proof is not None:
                _try_to_prove(node, below)
        value, below = -value, node


def _try_to_prove(node: Node, decided: Node) -> None:
    if decided.proof == -1:
        node.prove(1, decided.mate + 1)
    elif len(node.children) == len(node.moves) and all(child.proof is not None for child in node.children):
        if all(child.proof for child in node.children):
            node.prove(-1, 1 + max(child.mate for child in node.children))
        else:
            node.prove(0)
