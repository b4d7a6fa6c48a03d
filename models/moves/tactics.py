"""Counting that a network finds hard in one pass: who wins an exchange, what hangs, whether there is a mate."""

from typing import NamedTuple

import chess

VALUES = (0, 1, 3, 3, 5, 9, 20)
"""In pawns, by piece type. The king's only makes him the last to capture."""
CAPTURE_DEPTH, CAPTURE_WIDTH = 4, 2
"""How many captures in a row are followed, and how many are tried in each position."""


class Pressure(NamedTuple):
    """What one side's pieces do to the other's."""

    reach: chess.Bitboard
    attacked: chess.Bitboard
    """The other side's pieces within reach."""
    gains: dict[chess.Square, int]
    """The pawns that capturing on a square would win, where that is above none."""
    mobility: int
    siege: int
    """Attacks on the squares round the other king."""

    def best(self, count: int, *, but: chess.Square | None = None) -> list[int]:
        """The largest gains, made up to `count` with zeros."""
        gains = sorted((gain for square, gain in self.gains.items() if square != but), reverse=True)
        return [*gains, *[0] * count][:count]


def value_at(board: chess.Board, square: chess.Square) -> int:
    return VALUES[board.piece_type_at(square) or 0]


def material(board: chess.Board, colour: chess.Color) -> int:
    return sum(VALUES[kind] * board.pieces_mask(kind, colour).bit_count() for kind in chess.PIECE_TYPES[:-1])


def pressure(board: chess.Board, colour: chess.Color) -> Pressure:
    own, king = board.occupied_co[colour], board.king(not colour)
    court = 0 if king is None else chess.BB_KING_ATTACKS[king]
    reach = mobility = siege = 0
    for square in chess.scan_reversed(own):
        attacks = board.attacks_mask(square)
        reach |= attacks
        mobility += (attacks & ~own).bit_count()
        siege += (attacks & court).bit_count()
    attacked = reach & board.occupied_co[not colour] & ~board.kings
    gains = {square: gain for square in chess.scan_reversed(attacked) if (gain := exchange(board, square, colour)) > 0}
    return Pressure(reach, attacked, gains, mobility, siege)


def exchange(board: chess.Board, square: chess.Square, colour: chess.Color) -> int:
    """The pawns that `colour` wins by capturing on the square, if both sides use their least piece and stop in time."""
    occupied, prizes, standing = board.occupied, list[int](), value_at(board, square)
    while attackers := board.attackers_mask(colour, square, occupied) & occupied:
        kind = next(kind for kind in chess.PIECE_TYPES if attackers & board.pieces_mask(kind, colour))
        prizes.append(standing)
        standing, colour = VALUES[kind], not colour
        occupied ^= chess.BB_SQUARES[chess.lsb(attackers & board.pieces_mask(kind, not colour))]
    gain = 0
    for prize in reversed(prizes):
        gain = max(0, prize - gain)
    return gain


def prize_of(board: chess.Board, move: chess.Move) -> int:
    """The pawns that a move gains at once, by capturing and by promoting."""
    taken = 1 if board.is_en_passant(move) else value_at(board, move.to_square) * board.is_capture(move)
    return taken + (VALUES[move.promotion] - 1 if move.promotion else 0)


def plunder(board: chess.Board, low: int = -99, high: int = 99, depth: int = CAPTURE_DEPTH) -> int:
    """The pawns that the mover wins by legal captures anywhere, each side stopping when it likes (alpha-beta)."""
    best = 0
    if not depth or best >= high:
        return best
    targets = board.occupied_co[not board.turn] & ~board.kings
    captures = [(value_at(board, move.to_square), move) for move in board.generate_legal_moves(to_mask=targets)]
    captures.sort(key=lambda each: value_at(board, each[1].from_square) - 10 * each[0])
    for taken, move in captures[:CAPTURE_WIDTH]:
        if taken > max(low, best) and best < high:
            prize = prize_of(board, move)
            board.push(move)
            best = max(best, prize - plunder(board, prize - high, prize - max(low, best), depth - 1))
            board.pop()
    return best


def checks(board: chess.Board) -> list[chess.Move]:
    """The mover's checks, but for those by discovery, castling or promotion, which cost far more to find."""
    if (king := board.king(not board.turn)) is None:
        return []
    occupied = board.occupied
    diagonal = chess.BB_DIAG_ATTACKS[king][chess.BB_DIAG_MASKS[king] & occupied]
    straight = chess.BB_RANK_ATTACKS[king][chess.BB_RANK_MASKS[king] & occupied]
    straight |= chess.BB_FILE_ATTACKS[king][chess.BB_FILE_MASKS[king] & occupied]
    posts = (
        (board.pawns, chess.BB_PAWN_ATTACKS[not board.turn][king]),
        (board.knights, chess.BB_KNIGHT_ATTACKS[king]),
        (board.bishops | board.queens, diagonal),
        (board.rooks | board.queens, straight),
    )
    own = board.occupied_co[board.turn]
    return [
        move
        for pieces, squares in posts
        for square in chess.scan_reversed(pieces & own)
        if board.attacks_mask(square) & squares & ~own
        for move in board.generate_legal_moves(chess.BB_SQUARES[square], squares)
    ]


class Checks(NamedTuple):
    mate: bool
    safe: int
    """How many of them cannot be answered by winning the checking piece."""
    fork: int
    """The most pawns that a safe one wins besides."""


def danger(board: chess.Board) -> Checks:
    """What the mover's checks can do."""
    mover, safe, fork = board.turn, 0, 0
    for move in checks(board):
        prize = prize_of(board, move)
        board.push(move)
        mate = not any(board.generate_legal_moves())
        if not exchange(board, move.to_square, not mover):
            safe += 1
            others = board.attacks_mask(move.to_square) & board.occupied_co[not mover] & ~board.kings
            fork = max(fork, prize + max((exchange(board, at, mover) for at in chess.scan_reversed(others)), default=0))
        board.pop()
        if mate:
            return Checks(True, safe, fork)
    return Checks(False, safe, fork)


def threatened(board: chess.Board) -> Checks:
    """What the opponent's checks could do if the mover passed. A player in check cannot pass."""
    if board.is_check():
        return Checks(False, 0, 0)
    board.push(chess.Move.null())
    found = danger(board)
    board.pop()
    return found
