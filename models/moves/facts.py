"""A position and its moves as short lists of numbers, each of about unit size, for the human model's heads."""

import math

import chess

from .encoding import move_index
from .tactics import checks, danger, material, plunder, pressure, prize_of, threatened, value_at

RECENT_PLIES = 4


class Facts:
    """Counts once what every rating needs. Not for sharing between threads."""

    def __init__(self, board: chess.Board) -> None:
        self.board = board = board.copy(stack=max(board.halfmove_clock, RECENT_PLIES))
        self._ours, self._theirs = pressure(board, board.turn), pressure(board, not board.turn)
        self._known: dict[chess.Move, dict[str, float]] = {}
        self.moves = [move for move in board.legal_moves if move.promotion in (None, chess.QUEEN)]
        """The legal ones, a queen's promotion standing for all four."""
        self.indices = [move_index(board, move) for move in self.moves]
        self.mates = {move for move in checks(board) if board.gives_checkmate(move)}
        self.position = self._of_position()

    def of(self, move: chess.Move) -> dict[str, float]:
        if move not in self._known:
            before, prize = self._before(move), prize_of(self.board, move)
            self.board.push(move)
            self._known[move] = before | self._after(move, prize)
            self.board.pop()
        return self._known[move]

    def _of_position(self) -> dict[str, float]:
        board, threat = self.board, threatened(self.board)
        ours, theirs = material(board, board.turn), material(board, not board.turn)
        counted = board.fullmove_number > 1  # Editors end a FEN with "0 1" whatever went before.
        return {
            "lead": _soft(ours - theirs),
            "lead after captures": _soft(ours - theirs + plunder(board)),
            "material": (ours + theirs) / 40 - 1,
            "pawns": board.pawns.bit_count() / 8 - 1,
            "queens": bool(board.queens),
            "white": board.turn,
            "in check": board.is_check(),
            "can mate": bool(self.mates),
            "loot": _soft(self._ours.best(1)[0]),
            "peril": _soft(self._theirs.best(1)[0]),
            "mate threatened": threat.mate,
            "fork threatened": _soft(threat.fork),
            "siege": self._ours.siege / 4,
            "besieged": self._theirs.siege / 4,
            "after a capture or pawn move": counted and not board.halfmove_clock,
            "after a quiet move": bool(board.halfmove_clock),
            "quiet plies": min(board.halfmove_clock, 100) / 30,
        }

    def _before(self, move: chess.Move) -> dict[str, float]:
        board, source, target = self.board, move.from_square, move.to_square
        ranks = (chess.square_rank(target) - chess.square_rank(source)) * (1 if board.turn == chess.WHITE else -1)
        recent = board.move_stack[: -RECENT_PLIES - 1 : -1]
        landed = [*(past.to_square for past in recent), *[None] * RECENT_PLIES]
        return {
            **{chess.piece_name(kind): board.piece_type_at(source) == kind for kind in chess.PIECE_TYPES},
            **{f"to {chess.piece_name(kind)}": move.promotion == kind for kind in chess.PIECE_TYPES[1:-1]},
            "prize": _soft(prize_of(board, move)),
            "capture": board.is_capture(move),
            "castling": board.is_castling(move),
            "length": chess.square_distance(source, target) / 3,
            "forward": ranks / 3,
            "flees": _soft(self._theirs.gains.get(source, 0)),
            "was attacked": self._theirs.reach >> source & 1,
            "takes the last mover": target == landed[0],
            "same piece again": source == landed[1],
            "takes the mover before": target == landed[2],
            "goes back": len(recent) > 1 and (source, target) == (recent[1].to_square, recent[1].from_square),
        }

    def _after(self, move: chess.Move, prize: int) -> dict[str, float]:
        board, target, mover = self.board, move.to_square, not self.board.turn
        ours, theirs, replies = pressure(board, mover), pressure(board, not mover), danger(board)
        check, stuck, net = board.is_check(), not any(board.generate_legal_moves()), prize - plunder(board)
        aimed_at = chess.scan_reversed(ours.attacked & ~self._ours.attacked)
        return {
            "check": check,
            "mate": check and stuck,
            "draws": (stuck and not check) or bool(move.promotion and board.is_insufficient_material()),
            "ways out of check": _soft(board.legal_moves.count()) if check else 0,
            "net": _soft(net),
            "loses material": net < 0,
            "wins material": net > 0,
            "trade": prize > 1 and prize == theirs.gains.get(target),
            "hangs": _soft(theirs.gains.get(target, 0)),
            "leaves hanging": _soft(theirs.best(1, but=target)[0]),
            "threat": _soft(ours.best(1)[0]),
            "second threat": _soft(ours.best(2)[1]),
            "aims at": _soft(max((value_at(board, square) for square in aimed_at), default=0)),
            "attacked": theirs.reach >> target & 1,
            "defended": ours.reach >> target & 1,
            "guards": (board.attacks_mask(target) & theirs.attacked).bit_count() / 2,
            "mobility": (ours.mobility - self._ours.mobility) / 6,
            "their mobility": (theirs.mobility - self._theirs.mobility) / 6,
            "adds to the siege": (ours.siege - self._ours.siege) / 2,
            "adds to theirs": (theirs.siege - self._theirs.siege) / 2,
            "allows mate": replies.mate,
            "allows checks": _soft(replies.safe),
            "allows a fork": _soft(replies.fork),
            "repeats": board.halfmove_clock >= 4 and board.is_repetition(2),
        }


def _soft(pawns: float) -> float:
    """The first pawn matters more than the ninth."""
    return math.copysign(math.log1p(abs(pawns)), pawns)
