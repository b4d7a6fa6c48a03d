"""Claims of a draw by repetition and by the fifty-move rule."""

import random

import chess
import pytest
from boardcast.game.editing.claims import check_claim
from boardcast.game.editing.move_parser import parse_moves, push_ply
from boardcast.game.errors import BoardcastError
from boardcast.game.record import Ply, Record

ROOKS = "r3k3/8/8/8/8/8/8/R3K3 w - - {} 80"


def game(moves, fen=chess.STARTING_FEN):
    return Record(game=1, start_fen=fen, plies=tuple(parse_moves(chess.Board(fen), moves)))


def test_an_intended_move_makes_the_third_occurrence_and_each_is_named():
    record = game("e4 e5 Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1")
    assert not check_claim(record).is_threefold
    check = check_claim(record, "ng8")
    assert (check.is_threefold, check.claimant, check.move) == (True, "black", "5... Ng8")
    assert [moment.after for moment in check.occurrences] == ["1... e5", "3... Ng8", "5... Ng8"]
    assert (check.quiet_plies, check.counted_from, check.warnings) == (8, "1... e5", ())


@pytest.mark.parametrize(
    ("moves", "difference"),
    [
        ("e4 e5 Ke2 Ke7 Ke1 Ke8 Ke2 Ke7 Ke1 Ke8", "the castling rights were different"),
        ("e4 a6 e5 d5 Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8", "the right to capture en passant was different"),
        ("e4 e5 Be2 Be7 Bd3 Bf8 Bf1 Nf6 Nf3 Ng8 Ng1", "White was to move"),
    ],
)
def test_the_same_pieces_with_other_rights_are_listed_and_not_counted(moves, difference):
    check = check_claim(game(moves))
    assert (check.is_threefold, len(check.occurrences)) == (False, 2)
    assert [other.difference for other in check.look_alikes] == [difference]


def test_the_hundredth_half_move_may_be_the_intended_one_unless_it_captures():
    record = game("", ROOKS.format(99))
    assert [check_claim(record, move).is_fifty_moves for move in ("", "Rb1", "Rxa8+")] == [False, True, False]


def test_a_gap_ends_the_count_and_a_restored_position_is_no_repetition():
    record = game("Rb1 Rb8 Ra1 Ra8", ROOKS.format(98))
    for kind, occurrences in ("gap", 3), ("position", 1):
        check = check_claim(record.model_copy(update={"plies": (*record.plies, Ply(kind=kind, fen=ROOKS.format(0)))}))
        assert (check.is_fifty_moves, len(check.occurrences), len(check.warnings)) == (False, occurrences, 1)


@pytest.mark.parametrize("move", ["Ke2", "e4 e5", "12."])
def test_anything_but_one_legal_move_is_refused(move):
    with pytest.raises(BoardcastError):
        check_claim(game(""), move)


def test_random_games_get_the_verdicts_of_python_chess():
    chance = random.Random(1)
    verdicts = set()
    for _ in range(12):
        fen = f"4k2r/p7/8/8/8/8/P7/R3K3 w Qk - {chance.choice([0, 90])} 60"
        board = chess.Board(fen)
        plies = []
        while len(plies) < 30 and not board.is_game_over():
            moves = list(board.legal_moves)
            back = [move for move in moves if plies[-2:-1] and move.uci() == plies[-2].uci[2:4] + plies[-2].uci[:2]]
            plies.append(push_ply(board, chance.choice(back if back and chance.random() < 0.7 else moves)))
            check = check_claim(Record(game=1, start_fen=fen, plies=tuple(plies)))
            assert (check.is_threefold, check.quiet_plies) == (board.is_repetition(3), board.halfmove_clock)
            verdicts.add((check.is_threefold, check.is_fifty_moves))
    assert verdicts >= {(False, False), (True, False), (False, True)}
