import chess
import pytest
from boardcast.models.moves.human.mates import can_mate, quickest_mates

from tests.support.positions import after, random_chess960_game


def written(board):
    moves, length = quickest_mates(board)
    return {board.san(move): length for move in moves}


def test_legals_mate_takes_two_moves():
    assert written(after("e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5 Bxd1")) == {"Bxf7+": 2}


def test_a_quiet_move_that_leaves_only_losing_replies_is_found():
    assert written(chess.Board("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1")) == {"Ra6": 2}


def test_stalemate_is_no_mate():
    mates = written(chess.Board("7k/8/8/5K2/8/8/8/6Q1 w - - 0 1"))
    assert mates["Kf6"] == 2 and "Qg6" not in mates


def test_only_the_quickest_mates_count():
    assert written(chess.Board("7k/8/5K2/8/8/8/8/6Q1 w - - 0 1")) == {"Qg7#": 1}
    assert quickest_mates(chess.Board()) is None


@pytest.mark.parametrize(
    ("fen", "mate"),
    [
        ("6rk/6p1/8/8/8/8/7N/K6R w - - 0 1", "Nf3#"),
        ("6nb/5Ppk/6pp/8/8/8/8/K7 w - - 0 1", "f8=N#"),
        ("4rkr1/4p1p1/8/8/8/8/8/4K2R w K - 0 1", "O-O#"),
    ],
)
def test_mates_by_discovery_promotion_and_castling_are_found(fen, mate):
    board = chess.Board(fen)
    assert can_mate(board)
    assert written(board)[mate] == 1


def test_the_quick_search_for_checks_misses_no_mate_in_random_games():
    found = 0
    for seed in range(6):
        board = random_chess960_game(100 * seed, 150, seed)
        while board.move_stack:
            board.pop()
            expected = any(board.gives_checkmate(move) for move in board.legal_moves)
            assert can_mate(board) == expected, board.fen()
            found += expected
    assert found >= 5
