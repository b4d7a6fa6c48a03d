"""Replays many games at once with tensor operations, a ply of every game at a time.

python-chess would take half an hour for 30 million plies. Boards are always seen from the side of the player to move.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import chess
import numpy as np
import torch
from torch import Tensor

from ...moves.encoding import CASTLING_ROOK, CODES, encode
from .board_tensors import attack_table, between_table, change_sides

MAX_PLIES = 300
"""Longer games are cut off here."""

SAN = re.compile(r"([NBRQK])?([a-h])?([1-8])?[x-]?([a-h][1-8])(?:=?([NBRQnbrq]))?[+#]?")
CASTLING = re.compile(r"[O0]-[O0](-[O0])?[+#]?")


class ReplayedGames(NamedTuple):
    """The plies of some games, one game after the other."""

    boards: Tensor
    """Plies x 64 codes: the position before each move."""
    moves: Tensor
    """Each move's `move_index`."""
    lengths: Tensor
    """Each game's number of plies."""
    legal: Tensor
    """Whether each game is legal. The plies of one that is not mean nothing."""


class _WrittenMove(NamedTuple):
    """What a move's text says, for one colour. The defaults match no move."""

    codes: Sequence[bool] = (False,) * CODES
    sources: Sequence[bool] = (False,) * 64
    target: int = 0
    promotion: int = 0
    castles: bool = False


def replay_games(games: Sequence[str], device: torch.device) -> ReplayedGames:
    """Replay games, each given as SAN moves separated by spaces."""
    numbers = defaultdict[str, int](count().__next__)
    by_game = [np.fromiter(map(numbers.__getitem__, game.split()[:MAX_PLIES]), np.int32) for game in games]
    words = torch.from_numpy(np.concatenate(by_game)).to(device)
    lengths = torch.tensor([len(game) for game in by_game], device=device)
    tables = [
        [torch.tensor(column, device=device) for column in zip(*(_parse(san, colour) for san in numbers), strict=True)]
        for colour in (chess.WHITE, chess.BLACK)
    ]

    rules = _Rules(device)
    boards = torch.zeros(len(words), 64, dtype=torch.uint8, device=device)
    moves = torch.zeros(len(words), dtype=torch.int16, device=device)
    legal = torch.ones(len(games), dtype=torch.bool, device=device)
    starts = lengths.cumsum(0) - lengths
    playing = torch.arange(len(games), device=device)
    board = torch.tensor(list(encode(chess.Board(), chess.WHITE)), dtype=torch.uint8, device=device)
    board = board.repeat(len(games), 1)
    en_passant = torch.full_like(playing, -1)
    for ply in range(int(lengths.max())):
        goes_on = ((lengths[playing] > ply) & legal[playing]).nonzero()[:, 0]
        playing = playing[goes_on]
        rows = starts[playing] + ply
        board = board[goes_on]
        boards[rows] = board
        written = [column[words[rows]] for column in tables[ply % 2]]
        board, move, en_passant, legal[playing] = rules.play(board, en_passant[goes_on], *written)
        moves[rows] = move.short()
    return ReplayedGames(boards, moves, lengths, legal)


def _parse(san: str, colour: chess.Color) -> _WrittenMove:
    castling = CASTLING.fullmatch(san)
    if castling:
        codes = [code == chess.KING for code in range(CODES)]
        sources = [square == chess.E1 for square in chess.SQUARES]
        return _WrittenMove(codes, sources, chess.C1 if castling[1] else chess.G1, castles=True)

    match = SAN.fullmatch(san)
    if match is None:
        return _WrittenMove()

    letter, file, rank, target, promotion = match.groups()
    if letter:
        kinds = [chess.PIECE_SYMBOLS.index(letter.lower())]
    elif file and rank:  # As in g1f3.
        kinds = list(chess.PIECE_TYPES)
    else:
        kinds = [chess.PAWN]
        file = file or target[0]
    if chess.ROOK in kinds:
        kinds.append(CASTLING_ROOK)

    flip = 0 if colour == chess.WHITE else 56
    names = (chess.SQUARE_NAMES[square ^ flip] for square in chess.SQUARES)
    return _WrittenMove(
        codes=[code in kinds for code in range(CODES)],
        sources=[file in (None, name[0]) and rank in (None, name[1]) for name in names],
        target=chess.parse_square(target) ^ flip,
        promotion=chess.PIECE_SYMBOLS.index(promotion.lower()) if promotion else 0,
    )


class _Rules:
    """The rules of chess, for a batch of boards."""

    def __init__(self, device: torch.device) -> None:
        self._squares = torch.arange(64, device=device)
        self._bits = torch.ones_like(self._squares) << self._squares
        self._attacks = attack_table().to(device)
        self._between = (between_table().to(device) * self._bits).sum(2)

    def play(
        self,
        boards: Tensor,
        en_passant: Tensor,
        codes: Tensor,
        sources: Tensor,
        targets: Tensor,
        promotions: Tensor,
        castles: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Play a written move on each board.

        Returns the next boards, the moves' indices, the next en passant squares, and whether exactly one move fitted.
        """
        game, source = (sources & codes.gather(1, boards.long())).nonzero().unbind(1)
        before = boards[game]
        target = targets[game]
        possible = self._can_move(before, source, target, en_passant[game], promotions[game])
        castling = castles[game].nonzero()[:, 0]
        possible[castling] = self._can_castle(before[castling], target[castling])
        after = self._moved(before, source, target, promotions[game], castles[game])
        king = (after == chess.KING).byte().argmax(1)
        fits = (possible & ~self._is_attacked(after, king)).nonzero()[:, 0]

        game = game[fits]
        source = source[fits]
        target = target[fits]
        is_double_step = (_at(before[fits], source) == chess.PAWN) & (target - source == 16)
        next_boards = boards.index_put((game,), change_sides(after[fits]))
        moves = torch.zeros_like(targets).index_put((game,), source * 64 + target)
        skipped = torch.where(is_double_step, (source + 8) ^ 56, -1)
        next_en_passant = torch.full_like(targets, -1).index_put((game,), skipped)
        matches = torch.zeros_like(targets).index_add(0, game, torch.ones_like(game))
        return next_boards, moves, next_en_passant, matches == 1

    def _can_move(
        self, boards: Tensor, source: Tensor, target: Tensor, en_passant: Tensor, promotion: Tensor
    ) -> Tensor:
        piece = _at(boards, source)
        victim = _at(boards, target)
        is_pawn = piece == chess.PAWN
        attacks = self._attacks[piece, source, target]
        captures = attacks & ((victim > CASTLING_ROOK) | (is_pawn & (target == en_passant)))
        pawn_steps = (target - source == 8) | ((target - source == 16) & (source < chess.A3))
        steps = torch.where(is_pawn, pawn_steps, attacks) & (victim == 0)
        is_clear = self._between[source, target] & self._occupied(boards) == 0
        must_promote = is_pawn & (target >= chess.A8)
        return (captures | steps) & is_clear & (must_promote == (promotion > 0))

    def _can_castle(self, boards: Tensor, target: Tensor) -> Tensor:
        king = torch.full_like(target, chess.E1)
        rook = torch.where(target > king, chess.H1, chess.A1)
        is_clear = self._between[king, rook] & self._occupied(boards) == 0
        is_safe = ~self._is_attacked(boards, king) & ~self._is_attacked(boards, (king + target) // 2)
        return (_at(boards, rook) == CASTLING_ROOK) & is_clear & is_safe

    def _moved(self, boards: Tensor, source: Tensor, target: Tensor, promotion: Tensor, castles: Tensor) -> Tensor:
        def put(square: Tensor, code: Tensor | int, where: Tensor) -> None:
            after.scatter_(1, square[:, None], torch.where(where, code, _at(after, square)).byte()[:, None])

        piece = _at(boards, source)
        loses_rights = (piece == chess.KING)[:, None] | (self._squares == source[:, None])
        after = boards.masked_fill(loses_rights & (boards == CASTLING_ROOK), chess.ROOK)
        always = torch.ones_like(castles)
        is_en_passant = (piece == chess.PAWN) & (source % 8 != target % 8) & (_at(boards, target) == 0)
        put(target, torch.where(promotion > 0, promotion, _at(after, source)), always)
        put(source, 0, always)
        put((target - 8).clamp(min=0), 0, is_en_passant)
        put(torch.where(target > source, chess.H1, chess.A1), 0, castles)
        put((source + target) // 2, chess.ROOK, castles)
        return after

    def _is_attacked(self, boards: Tensor, square: Tensor) -> Tensor:
        attacks = self._attacks[boards.long(), self._squares, square[:, None]] & (boards > CASTLING_ROOK)
        is_clear = self._between[square] & self._occupied(boards)[:, None] == 0
        return (attacks & is_clear).any(1)

    def _occupied(self, boards: Tensor) -> Tensor:
        return ((boards > 0) * self._bits).sum(1)


def _at(boards: Tensor, square: Tensor) -> Tensor:
    return boards.gather(1, square[:, None])[:, 0].long()
