"""The ends and holes of a game: what was not seen is written as a gap or doubted, and never made up."""

import random

import chess
import pytest
from boardcast.game.editing.apply import count_doubts
from boardcast.game.editing.commands import TakeBack
from boardcast.game.pgn import to_pgn

SPANISH = "e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5 Bb3 d6 c3 O-O h3 Nb8 d4 Nbd7"
SICILIAN = "e4 c5 Nf3 d6 Bc4 e6 d4 cxd4 Nxd4 Nf6 Nc3 a6"
LEGALL = "e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6"


def doubts(record):
    return [notice.text for notice in record.notices if notice.doubt]


@pytest.mark.parametrize("hidden, expected", [("d2 d3 d4 c3 c2 e2 e3", 1), ("a1 b1 a2 b2", 1), ("a5 b5 a4 b4", 0)])
def test_a_last_move_that_could_be_hidden_is_doubted(table, hidden, expected):
    tracked = table().play("e4 e5").look(4, hidden=hidden).finish()
    assert (tracked.moves, len(doubts(tracked.record))) == ("e4 e5", expected)


def test_a_piece_that_is_lifted_as_the_footage_ends_makes_no_move(table):
    tracked = table().play("e4 e5").look(4, misread={"g1": "."}, hidden="f3 h3").finish()
    assert tracked.moves == "e4 e5"
    assert count_doubts(tracked.record) or tracked.record.status == "needs_attention"


def test_a_piece_that_vanishes_beside_hidden_squares_is_doubted(table):
    hidden = "g8 h8 h7"
    tracked = table("r3k2r/ppp5/8/8/8/8/PPP5/2K3R1 w q - 0 20").unseen("Rg8+ Rxg8")
    tracked.play("a3 a6 b3 b6", hidden=hidden).finish()
    assert count_doubts(tracked.record)


@pytest.mark.parametrize("seconds", [0, 300])
@pytest.mark.parametrize("missed", ["Bc2 Bb7 d5 c6 dxc6 Bxc6 Nbd2 Re8", "Nbd2 Bb7 Bc2 Re8 Nf1 Bf8 Ng3 g6 a4 c5"])
def test_many_unseen_plies_are_a_gap_to_the_true_position(table, missed, seconds):
    tracked = table().play(SPANISH).unseen(missed)
    tracked.time += seconds
    tracked.look().play("Kh1 Kh8 Kg1 Qc7").finish()
    assert tracked.moves == f"{SPANISH} gap Kh1 Kh8 Kg1 Qc7"
    assert tracked.record.fen.split()[0] == tracked.board.board_fen()


@pytest.mark.parametrize("seed", range(6))
def test_whatever_is_missed_the_last_position_is_right_and_no_move_is_made_up_silently(table, seed):
    rng = random.Random(seed)
    tracked = table()
    for count in (6, rng.randint(7, 12), 6):
        for _ in range(count):
            tracked.play(tracked.board.san(rng.choice(list(tracked.board.legal_moves))), times=2 * (count == 6))
        tracked.look()
    (record,) = tracked.finish().records
    assert record.fen.split()[0] == tracked.board.board_fen()
    assert record.plies[6].doubt


def test_a_position_that_play_cannot_have_led_to_is_another_game(table):
    tracked = table().play(" ".join(SPANISH.split()[:14]))
    tracked.board = chess.Board()
    tracked.time += 11
    tracked.unseen(SICILIAN).look().play("Bg5 h6 Bh4 Be7 Bg3").finish()
    assert [len(record.plies) for record in tracked.records] == [14, 5]


def test_a_game_whose_first_moves_were_made_in_haste_is_no_analysis(table):
    tracked = table().play(SPANISH)
    tracked.board = chess.Board()
    tracked.unseen("e4 e5").look().play("f4 exf4 Nf3 g5").finish()
    assert [len(record.plies) for record in tracked.records] == [20, 6]


def test_a_pawn_that_was_never_there_does_not_stall_the_game(table):
    start = chess.Board()
    start.remove_piece_at(chess.A7)
    tracked = table(start.fen(), fen_known=False).play("e4 e5 Nf3 Ra5 Nc3 Nc6").finish()
    assert (tracked.moves, tracked.record.start_fen) == ("e4 e5 Nf3 Ra5 Nc3 Nc6", start.fen())
    assert doubts(tracked.record) == ["the game seems to have begun with no piece on a7"]


def test_a_move_that_an_arbiter_takes_back_in_error_is_written_again_with_one_doubt(table):
    tracked = table().play(LEGALL).command(TakeBack(index=7)).play("Nxe5 Bxd1 Bxf7+ Ke7 Nd5#").finish()
    assert (tracked.moves, count_doubts(tracked.record)) == (f"{LEGALL} Nxe5 Bxd1 Bxf7+ Ke7 Nd5#", 1)
    assert to_pgn(tracked.record).count("[Event ") == 1


def test_a_board_that_runs_off_the_picture_is_followed_but_gives_no_result(table):
    tracked = table(looks=0)
    tracked.off_picture = "a1 a2 a3 a4 a5 a6 a7 a8"
    tracked.look().play("f3 e5 g4 Qh4#").finish()
    assert (tracked.moves, tracked.record.status, tracked.record.result) == ("f3 e5 g4 Qh4#", "result_needed", "*")
    assert "runs off the picture" in doubts(tracked.record)[0]


@pytest.mark.parametrize("every", [1 / 30, 1.0, 60.0])
def test_the_game_is_the_same_at_any_speed(table, every):
    moves = f"{SPANISH} dxe5 Nxe5 Nxe5 dxe5 Qxd8 Rxd8"
    tracked = table(looks=1).play(moves, times=1, every=every).finish()
    assert (tracked.moves, count_doubts(tracked.record)) == (moves, 0)


def test_a_piece_that_was_unseen_on_joining_is_found_when_it_moves(table):
    position = "r4rk1/pp3ppp/2n2n2/8/8/2N2N2/PP3PPP/R4RK1 w - - 0 15"
    tracked = table(position, fen_known=False, looks=0).look(misread={"a7": "."}).play("h3 h6 Kh2", misread={"a7": "."})
    tracked.play("a6 Kg1 Kh8").finish()
    assert (tracked.moves, tracked.record.fen.split()[0]) == ("h3 h6 Kh2 a6 Kg1 Kh8", tracked.board.board_fen())


def test_a_square_that_was_misread_before_a_gap_keeps_its_piece(table):
    behind_the_king = {"h7": "."}
    tracked = table().play(SPANISH, misread=behind_the_king).unseen("Nbd2 Bb7 Bc2 Re8 Nf1 Bf8 Ng3 g6 a4 c5")
    tracked.look(misread=behind_the_king).play("Kh1 Kh8 Kg1 Qc7", misread=behind_the_king).finish()
    assert tracked.record.fen.split()[0] == tracked.board.board_fen()


@pytest.mark.parametrize(("knight_chance", "expected"), [(0.6, "b8=N+"), (0.01, "b8=Q")])
def test_a_promoted_piece_that_cannot_be_made_out_is_the_one_that_people_choose(table, knight_chance, expected):
    def prior(board):
        chances = {chess.KNIGHT: knight_chance, chess.QUEEN: 0.3}
        return {move: chances.get(move.promotion, 0.01) for move in board.legal_moves}

    tracked = table("7r/1P1k4/6p1/8/8/6P1/6K1/8 w - - 0 50", prior=prior)
    tracked.play("b8=N+", misread={"b8": "P"}).play("Rxb8 Kf3").finish()
    assert tracked.moves == f"{expected} Rxb8 Kf3"


@pytest.mark.parametrize("liked", ["h3", "h4"])
def test_a_move_that_stays_hidden_keeps_the_prior_s_choice(table, liked):
    def prior(board):
        return {move: 0.5 if board.san(move) == liked else 0.01 for move in board.legal_moves}

    moves = f"e4 e5 {liked} Nc6 Nc3 d6 Bb5 a6 Ba4 b5 Bb3 Na5 d3 c6 Be3 Qc7"
    tracked = table(prior=prior).play("e4 e5").play(moves[6:], hidden="h3 h4").finish()
    assert tracked.moves == moves
    assert tracked.record.plies[2].doubt


def test_a_long_line_that_leaves_the_game_in_its_opening_is_the_next_game(table):
    tracked = table().play(SPANISH)
    tracked.board = chess.Board()
    tracked.unseen("e4 e5 Nf3 Nc6 Bc4 Bc5 c3").look()
    tracked.play("Nf6 d3 d6 O-O a6 a4 Ba7 Re1 O-O h3 h6 Nbd2 Re8 b4 Be6 Bxe6 Rxe6").finish()
    first, second = tracked.records
    assert len(first.plies) == 20
    assert second.fen.split()[0] == tracked.board.board_fen()
    assert [ply.san for ply in second.plies][-17:-15] == ["Nf6", "d3"]


def test_a_long_run_that_leaves_a_piece_on_the_record_but_not_on_the_board_is_a_gap(table):
    tracked = table().play("d4 d5 c4 e6 Nc3 Nf6 Bg5 Be7 e3 O-O Nf3")
    tracked.unseen("h6 Bh4 Ne4 Bxe7 Qxe7 Qc2 Nxc3 Qxc3 dxc4").look(misread={"c3": "N"})
    tracked.play("Bxc4 Nd7 O-O Nb6 Rac1 c6", misread={"c3": "N"}).play("Qa5 Rd8").finish()
    assert tracked.record.fen.split()[0] == tracked.board.board_fen()
