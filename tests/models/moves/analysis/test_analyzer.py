import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import chess
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.models.moves.analysis.analyzer import Analyzer
from boardcast.models.moves.uci_client import UciEngine

from tests.support.live import require
from tests.support.positions import after

SHILLING_GAMBIT = "e4 e5 Nf3 Nc6 Bc4 Nd4 Nxe5 Qg5"
FAULTY_ENGINE = """#!{python} -S
import os, sys
for line in sys.stdin:
    if line.startswith("go") and os.path.exists(sys.argv[0] + ".broken"):
        {fault}
    else:
        replies = {{"uci": "id name Faulty\\nuciok", "isready": "readyok", "go": "info score cp 77\\nbestmove 0000"}}
        print(replies.get(line.split()[0], ""), flush=True)
"""


@pytest.fixture(scope="module")
def without_engine():
    return Analyzer(engine="none")


@pytest.fixture(scope="module")
def with_engine():
    require("stockfish")
    with Analyzer() as analyzer:
        yield analyzer


def faulty_engine(folder, fault):
    """An engine that misbehaves while a file lies beside it."""
    program = folder / "faulty_engine"
    program.write_text(FAULTY_ENGINE.format(python=sys.executable, fault=fault))
    program.chmod(0o755)
    program.with_suffix(".broken").touch()
    return program


def test_every_rung_lists_the_same_moves_and_agrees_with_a_suggestion(with_engine):
    board = after("d4 d5 c4")
    advice = with_engine.advise(board, white=2100, black=1234, deep=False)
    assert [rung.rating for rung in advice.ladder] == list(range(600, 2801, 200))
    assert len({frozenset(move.uci for move in rung.moves) for rung in (*advice.ladder, advice.own)}) == 1
    assert (advice.line, advice.evaluation) == ((), None)
    answer = with_engine.suggest(board, 1234, opponent=2100)
    assert (advice.own.rating, advice.own.moves[:3], advice.chances) == (1234, answer.moves[:3], answer.chances)
    assert with_engine.deepen(board, advice, white=2100, black=1234).line == answer.line
    assert with_engine.suggest(board, 1234, opponent=2100, scale="fide").moves != answer.moves


def test_a_popular_move_that_loses_is_a_trap(with_engine):
    advice = with_engine.advise(after(SHILLING_GAMBIT), white=900)
    assert {move.san for move in advice.own.moves if move.trap} == {"Nxf7"}
    assert "Stockfish" in advice.evaluation.source
    assert all(move.probability >= 0.1 for rung in advice.ladder for move in rung.moves if move.trap)


@pytest.mark.parametrize("fen", [chess.STARTING_FEN, "4k3/8/8/8/8/8/8/QQ2K3 b - - 0 1"])
def test_no_move_is_a_trap_where_none_loses_or_all_do(with_engine, fen):
    assert not any(move.trap for move in with_engine.suggest(chess.Board(fen), 800).moves)


def test_an_evaluation_is_from_whites_side_and_repeats(with_engine):
    mate = with_engine.evaluate(after("f3 e5 g4"))
    assert (mate.mate, mate.score, mate.line[0].san) == (-1, 0, "Qh4#")
    with ThreadPoolExecutor(3) as pool:
        first, _, again = pool.map(with_engine.evaluate, [after("e4 e5 Ba6"), after("d4"), after("e4 e5 Ba6")])
    assert first == again
    assert first.centipawns < -150


def test_with_no_engine_the_search_model_evaluates_and_finds_traps(without_engine):
    answer = without_engine.suggest(after("e4 e5 Bc4 Nc6 Qh5"), 600)
    assert (without_engine.engine_name, answer.evaluation.source) == (None, "search")
    assert {move.san for move in answer.moves if move.trap} == {"Nf6"}


def test_a_finished_game_has_its_result_and_an_illegal_position_nothing(without_engine):
    mated = without_engine.advise(after("f3 e5 g4 Qh4#"))
    assert (mated.ladder, mated.line, mated.chances.black, mated.evaluation.score) == ((), (), 1, 0)
    illegal = chess.Board("4k3/8/8/8/8/8/8/4RK2 w - - 0 1")
    assert (without_engine.advise(illegal).ladder, without_engine.advise(illegal).evaluation) == ((), None)
    with pytest.raises(BoardcastError, match="not a legal position"):
        without_engine.suggest(illegal, 1500)


def test_chess960_reaches_the_engine_and_an_impossible_position_does_not(with_engine):
    answer = with_engine.suggest(chess.Board("1r4kr/pppppppp/8/8/8/8/PPPPPPPP/1R4KR w HBhb - 0 9", chess960=True), 1500)
    assert {("g1h1", "O-O"), ("g1b1", "O-O-O")} <= {(move.uci, move.san) for move in answer.moves}
    assert "Stockfish" in answer.evaluation.source
    assert "Stockfish" not in with_engine.evaluate(chess.Board("P3k3/8/8/8/8/8/8/4K2R w - - 0 1")).source


@pytest.mark.parametrize("fault", ["sys.exit(1)", "pass", "print('bestmove a1a8', flush=True)"])
def test_an_engine_that_dies_hangs_or_gives_an_illegal_move_is_restarted(tmp_path, monkeypatch, fault):
    monkeypatch.setattr("boardcast.models.moves.uci_client.SEARCH_SECONDS", 0.1)
    fail_once = f"os.remove(sys.argv[0] + '.broken'); {fault}"
    engine = UciEngine(str(faulty_engine(tmp_path, fail_once)), timeout=3)
    assert engine.evaluate(chess.Board(), 5).centipawns == 77
    engine.close()
    assert engine.evaluate(chess.Board(), 5) is None


def test_an_engine_that_always_dies_costs_no_suggestion(tmp_path, caplog):
    with Analyzer(engine=faulty_engine(tmp_path, "sys.exit(1)")) as analyzer:
        assert [len(analyzer.suggest(chess.Board(), 1500).moves) for _ in range(2)] == [20, 20]
    assert caplog.text.count("Faulty failed") == 2  # and then it rests


@pytest.mark.parametrize(
    ("choice", "cause"),
    [({"engine": shutil.which("true")}, "UCI"), ({"engine": "nowhere"}, "no such"), ({"model": "x"}, "human, diff")],
)
def test_a_bad_choice_is_named(choice, cause):
    with pytest.raises(BoardcastError, match=cause):
        Analyzer(**choice)
