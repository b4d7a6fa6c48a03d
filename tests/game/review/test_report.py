"""Reviews made from analyses that are written by hand, so that every figure in a sentence is known."""

import io

import chess
import chess.pgn
import pytest
from boardcast.game.advice import Evaluation, NamedMove
from boardcast.game.record import Record
from boardcast.game.review.analysis import SHARE_RATINGS, CandidateMove, GameAnalysis
from boardcast.game.review.annotated_pgn import annotated_pgn
from boardcast.game.review.report import make_review

from tests.support.games import plies_of

GAME = Record(game=1, plies=tuple(plies_of("e4 e5 Nf3 Qg5 Nxg5 h6 Nf3 d6 Ng5 hxg5")))
RISING = (0.1, 0.2, 0.3, 0.6, 0.8, 0.9, 0.9, 0.9)
FALLING = tuple(0.9 - share for share in RISING)
MASTERS_ONLY = (0.01, 0.01, 0.01, 0.01, 0.02, 0.04, 0.3, 0.7)


def analysis_of(record, values, candidates):
    """`values` maps a ply count to its centipawns or mate, and its best line. Others repeat the value before them."""
    evaluations = []
    value = 0
    for count in range(len(record.plies) + 1):
        value, line = values.get(count, (value, ""))
        moves = [NamedMove(uci=ply.uci, san=ply.san) for ply in plies_of(line, record.fen_before(count))]
        figures = {"centipawns": value} if isinstance(value, int) else {"mate": int(value[1:])}
        evaluations.append(Evaluation(score=float("-" not in str(value)), line=moves, source="Engine", **figures))

    examined = {}
    for index, moves in candidates.items():
        board = record.board_before(index)
        examined[index] = [
            CandidateMove(uci=board.parse_san(san).uci(), san=san, judgement=judgement, shares=shares)
            for san, judgement, shares in moves
        ]
    return GameAnalysis(key="", engine="Engine", scale="fide", evaluations=evaluations, candidates=examined)


def queen_blunder(shares, record=GAME):
    values = {3: (0, "Nc6 Bb5"), 4: (900, "Nxg5 h6 Nf3")}
    return analysis_of(record, values, {3: [("Nc6", None, shares), ("Qg5", "blunder", FALLING)]})


def test_a_turning_point_says_what_was_played_what_was_better_and_who_finds_it():
    review = make_review(GAME, queen_blunder(RISING), 2000, 1200)
    (point,) = review.black.turning_points
    assert point.summary == "2... Qg5 took Black's winning chances from 50% to 4%. It loses the queen after 3. Nxg5."
    assert point.lesson == (
        "Better was 2... Nc6. Of players rated 1200, 30% find it, and most do from 1500 up. "
        "The error is common: at 1200, 60% play Qg5."
    )
    assert (review.black.blunders, review.white.blunders, review.white.accuracy) == (1, 0, 100)


@pytest.mark.parametrize(("rating", "lessons"), [(1200, 0), (1800, 0), (2200, 1)])
def test_a_move_that_only_masters_find_is_still_marked_but_is_a_lesson_only_for_them(rating, lessons):
    review = make_review(GAME, queen_blunder(MASTERS_ONLY), None, rating)
    assert (review.marks[3], len(review.black.turning_points), review.white.rating) == ("blunder", lessons, rating)
    assert (review.black.remark is None) == bool(lessons)


def test_a_costly_blunder_that_is_no_lesson_is_still_explained():
    assert make_review(GAME, queen_blunder(MASTERS_ONLY), 1200, 1200).black.remark == (
        "2... Qg5 cost the most, but 2... Nc6 was hard to see. "
        "Of players rated 1200, 1% find it, and most do from 2700 up."
    )


def test_no_rating_is_named_if_most_equals_find_the_move_but_stronger_players_do_not():
    (point,) = make_review(GAME, queen_blunder((0.6,) * 4 + (0.4,) * 4), 1200, 1200).black.turning_points
    assert "Of players rated 1200, 60% find it. " in point.lesson


@pytest.mark.parametrize(("before", "after", "lessons"), [(-500, -2000, 0), (2000, 500, 0), (-400, -2000, 1)])
def test_an_error_in_a_game_that_stays_decided_is_no_turning_point(before, after, lessons):
    candidates = {2: [("Nc3", None, RISING), ("Nf3", "mistake", FALLING)]}
    analysis = analysis_of(GAME, {0: (before, ""), 2: (before, "Nc3"), 3: (after, "")}, candidates)
    assert len(make_review(GAME, analysis, 1500, 1500).white.turning_points) == lessons


@pytest.mark.parametrize(("rating", "mark"), [(900, "strong"), (1800, None)])
def test_a_good_move_is_praised_only_where_few_find_it(rating, mark):
    analysis = analysis_of(GAME, {}, {6: [("Nf3", None, RISING), ("Nxf7", "blunder", FALLING)]})
    review = make_review(GAME, analysis, rating, rating)
    assert review.marks[6] == mark
    lesson = "Of players rated 900, 20% find it, and most do from 1500 up. At 900, 70% play Nxf7"
    assert [point.lesson.startswith(lesson) for point in review.white.turning_points] == ([True] if mark else [])


def test_a_doubted_move_is_no_lesson_until_the_game_is_signed():
    plies = list(GAME.plies)
    plies[3] = plies[3].model_copy(update={"doubt": "it may have been Qf6"})
    doubted = GAME.model_copy(update={"plies": tuple(plies)})
    signed = doubted.model_copy(update={"signed": True})
    counts = [
        len(make_review(game, queen_blunder(RISING), 1200, 1200).black.turning_points) for game in (doubted, signed)
    ]
    assert counts == [0, 1]


def test_allowing_mate_in_a_lost_game_is_no_turning_point_but_missing_a_short_mate_is():
    candidates = {8: [("Nxe5", None, RISING), ("Ng5", "inaccuracy", FALLING)]}
    lost = analysis_of(GAME, {0: (-1500, ""), 8: (-1500, "Nxe5"), 9: ("#-9", "hxg5")}, candidates)
    missed = analysis_of(GAME, {0: ("#9", ""), 8: ("#2", "Nxe5"), 9: (1500, "hxg5")}, candidates)
    assert make_review(GAME, lost, 1500, 1500).white.turning_points == ()
    (point,) = make_review(GAME, missed, 1500, 1500).white.turning_points
    assert "It misses a forced mate." in point.summary
    assert point.lesson.startswith("Better was 5. Nxe5, which mates in 2.")


def test_at_most_three_errors_are_picked_and_they_are_the_costliest():
    record = Record(game=1, plies=tuple(plies_of("a3 a6 b3 b6 c3 c6 d3 d6 e3 e6")))
    best_moves = {0: "h3", 2: "g3", 4: "f3", 6: "h4", 8: "g4"}
    values = {}
    for (index, best), loss in zip(best_moves.items(), (200, 600, 60, 500, 400), strict=True):
        values |= {index: (0, best), index + 1: (-loss, "")}
    candidates = {
        index: [(best, None, RISING), (record.plies[index].san, "blunder", FALLING)]
        for index, best in best_moves.items()
    }
    review = make_review(record, analysis_of(record, values, candidates), 1500, 1500)
    assert [point.ply for point in review.white.turning_points] == [2, 6, 8]


def test_the_annotated_pgn_reads_back_with_nags_evaluations_and_the_better_line():
    assert len(RISING) == len(SHARE_RATINGS)
    text = annotated_pgn(GAME, {"White": 'A "B" }'}, make_review(GAME, queen_blunder(RISING), 1200, 1200))
    game = chess.pgn.read_game(io.StringIO(text))
    nodes = list(game.mainline())
    assert (game.errors, game.headers["White"], game.headers["WhiteAccuracy"]) == ([], 'A "B" }', "100")
    assert [node.san() for node in nodes] == [ply.san for ply in GAME.plies]
    assert [node.eval().white().score() for node in nodes] == [0] * 3 + [900] * 7
    assert [node.nags for node in nodes if node.nags] == [{chess.pgn.NAG_BLUNDER}]
    better = nodes[2].variations[1]
    assert (better.san(), better.next().san(), nodes[3].emt()) == ("Nc6", "Bb5", 4)
    assert max(map(len, text.splitlines())) < 80
