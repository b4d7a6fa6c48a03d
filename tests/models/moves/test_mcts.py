import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import chess
import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.models.moves.mcts import SearchModel
from boardcast.models.moves.mcts.batch_search import BatchSearch
from boardcast.models.moves.mcts.mate_search import MateSearch
from boardcast.models.moves.mcts.planes import MOVES, SIDE_PLANES, encode, unpack_planes
from boardcast.models.moves.mcts.rules import mating_move, repetition_key
from boardcast.models.moves.mcts.tree import MctsTree
from boardcast.models.runtime import WEIGHTS


@pytest.fixture(scope="module")
def model():
    return SearchModel()


@pytest.fixture(scope="module")
def positions():
    """Of random games, which are full of checks, promotions and mates."""
    rng, boards = random.Random(0), []
    for number in range(12):
        board = chess.Board.from_chess960_pos(rng.randrange(960)) if number % 3 == 0 else chess.Board()
        while board.ply() < 200 and not board.is_game_over():
            boards.append(board.copy(stack=8))
            board.push(rng.choice(list(board.legal_moves)))
    return boards


def after(moves, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    for san in moves.split():
        board.push_san(san)
    return board


def test_both_colours_see_the_same_planes_and_moves(positions):
    for board in positions[::7]:
        moves, other = list(board.legal_moves), board.mirror()
        mirrored = [chess.Move(move.from_square ^ 56, move.to_square ^ 56, move.promotion) for move in moves]
        position = encode(board, moves)
        assert position == encode(other, mirrored)
        assert all(0 <= place < MOVES for place in position.moves)


def test_planes_show_the_pieces_and_their_attacks(positions):
    for board in [board for board in positions if board.turn == chess.WHITE][::15]:
        planes = unpack_planes(encode(board, []).bitboards).reshape(-1, 64)
        for color, side in ((chess.WHITE, planes), (chess.BLACK, planes[SIDE_PLANES:])):
            attackers = np.array([len(board.attackers(color, square)) for square in chess.SQUARES])
            assert side[:6].tolist() == [board.pieces(kind, color).tolist() for kind in chess.PIECE_TYPES]
            assert (side[12] + side[13] == attackers.clip(max=2)).all()


def test_no_mate_in_one_is_missed(positions):
    rare = [
        "4rkr1/4p1p1/8/8/8/8/8/4K2R w K - 0 1",  # castling
        "7k/5Ppp/8/8/8/8/8/K7 w - - 0 1",  # promotion
        "6bb/5Ppk/6pp/8/8/8/8/K7 w - - 0 1",  # under-promotion
        "6bk/7p/8/8/8/2P5/8/B1K5 w - - 0 1",  # discovery
    ]
    assert all(mating_move(board, list(board.legal_moves)) for board in map(chess.Board, rare))
    mates = 0
    for board in [*positions[::2], *map(chess.Board, rare)]:
        moves = list(board.legal_moves)
        expected = [move for move in moves if board.gives_checkmate(move)]
        assert [move for move in moves if mating_move(board, [move])] == expected, board.fen()
        mates += bool(expected)
    assert mates > 10


def test_only_legal_moves_come_out_and_the_board_is_untouched(model, positions):
    for board in positions[::130]:
        before = board.copy()
        low, high = model.predict(board, [600, 2800])
        assert low == high
        assert set(low.moves) == set(board.legal_moves)
        assert list(low.moves.values()) == sorted(low.moves.values(), reverse=True)
        assert sum(low.moves.values()) == pytest.approx(1)
        assert min(low.chances.white, low.chances.draw, low.chances.black) >= 0
        line = model.line(board, 1500)
        assert (board, board.move_stack) == (before, before.move_stack)
        assert line[0] == next(iter(low.moves))
        for move in line:
            assert before.is_legal(move)
            before.push(move)
        assert len(line) == 4 or before.is_game_over()


@pytest.mark.parametrize("side", [1, -1])
def test_a_forced_mate_is_proven_for_either_colour(model, side):
    board = chess.Board("r5k1/5ppp/8/8/8/8/3R1PPP/3R2K1 w - - 0 1")
    evaluation = model.evaluate(board if side == 1 else board.mirror())
    assert (evaluation.mate, evaluation.score, evaluation.centipawns) == (2 * side, side == 1, None)
    assert len(evaluation.line) == 3 and evaluation.line[-1].san.endswith("#")


@pytest.mark.parametrize(
    ("fen", "simulations", "first", "mate"),
    [
        ("4kb1r/p2n1ppp/4q3/4p1B1/4P3/1Q6/PPP2PPP/2KR4 w k - 0 16", 1, "Qb8+", 2),  # Morphy's opera game
        ("r6k/6pp/8/6N1/2Q5/8/6PP/6K1 w - - 0 1", 256, "Nf7+", 4),  # Philidor's smothered mate
        ("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1", 256, "Ra6", 2),  # a quiet sacrifice
    ],
)
def test_a_mate_by_sacrifice_is_proven_with_its_whole_line(model, fen, simulations, first, mate):
    evaluation = model.evaluate(chess.Board(fen), simulations)
    assert (evaluation.line[0].san, evaluation.mate, len(evaluation.line)) == (first, mate, 2 * mate - 1)
    assert evaluation.line[-1].san.endswith("#")


def test_the_mate_search_finds_exactly_the_mates_in_two():
    def mates_in_one(board):
        return any(map(board.gives_checkmate, board.legal_moves))

    def forces_mate(board, move):
        board = after(board.san(move), board.fen())
        replies = [board.san(reply) for reply in board.legal_moves]
        return replies and all(mates_in_one(after(reply, board.fen())) for reply in replies)

    rng = random.Random(0)
    found = []
    while len(found) < 25:
        board = chess.Board(None)
        squares = rng.sample([square for square in chess.SQUARES if square % 8 < 4 and square < 32], 4)
        board.set_piece_map(dict(zip(squares, map(chess.Piece.from_symbol, "KkRN"), strict=True)))
        if board.is_valid() and not mates_in_one(board):
            line = MateSearch(board, set(), 5000).find() or []
            keys = [move for move in board.legal_moves if forces_mate(board, move)]
            assert line[0] in keys if keys else len(line) != 3, board.fen()
            found.append(bool(keys))
    assert any(found) and not all(found)


def test_a_draw_on_the_way_spoils_a_mate():
    fen = "k7/8/2K5/8/8/8/8/1R6 w - - 0 1"
    assert len(MateSearch(chess.Board(fen), set(), 500).find()) == 3
    assert MateSearch(chess.Board(fen), {repetition_key(after("Kc7", fen))}, 500).find() is None
    assert MateSearch(chess.Board(fen.replace("0 1", "98 80")), set(), 500).find() is None


def test_the_side_that_is_mated_knows_it(model):
    evaluation = model.evaluate(after("Rd8+", "r5k1/5ppp/8/8/8/8/3R1PPP/3R2K1 w - - 0 1"))
    assert (evaluation.mate, evaluation.score) == (1, 1)


def test_it_under_promotes_to_mate(model):
    assert model.evaluate(chess.Board("6bb/5Ppk/6pp/8/8/8/8/K7 w - - 0 1")).line[0].san == "f8=N#"


def test_the_bar_follows_the_game(model):
    assert 0.45 < model.evaluate(chess.Board()).score < 0.62
    blunder = model.evaluate(after("e4 e5 Nf3 Qh4"))
    assert blunder.line[0].san == "Nxh4" and blunder.score > 0.85 and blunder.centipawns > 300
    assert model.evaluate(after("e4 e5 Qh5 Nc6 Qxe5+")).score < 0.15


def test_it_does_not_stalemate_a_bare_king(model):
    board = chess.Board("7k/8/8/6Q1/8/8/8/K7 w - - 0 1")
    for move in model.line(board, 1500):
        board.push(move)
    assert not board.is_stalemate() and board.queens


def test_the_loser_takes_a_repetition_and_the_winner_avoids_one(model):
    fen = "6k1/8/8/8/8/8/1Q6/K7 b - - 0 1"
    saved = model.evaluate(after("Kf8 Qb3 Ke8 Qb2 Kf8 Qb3 Ke8 Qb2", fen))
    assert saved.line[0].san == "Kf8" and saved.score == pytest.approx(0.5)
    board = chess.Board("5k2/8/8/8/8/8/1Q6/KN6 w - - 0 1")
    favourite = model.line(board, 1500)[0]
    board.push(favourite)
    reply = next(move for move in board.legal_moves if not board.is_capture(move))
    for move in (reply, *(chess.Move(each.to_square, each.from_square) for each in (favourite, reply))):
        board.push(move)
    assert model.line(board, 1500)[0] != favourite


def test_the_fifty_move_rule_is_seen(model):
    assert model.evaluate(chess.Board("4k3/8/8/8/8/8/8/R3K3 w - - 99 90")).score == 0.5
    assert model.evaluate(chess.Board("4k3/8/8/8/8/8/P7/R3K3 w - - 99 90")).line[0].san in ("a3", "a4")


@pytest.mark.parametrize(
    ("fen", "score", "mate", "moves"),
    [
        ("R5k1/5ppp/8/8/8/8/8/K7 b - - 0 1", 1, 0, 0),
        ("7k/5Q2/8/8/8/8/8/K7 b - - 0 1", 0.5, None, 0),
        ("7k/8/8/8/8/8/8/KN6 b - - 0 1", 0.5, None, 3),
    ],
)
def test_a_finished_game_has_its_result_and_no_line(model, fen, score, mate, moves):
    board = chess.Board(fen)
    evaluation = model.evaluate(board)
    assert (evaluation.score, evaluation.mate, evaluation.line) == (score, mate, ())
    assert len(model.predict(board, [1500])[0].moves) == moves


def test_threads_and_earlier_questions_change_no_answer(model, positions):
    boards = positions[5:400:100]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(SearchModel().evaluate, boards[::-1]))[::-1] == list(map(model.evaluate, boards))


def test_a_tree_keeps_its_count_and_its_work():
    searcher, tree = BatchSearch(), MctsTree(chess.Board())
    searcher.grow([tree], 50)
    assert sum(child.visits for child in tree.root.children) == 50
    tree.advance(tree.best())
    assert tree.root.visits > 1 and tree.root.pending == 0


def test_other_weights_are_refused(tmp_path):
    with pytest.raises(BoardcastError, match="no such weights file"):
        SearchModel(tmp_path)
    with pytest.raises(BoardcastError, match="not a search network"):
        SearchModel(WEIGHTS / "finder.onnx")


def test_it_runs_without_torch():
    code = "import sys, chess, boardcast.models.moves.mcts as s; s.SearchModel().evaluate(chess.Board());"
    subprocess.run([sys.executable, "-c", code + "assert not {'torch', 'onnx'} & set(sys.modules)"], check=True)
