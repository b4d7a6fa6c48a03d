import random

import chess
import numpy as np
import pytest
from boardcast.models.moves.mcts.planes import PLANES, encode
from boardcast.models.moves.mcts.values import DISCOUNT

pytest.importorskip("numba", reason="needs the train extra")

from boardcast.models.training.selfplay.compiled import rules
from boardcast.models.training.selfplay.compiled.planes import NO_MOVE, encode_position
from boardcast.models.training.selfplay.game_generation import SelfPlayGames
from boardcast.models.training.selfplay.start_positions import start_positions

# The usual perft positions, which are full of castling, pins, en passant and promotions.
FENS = [
    chess.STARTING_FEN,
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1",
    "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8",
]


def compare_with_python_chess(board):
    position = rules.load_position(rules.bitboards_of(board))
    numbers = np.zeros(rules.MAX_MOVES, np.int16)
    numbers = numbers[: rules.list_moves(position, numbers)]
    flip = 0 if board.turn == chess.WHITE else 56
    moves = [chess.Move(move >> 6 & 63 ^ flip, move & 63 ^ flip, move >> 12 or None) for move in numbers.tolist()]
    assert sorted(map(str, moves)) == sorted(map(str, board.legal_moves)), board.fen()

    planes = np.zeros(PLANES, np.int64)
    indices = np.zeros(rules.MAX_MOVES, np.int16)
    encode_position(position, numbers, planes, indices)
    assert (planes.tobytes(), indices[indices != NO_MOVE].tolist()) == encode(board, moves), board.fen()
    return position, dict(zip(moves, numbers.tolist(), strict=True))


@pytest.mark.parametrize("fen", FENS)
def test_every_first_move_and_a_random_game_agree_with_python_chess(fen):
    rng = random.Random(0)
    board = chess.Board(fen)
    while len(board.move_stack) < 150 and not board.is_game_over():
        position, moves = compare_with_python_chess(board)
        for move, number in moves.items():
            board.push(move)
            assert rules.gives_checkmate(position, number, np.zeros(1, np.int16)) == board.is_checkmate()
            if len(board.move_stack) < 8:
                assert list(rules.after_move(position, number)) == rules.bitboards_of(board).tolist()
                compare_with_python_chess(board)
            board.pop()
        board.push(rng.choice(list(moves)))


def know_nothing(bitboards, indices):
    legal = indices != NO_MOVE
    return (legal / legal.sum(1, keepdims=True).clip(min=1)).astype(np.float32), np.zeros(len(legal), np.float32)


def play_from(fen, plies):
    games = SelfPlayGames(rules.bitboards_of(chess.Board(fen))[None], 16, 96, np.random.default_rng(0))
    return games.play(know_nothing, plies)


def test_the_search_alone_teaches_a_mate_in_two():
    examples = play_from("k7/8/2K5/8/8/8/8/1R6 w - - 0 1", 2)
    assert examples.shares.float().sum(1).tolist() == pytest.approx([1] * 32, abs=0.01)
    values = examples.values.view(2, 16)
    mating = examples.moves[range(16), examples.shares[:16].argmax(1)] == chess.C6 * 64 + chess.C7
    assert mating.any()
    assert values[0, mating].max() == pytest.approx(DISCOUNT**3, abs=0.03)
    assert values[1, mating].min() == pytest.approx(-(DISCOUNT**2))


def test_a_finished_game_is_replaced_and_passes_no_value_back():
    examples = play_from("k7/2K5/8/8/8/8/8/1R6 b - - 0 1", 3)  # Black's only move allows mate.
    assert (examples.bitboards == examples.bitboards[0]).all()
    assert examples.values.tolist() == pytest.approx([-(DISCOUNT**2)] * 48)


def test_games_start_from_whole_and_thinned_positions():
    board = chess.Board()
    moves = [board.push_san(san) for san in ("e4", "e5", "Nf3", "Nc6", "Bb5", "a6")]
    starts = start_positions([moves, []], random.Random(0))
    piece_counts = np.bitwise_count(starts[:, :6].view(np.uint64)).sum(1)
    assert (piece_counts == 32).sum() == 1 + len(moves) and piece_counts.min() < 16
