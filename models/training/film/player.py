"""Where a plot's moves come from: a real game while it stays legal, and plausible inventions otherwise."""

import random

import chess


class Player:
    def __init__(self, rng: random.Random, moves: list[str]) -> None:
        self._rng, self._sans, board = rng, moves, chess.Board()
        self._script: list[chess.Move | None] = [board.push_san(san) for san in moves]

    @property
    def left(self) -> int:
        """How many plies are still to be played."""
        return len(self._script)

    def improvise(self) -> None:
        """Play as many plies, but none of the real game's."""
        self._script = [None] * self.left

    def opening(self, count: int) -> str:
        return " ".join(self._sans[:count])

    def next(self, board: chess.Board, count: int) -> str:
        """The next plies in SAN; fewer if the game ends."""
        board, sans = board.copy(), []
        while len(sans) < count and self._script and not board.is_game_over():
            move = self._script.pop(0)
            sans.append(board.san_and_push(move if move and board.is_legal(move) else self._invent(board)))
        return " ".join(sans)

    def sideline(self, board: chess.Board, count: int, instead_of: chess.Move | None = None) -> str:
        """Plies that leave the game's course, and do not end it. Empty if there are none."""
        board, sans = board.copy(), []
        shunned = instead_of or (self._script[0] if self._script else None)
        for _ in range(count):
            move = self._invent(board, None if sans else shunned)
            san = board.san_and_push(move)
            if board.is_game_over() or (move == shunned and not sans):
                break
            sans.append(san)
        return " ".join(sans)

    def illegal(self, board: chess.Board, instead_of_a_ply: bool) -> str | None:
        """A piece put down one square wide of a legal move, leaving a position from which play can go on."""
        moves = [move for move in board.legal_moves if board.piece_type_at(move.from_square) in range(2, 6)]
        for move in self._rng.sample(moves, len(moves)):
            for target in chess.SquareSet(chess.BB_KING_ATTACKS[move.to_square] & ~board.occupied):
                slip, after = chess.Move(move.from_square, target), board.copy(stack=False)
                after.push(slip)
                if not board.is_pseudo_legal(slip) and after.is_valid() and not after.is_game_over():
                    del self._script[: int(instead_of_a_ply)]
                    return slip.uci()
        return None

    def _invent(self, board: chess.Board, shunned: chess.Move | None = None) -> chess.Move:
        """Mostly sensible: it develops, castles and takes, and seldom leaves a piece to be taken."""

        def appeal(move: chess.Move) -> float:
            mover = board.piece_type_at(move.from_square) or chess.PAWN
            if board.is_castling(move):
                return 6.0
            ranks = chess.square_rank(move.to_square) - chess.square_rank(move.from_square)
            gain = (board.piece_type_at(move.to_square) or 0) + (4 if move.promotion == chess.QUEEN else 0)
            risk = mover * board.is_attacked_by(not board.turn, move.to_square) + 2 * (mover == chess.KING)
            return 1.5 * gain - risk + (ranks * (1 if board.turn == chess.WHITE else -1) > 0)

        return max(board.legal_moves, key=lambda move: (move != shunned, appeal(move) + self._rng.gauss(0, 1)))
