import shutil
from concurrent.futures import ThreadPoolExecutor

import chess
import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.models.moves.diffusion import DiffusionModel
from boardcast.models.moves.diffusion.sampler import (
    ROUNDS,
    TokenDistributions,
    denoising_rounds,
    legal_denoising_rounds,
    legal_line,
)
from boardcast.models.moves.diffusion.tokens import (
    ABSENT,
    CHANGES_PER_POSITION,
    INNER_POSITIONS,
    MOVES,
    NO_CHANGE,
    NOISE_SAMPLES,
    SEQUENCE_LENGTH,
    SQUARE_STATES,
    STEPS,
    VOCABULARY,
    corrupt,
    encode_line,
    placement,
)
from boardcast.models.runtime import WEIGHTS
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.human_positions import sample_positions
from tests.support.positions import after, random_chess960_game

USUAL_START = 518


@pytest.fixture(scope="module")
def model():
    return DiffusionModel()


def assert_whole_and_legal(board, line):
    board = board.copy()
    for move in line:
        assert move in list(board.legal_moves)
        board.push(move)
    assert len(line) == 4 or board.is_game_over()


def assert_tokens_replay(end, plies):
    board = end.copy()
    line = [board.pop() for _ in range(plies)][::-1]
    side, tokens = board.turn, encode_line(board, line)
    squares = placement(board, side)
    for move, changes in zip(line, tokens[4:].reshape(INNER_POSITIONS, CHANGES_PER_POSITION), strict=False):
        board.push(move)
        real = changes[changes != NO_CHANGE]
        squares[real // SQUARE_STATES] = real % SQUARE_STATES
        assert (squares == placement(board, side)).all()
    assert (tokens[:4] != ABSENT).sum() == plies


def denoiser_output(tokens, confidences):
    """What a denoiser gives if it puts so much on each of these tokens, and spreads the rest evenly."""
    rows = [np.full(size, (1 - sure) / (size - 1)) for size, sure in zip(VOCABULARY, confidences, strict=True)]
    for row, token, sure in zip(rows, tokens, confidences, strict=True):
        row[token] = sure
    return tuple(np.log([part] * NOISE_SAMPLES) for part in (rows[:4], rows[4:]))


@given(plies=st.integers(4, 200), seed=st.integers())
@settings(max_examples=25)
def test_the_changes_spell_each_position_between(plies, seed):
    assert_tokens_replay(random_chess960_game(USUAL_START, plies, seed), 4)


@pytest.mark.parametrize("moves", ["O-O O-O-O gxh8=N", "exd6 O-O-O O-O", "Kf2 bxa1=R"])
def test_castling_en_passant_and_promotion_are_spelt_too(moves):
    board = chess.Board("r3k2r/6P1/8/3pP3/8/8/1p6/R3K2R w KQkq d6 0 1")
    for san in moves.split():
        board.push_san(san)
    assert_tokens_replay(board, len(board.move_stack))


def test_a_line_is_the_same_for_either_colour():
    board = after("e4 d5")
    line = [chess.Move.from_uci(uci) for uci in ("e4d5", "d8d5", "b1c3", "d5a5")]
    mirrored = [chess.Move(*map(chess.square_mirror, (move.from_square, move.to_square))) for move in line]
    assert len(MOVES) == 1968
    assert (encode_line(board, line) == encode_line(board.mirror(), mirrored)).all()


@pytest.mark.parametrize(("step", "share"), [(0, 0.025), (STEPS - 1, 0.925)])
def test_noise_follows_the_schedule_and_covers_each_vocabulary(step, share):
    clean = np.full((20_000, SEQUENCE_LENGTH), 7)
    noisy, redrawn = corrupt(clean, np.full(len(clean), step), np.random.default_rng(0))
    assert redrawn.mean() == pytest.approx(share, abs=0.003)
    assert (noisy[~redrawn] == 7).all()
    assert (noisy < VOCABULARY).all() and (noisy.max(0) > 0.98 * VOCABULARY).all()


def test_the_surest_tokens_are_fixed_first_and_fed_back():
    tokens, seen = np.arange(SEQUENCE_LENGTH), []

    def denoiser(noisy, step):
        seen.append(noisy)
        return denoiser_output(tokens, np.linspace(0.3, 0.9, SEQUENCE_LENGTH))

    history = list(denoising_rounds(denoiser, TokenDistributions.likeliest))
    assert len(history) == ROUNDS and (history[-1].fixed == tokens).all()
    assert list(np.flatnonzero(history[0].fixed != ABSENT)) == [11, 12, 13, 14, 15]
    assert (seen[1][:, 11:] == tokens[11:]).all() and (seen[1][:, :11] != tokens[:11]).mean() > 0.9


def test_a_token_is_unfrozen_when_it_comes_into_doubt():
    def denoiser(noisy, step):
        return denoiser_output(
            np.arange(SEQUENCE_LENGTH), [0.99 if step == STEPS - 1 else 0.1] + [0.5] * (SEQUENCE_LENGTH - 1)
        )

    first, second, *_ = denoising_rounds(denoiser, TokenDistributions.likeliest)
    assert (first.fixed[0], second.fixed[0]) == (0, ABSENT)


@given(plies=st.integers(0, 150), seed=st.integers(0, 2**32))
@settings(max_examples=10)
def test_the_line_is_legal_whatever_the_denoiser_says(plies, seed):
    board, generator = random_chess960_game(USUAL_START, plies, seed), np.random.default_rng(seed)
    *_, last = legal_denoising_rounds(
        lambda *_: denoiser_output(generator.integers(VOCABULARY), [0.9] * SEQUENCE_LENGTH), board
    )
    line = legal_line(board, last.distributions)
    assert_whole_and_legal(board, line)
    assert (last.fixed == encode_line(board, line)).all()


@given(start=st.integers(0, 959), plies=st.integers(0, 160), seed=st.integers(), rating=st.floats(-1e4, 1e4))
@settings(max_examples=12)
def test_only_legal_moves_come_out(model, start, plies, seed, rating):
    board = random_chess960_game(start, plies, seed)
    before = board.fen(), list(board.move_stack)
    (prediction,) = model.predict(board, [rating])
    shares = list(prediction.moves.values())
    assert set(prediction.moves) == set(board.legal_moves)
    assert sum(shares) == pytest.approx(1 if shares else 0) and shares == sorted(shares, reverse=True)
    assert_whole_and_legal(board, model.line(board, rating))
    assert (board.fen(), board.move_stack) == before


@pytest.mark.parametrize(
    "fen",
    [
        "8/8/8/8/8/8/8/8 w - - 0 1",
        "8/8/8/3R4/8/8/8/8 w KQkq - 0 1",
        "P3k3/8/8/8/8/8/8/4K2p b - e3 0 1",
        "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1",
        "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1",
        "1r4kr/8/8/8/8/8/8/1R4KR w HBhb - 0 1",
    ],
)
def test_odd_positions_get_their_legal_moves(model, fen):
    board = chess.Board(fen, chess960=True)
    (prediction,) = model.predict(board, [1500])
    assert set(prediction.moves) == set(board.legal_moves) and all(prediction.moves.values())
    assert_whole_and_legal(board, model.line(board, 1500))


def test_it_foresees_a_recapture_that_is_not_yet_legal(model):
    board = after("d4 d5 c4 e6 Nc3 Nf6 Bg5 Be7 e3 O-O Nf3 Nbd7 Rc1 c6 Bd3 dxc4 Bxc4 Nd5")
    assert board.variation_san(model.plan(board, (2200, 2200), "rapid")[:2]) == "10. Bxe7 Qxe7"


def test_each_move_of_a_line_is_planned_afresh_at_its_movers_rating(model):
    board = after("e4 e5 Bc4 Nc6")
    for move, ratings in zip(model.line(board, 700, opponent=2400), [(700, 2400), (2400, 700)] * 2, strict=True):
        assert move == model.plan(board, ratings, "rapid")[0]
        board.push(move)


def test_a_line_ends_with_the_game(model):
    board = after("e4 e5 Bc4 Nc6 Qh5 Nf6")
    assert model.line(board, 1800) == [board.parse_san("Qxf7#")]
    board.push_san("Qxf7#")
    assert model.line(board, 1800) == [] and model.predict(board, [1800])[0].chances.white == 1


def test_a_queen_is_the_likeliest_promotion_but_not_the_only_one(model):
    board = chess.Board("8/8/8/8/8/6K1/p7/6k1 b - - 0 1")
    shares = model.predict(board, [1600])[0].moves
    assert shares[board.parse_san("a1=Q")] > 0.5 > shares[board.parse_san("a1=N")] > 1e-4


def test_beginners_fall_for_scholars_mate_more_often(model):
    board = after("e4 e5 Bc4 Nc6 Qh5")
    beginner, expert = (each.moves[board.parse_san("Nf6")] for each in model.predict(board, [700, 2200]))
    assert beginner > 2 * expert


def test_equal_calls_give_equal_answers_on_any_thread(model):
    board = after("d4 d5 c4")
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: (model.line(board, 1450), model.predict(board, [1450])), range(3)))
    assert answers[0] == answers[1] == answers[2]
    assert model.predict(board, [900, 1450])[1:] == answers[0][1]


def test_bad_ratings_and_weights_are_named(model, tmp_path):
    with pytest.raises(BoardcastError, match="rating"):
        model.line(chess.Board(), float("nan"))
    with pytest.raises(BoardcastError, match="no such weights file"):
        DiffusionModel(tmp_path)
    shutil.copy(WEIGHTS / "finder.onnx", tmp_path / "diffusion.onnx")
    with pytest.raises(BoardcastError, match="not a diffusion network"):
        DiffusionModel(tmp_path)


def test_it_foresees_real_moves_and_replies(model, shared_data):
    first = second = 0
    for board, _, rating, opponent, rest, _ in sample_positions(30, 1, shared_data / "human" / "test.tsv.xz"):
        line = tuple(model.line(board, rating, opponent=opponent))
        first, second = first + (line[:1] == rest[:1]), second + (line[:2] == rest[:2])
    assert first >= 11 and second >= 4
