import lzma
import shutil

import chess
import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.models.moves.encoding import encode_history, move_index
from boardcast.models.moves.human.model import HumanModel
from boardcast.models.runtime import WEIGHTS
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.positions import after, random_chess960_game


@pytest.fixture(scope="module")
def model():
    return HumanModel()


def best(model, board, rating=1600):
    return board.san(next(iter(model.probabilities(board, rating))))


@settings(max_examples=40)
@given(start=st.integers(0, 959), plies=st.integers(0, 120), seed=st.integers(), rating=st.floats(-1e4, 1e4))
def test_every_legal_move_and_no_other_gets_a_share(model, start, plies, seed, rating):
    board = random_chess960_game(start, plies, seed)
    before = board.fen(), list(board.move_stack)
    shares = model.probabilities(board, rating)
    assert set(shares) == set(board.legal_moves)
    assert sum(shares.values()) == pytest.approx(1 if shares else 0)
    assert list(shares.values()) == sorted(shares.values(), reverse=True)
    assert (board.fen(), board.move_stack) == before


def test_both_colours_take_back_a_queen(model):
    assert best(model, after("e4 d5 exd5 Qxd5 Qf3 Qxf3")) == "Nxf3"
    assert best(model, after("e4 e5 Qh5 Nc6 Qxe5+")) == "Nxe5"


def test_beginners_fall_for_scholars_mate_more_often(model):
    board = after("e4 e5 Bc4 Nc6 Qh5")
    beginner, expert = (shares[board.parse_san("Nf6")] for shares in model.ladder(board, [700, 2200]))
    assert beginner > 2 * expert


def test_strong_players_find_the_mate_in_two_after_a_queen_sacrifice(model):
    played = after("e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5 Bxd1")
    for board in (played, chess.Board(played.fen())):
        found = [shares[board.parse_san("Bxf7+")] for shares in model.ladder(board, [800, 1500, 2200, 2800])]
        assert found == sorted(found) and found[0] < 0.4 and found[-1] > 0.8


def test_a_ladder_is_its_rungs(model):
    board = after("d4 d5 c4")
    for rating, shares in zip([900, 1500, 2100], model.ladder(board, [900, 1500, 2100], opponent=1400), strict=True):
        assert shares == model.probabilities(board, rating, opponent=1400)


def test_a_queen_is_the_likeliest_promotion_but_not_the_only_one(model):
    board = chess.Board("8/P7/8/8/8/6k1/8/6K1 w - - 0 1")
    assert best(model, board) == "a8=Q"
    assert model.probabilities(board, 1600)[board.parse_san("a8=N")] > 0


def test_the_piece_depends_on_the_position(model):
    def share_of(piece, fen):
        board = chess.Board(fen)
        shares = {move.promotion: share for move, share in model.probabilities(board, 2000).items() if move.promotion}
        return shares[piece] / sum(shares.values())

    usual, queen_stalemates = "8/P7/8/8/8/6k1/8/6K1 w - - 0 60", "8/5P1k/5K2/8/8/8/8/8 w - - 0 60"
    knight_forks = "8/2q1P1k1/8/6p1/8/8/5PPP/6K1 w - - 0 60"
    assert share_of(chess.QUEEN, usual) > 0.9
    assert share_of(chess.ROOK, queen_stalemates) > 0.2
    assert share_of(chess.KNIGHT, knight_forks) > 0.2


def test_chances_are_whites_whoever_moves_and_follow_the_ratings(model):
    for turn in "wb":
        (queen_up,) = model.predict(chess.Board(f"4k3/8/8/8/8/8/3PP3/3QK3 {turn} - - 0 50"), [1800])
        assert queen_up.chances.white > 0.8
        assert queen_up.chances.black == 0
    weaker, stronger = model.predict(after("e4 e5"), [1300, 1900], opponent=1600)
    assert weaker.chances.white + 0.2 < stronger.chances.white


def test_a_line_stops_at_mate(model):
    assert model.line(after("e4 e5 Bc4 Nc6 Qh5 Nf6"), 1600) == [chess.Move.from_uci("h5f7")]
    assert len(model.line(chess.Board(), 1600)) == 4


@pytest.mark.parametrize(
    ("spoilt", "cause"), [("human.onnx", "another human.onnx"), ("human-heads.npz", "not the human model's heads")]
)
def test_weights_that_do_not_belong_together_are_refused(tmp_path, spoilt, cause):
    for path in WEIGHTS.glob("human*"):
        shutil.copy(path, tmp_path)
    with (tmp_path / spoilt).open("r+b") as file:
        file.write(b"other")
    with pytest.raises(BoardcastError, match=cause):
        HumanModel(tmp_path)


def test_weights_trained_before_the_mate_term_existed_play_without_it(model, tmp_path):
    for path in WEIGHTS.glob("human*.onnx"):
        shutil.copy(path, tmp_path)
    with np.load(WEIGHTS / "human-heads.npz") as heads:
        np.savez(tmp_path / "human-heads.npz", **{name: heads[name] for name in heads if name != "mate"})

    earlier = HumanModel(tmp_path)
    assert earlier.probabilities(after("e4 e5"), 2800) == model.probabilities(after("e4 e5"), 2800)
    board = after("e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5 Bxd1")
    assert earlier.probabilities(board, 2800)[board.parse_san("Bxf7+")] < 0.5


def test_a_fen_with_en_passant_tells_the_last_move():
    played = after("e4 a6 e5 d5")
    assert (encode_history(chess.Board(played.fen()))[:2] == encode_history(played)[:2]).all()


def test_castling_is_one_move_however_it_is_written():
    fen = "r3k2r/8/8/8/8/8/8/R3K2R b KQkq - 0 1"
    usual, chess960 = chess.Board(fen), chess.Board(fen, chess960=True)
    for san in ("O-O", "O-O-O"):
        assert move_index(usual, usual.parse_san(san)) == move_index(chess960, chess960.parse_san(san))


@pytest.mark.parametrize(
    "fen",
    [
        "8/8/8/8/8/8/8/8 w - - 0 1",
        "8/8/8/3R4/8/8/8/8 w KQkq - 0 1",
        "P3k3/8/8/8/8/8/8/4K2p b - e3 0 1",
        "4k3/8/8/3P4/8/8/8/4K3 w - e6 0 1",
        "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1",
        "1r4kr/8/8/8/8/8/8/1R4KR w HBhb - 0 1",
    ],
)
def test_odd_positions_get_their_legal_moves(model, fen):
    board = chess.Board(fen, chess960=True)
    assert set(model.probabilities(board, 1500)) == set(board.legal_moves)


def test_a_rating_must_be_a_number(model):
    with pytest.raises(BoardcastError, match="rating"):
        model.probabilities(chess.Board(), float("nan"))


def test_it_matches_about_half_of_real_moves(model, shared_data):
    hits = []
    with lzma.open(shared_data / "human" / "test.tsv.xz", "rt") as lines:
        for index, line in zip(range(200), lines, strict=False):
            white, _, _, _, moves = line.split("\t")
            board = after(" ".join(moves.split()[: 11 + index % 30]))
            played = board.pop()
            hits.append(next(iter(model.probabilities(board, int(white)))) == played)
    assert sum(hits) / len(hits) > 0.45
