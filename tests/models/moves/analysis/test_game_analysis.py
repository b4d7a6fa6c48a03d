"""The analysis of whole games, with analyzers whose answers are scripted or random."""

import io
import random

import chess
import chess.pgn
import pytest
from boardcast.broadcast.publishing.game_page import ReviewedGame
from boardcast.game.advice import Evaluation
from boardcast.game.record import Ply, Record
from boardcast.models.moves.analysis.game_analysis import GameAnalyzer
from boardcast.models.moves.analysis.protocol import MoveShares
from boardcast.models.moves.notation import named_line

from tests.support.games import plies_of


class ScriptedAnalyzer:
    """Takes centipawns by ply count for each effort, and the ply counts at which it agrees with the move played."""

    def __init__(self, record, quick, deep, agrees=()):
        self.record = record
        self.values = {"quick": quick, "deep": deep}
        self.agrees = agrees
        self.searched_deeply = []

    def search(self, board, effort):
        count = board.ply()
        if effort == "deep":
            self.searched_deeply.append(count)
        moves = [chess.Move.from_uci(self.record.plies[count].uci)] if count in self.agrees else []
        return Evaluation(score=0.5, centipawns=self.values[effort][count], line=named_line(board, moves), source="x")


class RandomAnalyzer:
    engine_name = "Random"

    def __init__(self, rng):
        self.rng = rng

    def search(self, board, effort):
        if board.is_game_over():
            score = {"1-0": 1, "0-1": 0}.get(board.result(), 0.5)
            return Evaluation(score=score, mate=0 if board.is_checkmate() else None, source="rules")

        line = named_line(board, random_moves(board, self.rng.randint(1, 5), self.rng))
        if self.rng.random() < 0.1:
            mate = self.rng.choice([-3, -1, 1, 2, 9])
            return Evaluation(score=float(mate > 0), mate=mate, line=line, source="Random")
        return Evaluation(score=0.5, centipawns=self.rng.randint(-400, 400), line=line, source="Random")

    def move_shares(self, board, ratings, scale):
        moves = [board.uci(move) for move in board.legal_moves]
        favourites = self.rng.choices(moves, k=3)
        return MoveShares(moves={uci: (favourites.count(uci) / 3,) * len(ratings) for uci in moves})


def random_moves(board, count, rng):
    board = board.copy(stack=False)
    while len(board.move_stack) < count and not board.is_game_over():
        captures = list(board.generate_legal_captures())
        board.push(rng.choice(captures if captures and rng.random() < 0.5 else list(board.legal_moves)))
    return board.move_stack


def centipawns(quick, deep, agrees=()):
    record = Record(game=1, plies=tuple(plies_of("e4 e5 Nf3 Nc6")))
    analyzer = ScriptedAnalyzer(record, quick, deep, agrees)
    values = [evaluation.centipawns for evaluation in GameAnalyzer(record, analyzer).evaluate()]
    return values, sorted(analyzer.searched_deeply)


def test_a_swing_is_searched_deeply_and_vanishes_if_only_the_quick_search_saw_it():
    assert centipawns(quick=[0, 0, 0, 0, 300], deep=[0] * 5) == ([0] * 5, [3, 4])


def test_a_tactic_that_shows_late_is_blamed_on_the_move_that_allowed_it():
    values = [0, 0, 0, 0, 300]
    assert centipawns(values, values, agrees=[3])[0] == [0, 0, 300, 300, 300]


@pytest.mark.parametrize(
    "fen", [chess.STARTING_FEN, "r3k2r/1P4P1/8/3pP3/8/8/1p4p1/R3K2R w KQkq d6 0 30", "7k/8/5K2/8/6Q1/8/8/8 w - - 0 60"]
)
def test_whatever_an_analyzer_says_the_review_is_whole_and_its_lines_are_legal(fen):
    rng = random.Random(fen)
    for _ in range(3):
        board = chess.Board(fen)
        moves = random_moves(board, 16, rng)
        plies = [Ply(uci=move.uci(), san=board.san_and_push(move), fen=board.fen()) for move in moves]
        record = Record(game=1, start_fen=fen, plies=plies)
        analysis = GameAnalyzer(record, RandomAnalyzer(rng)).analyze("fide")
        reviewed = ReviewedGame.of(record, {}, analysis)

        again = chess.pgn.read_game(io.StringIO(reviewed.pgn()))
        assert (again.errors, list(again.mainline_moves())) == ([], moves)
        points = (*reviewed.review.white.turning_points, *reviewed.review.black.turning_points)
        assert reviewed.html().count('class="point card"') == len(points) <= 6
        assert all(point.candidates[0].judgement is None for point in points)
