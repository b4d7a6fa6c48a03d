import chess
import pytest
import torch
from boardcast.models.moves.encoding import encode_history, move_index
from boardcast.models.training.moves.packed_plies import NO_MOVE, PackedPlies
from boardcast.models.training.moves.rated_games import RatedGame
from boardcast.models.training.moves.replay import replay_games

from tests.support.positions import random_chess960_game

CPU = torch.device("cpu")
USUAL_START = 518
SPECIAL_MOVES = "e4 d5 e5 f5 exf6 Nc6 fxg7 Be6 gxh8=N Qd7 Nf3 O-O-O Be2 a6 O-O a5"
EN_PASSANT_DECLINED = "e4 a6 e5 d5 Nf3"
PINNED_TWIN = "d4 e6 Nc3 Bb4 e3 a6 Ne2"


def random_game(seed):
    board = chess.Board(chess960=True)
    return " ".join(board.san_and_push(move) for move in random_chess960_game(USUAL_START, 120, seed).move_stack)


def test_packed_plies_are_what_the_model_is_shown_in_play():
    texts = [
        SPECIAL_MOVES,
        "e4 e4",
        EN_PASSANT_DECLINED,
        PINNED_TWIN,
        "g1f3 0-0",
        "g1f3 e5",
        *map(random_game, range(3)),
    ]
    games = [RatedGame(1200, 1900, "otb", 0, text) for text in texts]
    plies = PackedPlies(games, CPU)
    index = plies.indices()
    boards, ratings, _ = plies.inputs(index)
    bare = plies.inputs(index, torch.zeros_like(index)).boards
    rows = zip(boards, bare, ratings, plies.moves(index, 2), plies.results(index), strict=True)
    for game in games:
        board = chess.Board()
        moves = game.moves()
        for move in moves:
            history, from_fen, pair, (played, reply), result = next(rows)
            assert (history.numpy() == encode_history(board)).all()
            assert (from_fen.numpy() == encode_history(chess.Board(board.fen()))).all()
            assert played == move_index(board, move)
            assert (pair[0], result) == ((1200, 0) if board.turn == chess.WHITE else (1900, 2))
            board.push(move)
            assert (reply == NO_MOVE) == (board.ply() == len(moves))
    assert next(rows, None) is None


ILLEGAL = {
    "nonsense": "e4 hello",
    "through a piece": "Bc4",
    "onto its own piece": "Nd2",
    "a pawn that takes straight on": "e4 e5 e5",
    "a late double step": "e3 a6 e5",
    "a late en passant": "e4 a6 e5 d5 a3 a5 exd6",
    "a pinned piece": "d4 e6 Nc3 Bb4 Nd5",
    "a check ignored": "e4 f6 Qh5+ a6",
    "two pieces fit": "d4 a6 Nf3 a5 Nd2",
    "no piece for a promotion": "a4 b5 axb5 a6 bxa6 Bb7 axb7 h6 bxa8",
    "an early promotion": "e4=Q",
    "castling after the rook has moved": "e4 a6 Nf3 a5 Be2 a4 Rg1 a3 Rh1 h6 O-O",
    "castling after the king has moved": "e4 a6 Nf3 a5 Be2 a4 Kf1 a3 Ke1 h6 O-O",
    "castling through check": "e4 b6 g3 Ba6 Bg2 h6 Nf3 h5 O-O",
    "castling out of check": "e4 e6 d4 a6 Nf3 a5 Bd3 Bb4+ O-O",
    "castling past a knight": "d4 a6 Bf4 a5 Qd2 a4 O-O-O",
}


def test_a_game_is_illegal_from_its_first_illegal_move_on():
    cut_short = [game.rpartition(" ")[0] or "e4" for game in ILLEGAL.values()]
    legal = replay_games([*ILLEGAL.values(), *cut_short], CPU).legal.tolist()
    assert dict(zip(ILLEGAL, legal, strict=False)) == dict.fromkeys(ILLEGAL, False)
    assert all(legal[len(ILLEGAL) :])


def test_batches_favour_online_games_and_skip_illegal_ones():
    games = [RatedGame(1500, 1500, pace, 1, SPECIAL_MOVES) for pace in ("otb", "rapid")]
    plies = PackedPlies([*games, RatedGame(1500, 1500, "blitz", 1, "e4 e4")], CPU)
    paces = plies.inputs(next(plies.batches(2000, 0))).pace
    assert (paces.bincount() / 2000).tolist() == pytest.approx([0, 0, 0.75, 0.25], abs=0.03)
