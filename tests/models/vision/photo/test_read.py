import chess
import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.game.reading import CLASSES, ORIENTATIONS, board_of, cells_of
from boardcast.models.vision.photo.augmentation import SquareEvidence
from boardcast.models.vision.photo.confidence import square_confidence
from boardcast.models.vision.photo.position import PositionEstimator
from boardcast.models.vision.photo.prior import GamePrior, ScatteredPrior, log_softmax, search_placements
from boardcast.models.vision.photo.read import DOUBT_THRESHOLD, board_to_play, read_photo
from hypothesis import given, settings
from hypothesis import strategies as st

MIDDLEGAME = "r2q1rk1/pp2bppp/2n1pn2/3p4/3P1B2/2PB1N2/PP3PPP/R2Q1RK1"


def interpret(placement, orientation=0, far_left_light=1.0, **misread):
    """Clear evidence of a placement, but for squares where another piece seems a little likelier."""
    logs = np.eye(13)[cells_of(chess.BaseBoard(placement))] * 12
    for name, symbol in misread.items():
        logs[chess.parse_square(name) ^ 56, CLASSES.index(symbol)] = 13
    evidence = SquareEvidence(log_softmax(logs)[np.argsort(ORIENTATIONS[orientation])], hidden=np.zeros(64))
    return PositionEstimator().estimate(evidence, far_left_light)


@pytest.mark.parametrize(("orientation", "far_left_light"), [(0, 1), (1, -1), (2, 1), (3, -1), (1, 1), (4, -1)])
def test_a_game_is_turned_the_right_way_round(orientation, far_left_light):
    position = interpret(MIDDLEGAME, orientation, far_left_light)
    assert (position.orientation, board_of(position.cells).board_fen()) == (orientation, MIDDLEGAME)


def test_knowledge_of_games_mends_near_misses_that_the_rules_allow():
    position = interpret(MIDDLEGAME, g1="Q", d1="K", f7="b", a8="n")
    assert board_of(position.cells).board_fen() == MIDDLEGAME


def test_a_square_that_could_be_either_is_doubted():
    position = interpret("6k1/5ppp/8/8/3N4/8/5PPP/6K1", d4="B")
    assert np.flatnonzero(position.confidence < DOUBT_THRESHOLD).tolist() == [chess.D4 ^ 56]


def test_a_fairly_sure_piece_is_doubted_only_among_unsure_ones():
    cells = cells_of(chess.BaseBoard(MIDDLEGAME))
    agreement = np.ones(64)
    agreement[0] = 0.98
    assert square_confidence(cells, agreement, np.zeros(64)).min() > DOUBT_THRESHOLD

    agreement[32:] = np.where(cells[32:], 0.5, 0.9)
    doubted = square_confidence(cells, agreement, np.zeros(64)) < DOUBT_THRESHOLD
    assert np.flatnonzero(doubted).tolist() == [0, *(32 + np.flatnonzero(cells[32:]))]


@pytest.mark.parametrize(("agreement", "hidden"), [(0.6, 0), (1, 0.5)])
def test_an_empty_square_is_doubted_if_it_is_disputed_or_hidden(agreement, hidden):
    assert square_confidence(np.zeros(64, int), np.full(64, agreement), np.full(64, hidden)).max() < DOUBT_THRESHOLD


@pytest.mark.parametrize(
    "placement",
    [
        "8/8/8/8/8/8/8/8",
        "8/8/2r5/8/8/5R2/8/8",
        "1p3R2/1B1p4/4n1P1/2pN1Np1/3K1rB1/4Q3/2Pk2R1/3p2P1",
        "k7/8/8/8/8/QQQ5/8/7K",
    ],
    ids=["empty", "no kings", "pawns on the end ranks", "three queens"],
)
def test_clear_evidence_beats_the_prior(placement):
    cells = interpret(placement).cells
    assert placement in [board_of(cells[order]).board_fen() for order in ORIENTATIONS[:4]]


@settings(max_examples=6)
@given(st.integers(0, 2**32), st.sampled_from([GamePrior, ScatteredPrior]))
def test_a_legal_search_gives_one_king_each_and_no_pawn_on_an_end_rank(seed, prior):
    placements, totals = search_placements(prior(), np.random.default_rng(seed).normal(0, 4, (64, 13)), legal=True)
    assert len(placements) and np.isfinite(totals).all()
    faults = chess.Status.MISSING_KING | chess.Status.TOO_MANY_KINGS
    assert not any(board_of(cells).status() & (faults | chess.Status.PAWNS_ON_BACKRANK) for cells in placements)


@pytest.mark.parametrize(
    "fen",
    [
        chess.STARTING_FEN,
        "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1",
        "r3k3/8/8/1B6/8/8/8/4K2R b Kq - 0 1",
        "4k3/8/8/8/1b6/8/8/R3K3 w Q - 0 1",
    ],
)
def test_the_side_to_move_and_castling_follow_from_the_placement(fen):
    assert board_to_play(cells_of(chess.Board(fen))).fen() == fen


def test_a_mirrored_photo_is_put_right_and_its_corners_named(still):
    image, corners = still("uiuc_1")
    reading = read_photo(image[:, ::-1])
    assert reading.fen == chess.STARTING_FEN
    assert reading.warnings == ("the picture seems to be mirrored, and was put right",)
    named = np.array([reading.corners[name] for name in ("a8", "h8", "h1", "a1")])
    assert np.abs(named - np.c_[image.shape[1] - corners[:, 0], corners[:, 1]]).max() < 6


@pytest.mark.parametrize(
    "image", [None, np.zeros((64, 64), np.uint8), np.zeros((64, 64, 3)), np.zeros((0, 0, 3), np.uint8)]
)
def test_what_is_no_colour_picture_is_refused(image):
    with pytest.raises(BoardcastError):
        read_photo(image)
