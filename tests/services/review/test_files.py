"""`boardcast review` and Python's `review`, with the real models."""

import io

import boardcast
import chess.pgn
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.game.record import Ply, Record
from boardcast.services.cli.main import app

from tests.support.games import plies_of
from tests.support.live import require

SCHOLARS_MATE = '[White "<b>Ann</b>"]\n[BlackElo "900"]\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0\n'
FORFEIT = '[White "Absent"]\n[Result "0-1"]\n\n0-1\n'
BACK_RANK = "6k1/5ppp/8/8/8/8/5PPP/R5K1 w - - 0 30"


def review_command(*arguments):
    app(["review", *map(str, arguments)], standalone_mode=False)


def test_with_no_engine_each_game_of_a_file_is_printed_and_gets_a_page(tmp_path, capfd):
    (tmp_path / "round.PGN").write_text(f"{FORFEIT}\n{SCHOLARS_MATE}", "utf-16")
    review_command(tmp_path / "round.PGN", "--engine", "none", "--html", tmp_path / "page.html")
    output = io.StringIO(capfd.readouterr().out)
    forfeit, game = chess.pgn.read_game(output), chess.pgn.read_game(output)
    assert (forfeit.headers["White"], game.headers["Annotator"]) == ("Absent", "Boardcast, with no engine")
    blunder = list(game.mainline())[5]
    assert (blunder.nags, blunder.eval().white().mate()) == ({chess.pgn.NAG_BLUNDER}, 1)
    assert "It allows mate in 1, with 4. Qxf7#." in " ".join(" ".join(blunder.comments).split())

    (page,) = tmp_path.glob("*.html")
    assert (page.name, "<b>Ann" in page.read_text(), "rated 900" in page.read_text()) == ("page-2.html", False, True)


def test_an_engine_finds_the_mate_that_was_missed_in_a_position_that_was_set_up():
    require("stockfish")
    (game,) = boardcast.review(f'[FEN "{BACK_RANK}"]\n\n30. Kf1 Kf8 *', 1400)
    (point,) = game.review.white.turning_points
    assert (game.review.engine.split()[0], point.ply, point.candidates[0].san) == ("Stockfish", 0, "Ra8#")
    assert "(30. Ra8#)" in game.pgn()


def test_gaps_illegal_moves_and_moves_that_ignore_a_check_are_not_judged():
    in_check = "4k3/8/8/8/8/8/r3K3/7R b - - 1 9"
    plies = (
        Ply(kind="gap", fen="4k3/8/8/8/8/8/r7/4K2R w - - 0 9", doubt="moves were missed"),
        Ply(kind="illegal", uci="e1e2", san="Ke1-e2", fen=in_check, doubt="an illegal move"),
        *plies_of("Kd8", in_check),
        Ply(kind="position", fen=BACK_RANK),
        *plies_of("Ra8#", BACK_RANK),
    )
    (game,) = boardcast.review(Record(game=1, plies=plies), engine="none")
    assert (game.review.marks, game.review.white.accuracy, game.review.black.accuracy) == ((None,) * 5, 100, None)
    assert [evaluation is None for evaluation in game.review.evaluations] == [False, False, True, False, False, False]
    assert (game.pgn().count("[Event"), "Moves are missing here" in game.html()) == (2, True)


def test_castling_in_chess960_is_reviewed_and_written_back():
    (game,) = boardcast.review(
        '[Variant "Chess960"]\n[FEN "4k3/8/8/8/8/8/8/RK6 w A - 0 1"]\n\n1. O-O-O Ke7 *', engine="none"
    )
    again = chess.pgn.read_game(io.StringIO(game.pgn()))
    assert ([node.san() for node in again.mainline()], again.errors) == (["O-O-O", "Ke7"], [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.mp4"], "no such file"),
        (["game.pgn", "--html", "game.pgn"], "ends in .html"),
        (["game.pgn", "--html", "missing/page.html"], "no such folder"),
        (["game.pgn", "--engine", "nowhere"], "no such program"),
    ],
)
def test_bad_arguments_are_named_before_any_work(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "game.pgn").write_text(SCHOLARS_MATE)
    with pytest.raises(BoardcastError, match=cause):
        review_command(*arguments)


@pytest.mark.parametrize(
    ("pgn", "cause"), [(FORFEIT, "no move"), ("1. Nf3 Nf6 Ng1 Ng8" + " Nf3 Nf6 Ng1 Ng8" * 250, "at most 500 moves")]
)
def test_a_game_with_no_move_or_too_many_is_refused(pgn, cause):
    with pytest.raises(BoardcastError, match=cause):
        boardcast.review(pgn, engine="none")
