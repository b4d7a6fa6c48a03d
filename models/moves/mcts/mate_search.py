"""Proves short mates without the network, whose priors can hide a sacrifice from the tree search."""

from collections.abc import Iterable, Set

import chess

from .rules import FIFTY_MOVES, RepetitionKey, mating_move, possible_checks, repetition_key

MAX_CHECKING_MOVES = 6

Line = list[chess.Move]


class MateSearch:
    """A depth-first search for a forced mate, which gives up after visiting `budget` positions.

    The positions in `earlier_keys` count as drawn.
    """

    def __init__(self, board: chess.Board, earlier_keys: Set[RepetitionKey], budget: int) -> None:
        self._board = board.copy(stack=False)
        self._earlier_keys = earlier_keys
        self._budget = budget

    def find(self) -> Line | None:
        """Return a mate by a series of checks, or any mate in two, against the longest defence."""
        line = None
        for moves_left in range(1, MAX_CHECKING_MOVES + 1):
            line = self._attack(moves_left)
            if line:
                break
        if line and len(line) <= 3:
            return line

        # Refuting a quiet move takes two positions at the least.
        moves = list(self._board.legal_moves)
        if self._budget < 2 * len(moves):
            return line
        return self._first_that_mates(moves, 2, checks_only=False) or line

    def _attack(self, moves_left: int) -> Line | None:
        self._budget -= 1
        moves = list(self._board.generate_legal_moves())
        mate = mating_move(self._board, moves)
        if mate:
            return [mate]
        if moves_left == 1:
            return None
        return self._first_that_mates(list(possible_checks(self._board, moves)), moves_left, checks_only=True)

    def _first_that_mates(self, moves: Iterable[chess.Move], moves_left: int, *, checks_only: bool) -> Line | None:
        for move in moves:
            self._board.push(move)
            line = self._defend(moves_left - 1) if self._board.is_check() or not checks_only else None
            self._board.pop()
            if line:
                return [move, *line]
        return None

    def _defend(self, moves_left: int) -> Line | None:
        """Return the longest defence, or None if one holds. The position is never checkmate."""
        self._budget -= 1
        if self._budget < 0 or self._is_draw():
            return None

        longest: Line = []
        for move in self._board.generate_legal_moves():
            self._board.push(move)
            line = None if self._is_draw() else self._attack(moves_left)
            self._board.pop()
            if line is None:
                return None
            longest = max(longest, [move, *line], key=len)
        return longest or None

    def _is_draw(self) -> bool:
        return self._board.halfmove_clock >= FIFTY_MOVES or repetition_key(self._board) in self._earlier_keys
