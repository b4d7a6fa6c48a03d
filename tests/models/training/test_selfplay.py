import itertools
import json
import random
import shutil
from types import SimpleNamespace

import chess
import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.models.moves.mcts import SearchModel
from boardcast.models.moves.mcts.batch_search import BatchSearch, network_file
from boardcast.models.moves.mcts.planes import encode, unpack_planes
from boardcast.models.moves.uci_client import find_engine
from boardcast.services.cli.train_search import export, search
from filelock import FileLock

torch = pytest.importorskip("torch", reason="needs the train extra")

from boardcast.models.training.selfplay import export as exporting  # noqa: E402
from boardcast.models.training.selfplay import matches, rounds, run, supervised  # noqa: E402
from boardcast.models.training.selfplay.examples import SearchExample, SearchExamples  # noqa: E402
from boardcast.models.training.selfplay.network import SearchNetwork  # noqa: E402
from boardcast.models.training.selfplay.optimiser import SearchOptimiser, evaluate  # noqa: E402
from boardcast.models.training.selfplay.stockfish import best_moves  # noqa: E402

SMALL = {"positions": 60, "steps": 4, "blocks": 4, "gate_games": 2, "simulations": 4, "threads": 2, "device": "cpu"}
GAME = "1500\t1500\t600+0\t1-0\te4 e5 Nf3 d6 d4 Bg4 dxe5 Bxf3 Qxf3 dxe5 Bc4 Nf6 Qb3 Qe7 Nc3 c6 Bg5 b5 Nxb5 cxb5\n"


class SimulatedKill(Exception):
    pass


@pytest.fixture
def stockfish():
    return find_engine(None) or pytest.skip("needs Stockfish")


def examples_of(*boards):
    """Each with all of its policy on its first legal move."""
    legal = [list(board.legal_moves) for board in boards]
    return SearchExamples.of(
        [
            SearchExample(encode(board, moves), [1] + [0] * (len(moves) - 1), 0.5)
            for board, moves in zip(boards, legal, strict=True)
        ]
    )


class RandomMovePlayer:
    def __init__(self):
        self.rng = random.Random(0)

    def choose(self, games):
        return [self.rng.choice(list(game.board.legal_moves)) for game in games]


def test_the_shipped_network_mates_random_moves_with_both_colours():
    tally = matches.match(
        matches.SearchPlayer(BatchSearch(), 30), RandomMovePlayer(), [chess.Board()] * 2, adjudicate=False
    )
    assert tally == (4, 0, 0)
    assert matches.MatchScore(1, 2, 1).score == 0.5


def test_stockfish_answers_each_position_for_its_mover(stockfish):
    fens = ["6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", "6k1/5ppp/8/8/8/8/8/QR2K3 b - - 0 1", "7k/8/8/8/8/8/r7/7K w - - 0 1"]
    mate, lost, forced = best_moves(stockfish, [chess.Board(fen) for fen in fens])
    assert next(iter(mate)).uci() == "a1a8" and max(mate.values()) > 10_000
    assert max(lost.values()) < -500
    assert list(forced) == [chess.Move.from_uci("h1g1")]


def test_a_program_that_is_not_stockfish_is_named():
    with pytest.raises(BoardcastError, match="did not answer as Stockfish"):
        best_moves(shutil.which("true"), [chess.Board()])


def test_a_mirrored_example_is_that_of_the_mirrored_position():
    board = chess.Board("1r5k/2P5/8/3n4/8/8/5PP1/R5K1 w - - 0 1")
    examples = examples_of(board, board.transform(chess.flip_horizontal), chess.Board())
    batch = examples.batch(torch.tensor([0, 1, 2, 2]), torch.tensor([True, False, True, False]))
    assert (batch.planes[1].numpy() == unpack_planes(examples.bitboards[1].numpy().tobytes())).all()
    for one, other in ((0, 1), (2, 3)):  # The last two may castle, and so stay as they are.
        assert (batch.planes[one] == batch.planes[other]).all()
        assert sorted(batch.moves[one].tolist()) == sorted(batch.moves[other].tolist())


def test_a_deepened_network_gives_the_same_outputs_and_then_learns_in_its_new_blocks():
    torch.manual_seed(0)
    examples = examples_of(chess.Board())
    network = SearchNetwork()
    before = evaluate(network, examples)
    network.deepen(4)
    assert evaluate(network, examples) == before

    SearchOptimiser(network).learn(examples, 2, [0.2] * 8)
    after = evaluate(network, examples)
    assert after.policy_loss < before.policy_loss - 0.1 and after.value_error < before.value_error
    assert network.blocks[3].out.matrix.any()


def test_a_run_killed_at_each_stage_resumes_without_repeating_work(tmp_path, stockfish, monkeypatch):
    games = tmp_path / "games.tsv"
    games.write_text(GAME * 30)
    monkeypatch.setattr(supervised, "POSITIONS_PER_FILE", 30)
    monkeypatch.setattr(supervised, "STEPS_PER_CHECKPOINT", 2)
    monkeypatch.setitem(rounds.GAMES_PER_THREAD, "cpu", 1)
    monkeypatch.setattr(rounds, "SECONDS_PER_CHECKPOINT", 0)
    monkeypatch.setattr(rounds, "time", SimpleNamespace(monotonic=itertools.count().__next__))  # A second a round.
    calls = {}

    def dies_once(owner, name, *at):
        real = getattr(owner, name)
        calls[name] = 0

        def counted(*arguments, **options):
            calls[name] += 1
            if calls[name] in at:
                raise SimulatedKill
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, counted)

    dies_once(supervised.PositionLabeller, "take", 2)
    dies_once(SearchOptimiser, "learn", 2, 5)  # In supervised training, and in the second round of self-play.
    for _ in range(3):
        with pytest.raises(SimulatedKill):
            search([games], tmp_path, seconds=2, **SMALL)
    search([games], tmp_path, seconds=2, **SMALL)

    # `take` also has the call that finds nothing left.
    assert calls == {"take": 4, "learn": 6}
    assert json.loads((tmp_path / "search" / "progress.json").read_text())["positions_labelled"] == 60
    assert len(SearchModel(tmp_path).predict(chess.Board(), [1500])[0].moves) == 20
    start, trained = (SearchNetwork.load(tmp_path / "search" / name) for name in ("start.onnx", "self-play.onnx"))
    assert len(trained.blocks) == 4 and not torch.equal(start.stem.matrix, trained.stem.matrix)
    with pytest.raises(BoardcastError, match="began otherwise"):
        search([games], tmp_path, seed=1, **SMALL)


@pytest.mark.parametrize(("gate", "published"), [((6, 1, 3), "self-play.onnx"), ((4, 2, 4), "start.onnx")])
def test_only_a_network_that_wins_the_gate_is_published(tmp_path, monkeypatch, gate, published):
    def save(network, path):  # Exporting is slow. A doc string makes each file differ.
        path.write_bytes(network_file(None).read_bytes() + b"\x32\x04" + path.name[:4].encode())

    monkeypatch.setattr(SearchNetwork, "save", save)
    monkeypatch.setattr(run, "train_by_self_play", lambda *_: None)
    monkeypatch.setattr(run, "match", lambda *_, **__: matches.MatchScore(*gate))
    search(out=tmp_path, seconds=1, **SMALL)
    assert (tmp_path / "search.onnx").read_bytes() == (tmp_path / "search" / published).read_bytes()


def test_a_run_that_counted_rounds_goes_on_from_its_best_network(tmp_path):
    folder = tmp_path / "search"
    folder.mkdir()
    beginning = {"games": [], "positions": 0, "steps": 0, "start": "nothing", "seed": 0}
    progress = {"beginning": beginning, "lesson_files": 0, "rounds": [{"gate": [6, 1, 3], "promoted": True}]}
    (folder / "progress.json").write_text(json.dumps(progress))
    (folder / "round-000.onnx").write_text("untrained")
    (tmp_path / "search.onnx").write_text("best")
    for _ in range(2):
        search(out=tmp_path, start="nothing", seconds=0, **SMALL)
        assert (tmp_path / "search.onnx").read_text() == (folder / "start.onnx").read_text() == "best"


def test_bad_input_is_named_and_does_not_spoil_the_folder(tmp_path, stockfish):
    games = tmp_path / "games.tsv"
    games.write_text(GAME)
    for options, message in (
        ({"games": [tmp_path / "absent.pgn"]}, "absent.pgn"),
        ({"games": [games], "engine": "none"}, "needs Stockfish"),
        ({"start": str(games)}, "games.tsv"),
    ):
        with pytest.raises(BoardcastError, match=message):
            search(out=tmp_path, **options, **SMALL)
    with FileLock(tmp_path / "search" / "lock"), pytest.raises(BoardcastError, match="another run"):
        search(out=tmp_path, **SMALL)
    (tmp_path / "search" / "progress.json").write_text("{")
    with pytest.raises(BoardcastError, match="damaged"):
        search(out=tmp_path, **SMALL)


def test_exports_give_the_outputs_of_the_shipped_network(tmp_path):
    export(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".onnx", ".pt2", ".pt", ".safetensors", ".npz"}
    arrays = np.load(tmp_path / "search.npz")
    network = SearchNetwork.sized_for(arrays)
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    examples = examples_of(chess.Board())
    assert evaluate(network, examples) == pytest.approx(evaluate(SearchNetwork.load(), examples))


def test_an_export_that_differs_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "_network_with", lambda weights: SearchNetwork())
    with pytest.raises(BoardcastError, match=r"search\.pt would differ"):
        export(tmp_path)
    assert not list(tmp_path.iterdir())
