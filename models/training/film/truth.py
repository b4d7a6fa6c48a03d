"""What really happened in a film."""

from typing import Literal

import chess

from ....game.record import Frozen, Result, Status

MOST_POSITIONS = 20_000
"""How far the search for another way across unseen plies goes. Past it, the plies are taken to be knowable."""


class TruePly(Frozen):
    kind: Literal["move", "illegal", "gap"] = "move"
    uci: str = ""
    san: str = ""
    fen: str
    """The position afterwards."""
    clear_at: float
    """When the mover's hand no longer hid any square; for a gap, when the camera came back."""
    knowable: bool = True
    """False if it went unseen, and other plies or another order would have left the same position."""


class TrueGame(Frozen):
    start_fen: str
    chess960: bool = False
    plies: tuple[TruePly, ...] = ()
    status: Status = "playing"
    result: Result = "*"


def only_way(start: chess.Board, moves: list[chess.Move]) -> bool:
    """Whether no other run of as many plies, or of fewer, leads to the same position with the same side to move."""
    board, goal = start.copy(stack=False), start.copy(stack=False)
    for move in moves:
        goal.push(move)
    budget = MOST_POSITIONS

    def another(left: int) -> bool:
        nonlocal budget
        budget -= 1
        needed = [_fewest_moves(board, goal, side) for side in (board.turn, not board.turn)]
        if needed == [0, 0] and board.turn == goal.turn:
            return board.move_stack != moves
        if needed[0] > (left + 1) // 2 or needed[1] > left // 2 or not left or budget < 0:
            return False
        for move in sorted(board.legal_moves, key=lambda move: move not in moves):
            board.push(move)
            found = another(left - 1)
            board.pop()
            if found:
                return True
        return False

    return not another(len(moves))


def _fewest_moves(board: chess.Board, goal: chess.Board, side: chess.Color) -> int:
    """A lower bound: each move fills one square, or two by castling, and takes at most one piece."""
    arrivals = sum((goal.pieces_mask(kind, side) & ~board.pieces_mask(kind, side)).bit_count() for kind in range(1, 7))
    captures = board.occupied_co[not side].bit_count() - goal.occupied_co[not side].bit_count()
    if captures < 0:
        return MOST_POSITIONS
    return max(arrivals - (arrivals > 1 and board.has_castling_rights(side)), captures)
