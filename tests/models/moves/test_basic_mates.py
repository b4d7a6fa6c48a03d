import random

import chess
import pytest
from boardcast.models.moves.mcts import SearchModel, basic_mates
from boardcast.models.moves.mcts.basic_mates import NO_MATE, basic_mate

ROOK_ENDING = "8/8/8/4k3/8/8/8/R3K3 w - - 0 1"


@pytest.mark.parametrize(("piece_type", "moves"), [(chess.QUEEN, 10), (chess.ROOK, 16)])
def test_the_longest_mates_are_the_known_ones(piece_type, moves):
    longest = [table[table != NO_MATE].max() for table in basic_mates._solve(piece_type)]
    assert longest == [2 * moves - 1, 2 * moves]


@pytest.mark.parametrize("symbols", ["KkQ", "KkR", "Kkq", "Kkr"])
def test_each_distance_follows_from_those_after_the_legal_moves(symbols):
    rng = random.Random(0)
    corner = [square for square in chess.SQUARES if square % 8 < 4 and square < 32]  # Rich in mates and stalemates.
    for squares in [chess.SQUARES, corner] * 100:
        board = chess.Board(None)
        board.set_piece_map(dict(zip(rng.sample(squares, 3), map(chess.Piece.from_symbol, symbols), strict=True)))
        board.turn = rng.choice(chess.COLORS)
        if not board.is_valid():
            continue

        distances = []
        for move in list(board.legal_moves):
            board.push(move)
            distances.append(basic_mates._plies_to_mate(board))
            board.pop()
        if distances:
            choose = min if board.turn == symbols[2].isupper() else max
            expected = min(choose(distances) + 1, NO_MATE)
        else:
            expected = 0 if board.is_checkmate() else NO_MATE
        assert basic_mates._plies_to_mate(board) == expected, board.fen()


def test_the_model_counts_down_to_mate_for_both_sides():
    model = SearchModel()
    board = chess.Board(ROOK_ENDING).mirror()
    plies = len(basic_mate(board))
    assert plies > 20
    for plies_left in range(plies, 0, -1):
        evaluation = model.evaluate(board)
        assert (evaluation.mate, len(evaluation.line)) == (-((plies_left + 1) // 2), plies_left)
        board.push_uci(evaluation.line[0].uci)
    assert board.is_checkmate()


def test_the_fifty_move_rule_may_come_first():
    board = chess.Board(ROOK_ENDING)
    board.halfmove_clock = 100 - len(basic_mate(board))
    assert basic_mate(board)
    board.halfmove_clock += 1
    assert not basic_mate(board)


def test_a_wasted_move_keeps_the_mate_until_going_back_would_draw():
    board = chess.Board("k7/8/2K5/8/8/8/8/1R6 w - - 0 1")
    for has_mate in (True, False):
        for san in ("Kc7", "Ka7", "Kc6", "Ka8"):
            board.push_san(san)
        assert bool(basic_mate(board)) == has_mate


@pytest.mark.parametrize(
    "fen",
    [
        "8/8/8/8/8/2k5/1R6/7K b - - 0 1",  # The rook falls.
        "7k/5Q2/8/8/8/8/8/K7 b - - 0 1",  # Stalemate.
        "8/8/8/4k3/8/8/P7/4K3 w - - 0 1",
        "8/8/8/4k3/7p/8/8/R3K3 w - - 0 1",
    ],
)
def test_draws_and_other_endings_have_no_line(fen):
    assert basic_mate(chess.Board(fen)) == []
