from types import SimpleNamespace

import chess
import numpy as np
import pytest
import torch
from boardcast.game.errors import BoardcastError
from boardcast.models.moves.encoding import encode_history, move_index
from boardcast.models.moves.human.heads import log_softmax, run_head
from boardcast.models.moves.human.mate_term import favour_mates
from boardcast.models.moves.human.mates import quickest_mates
from boardcast.models.moves.human.model import HumanModel
from boardcast.models.moves.human.transformer import OFFSETS_SHAPE, HumanTrunk
from boardcast.models.networks.human import HumanNetwork
from boardcast.models.runtime import WEIGHTS
from boardcast.models.training.moves.head_examples import mate_examples
from boardcast.models.training.moves.head_fitting import fit_head, fit_mate_term
from boardcast.models.training.moves.muon import StackedMuon
from boardcast.models.training.moves.optimisation import TrainingLength, minimise
from boardcast.models.training.moves.packed_plies import PackedPlies
from boardcast.models.training.moves.rated_games import RatedGame
from boardcast.models.training.moves.trunk import TrunkSchedule, mirror_endings, train_trunk
from boardcast.services.cli.main import app

from tests.support.positions import after

MOVES = "e4 d5 e5 f5 exf6 Nc6 fxg7 Be6 gxh8=N Qd7 Nf3 O-O-O Be2 a6 O-O a5"


@pytest.fixture
def games(tmp_path):
    (tmp_path / "games.tsv").write_text(f"1200\t1900\t600+0\t0-1\t{MOVES}\n" * 20)
    return tmp_path / "games.tsv"


def test_the_quick_graph_is_the_network_with_its_nudges():
    nudges = np.random.default_rng(0).normal(0, 0.3, OFFSETS_SHAPE).astype(np.float32)
    board = chess.Board(after("d4 Nf6 c4").fen())
    legal = [move_index(board, move) for move in board.legal_moves]
    boards = torch.tensor(encode_history(board))[None]
    (output,) = HumanTrunk(WEIGHTS, nudges).run_each(board, [(1500, 1500)], "bullet")
    inputs = (boards, torch.full((1, 2), 1500.0), torch.tensor([0]))
    network = HumanNetwork.load().requires_grad_(False)
    nudged, plain = (
        network(*inputs, offsets)[0][0].numpy() for offsets in (torch.tensor(nudges)[:, boards[:, 0]], None)
    )
    quick, nudged, plain = (np.exp(log_softmax(logits[legal])) for logits in (output.moves, nudged, plain))
    assert np.abs(quick - nudged).max() < 0.02 < np.abs(quick - plain).max()


def test_only_endings_without_castling_are_mirrored_and_their_moves_with_them():
    ending = chess.Board("4k3/8/8/8/8/8/1P6/R3K3 w - - 0 1")
    move = move_index(ending, ending.parse_san("b4"))
    boards = [ending, chess.Board("4k3/8/8/8/8/8/1P6/R3K3 w Q - 0 1"), chess.Board(chess.STARTING_BOARD_FEN)]
    codes = torch.tensor(np.array([encode_history(board) for board in boards] * 30))
    torch.manual_seed(0)
    mirrored, moves = mirror_endings(codes, torch.tensor([[move, -1]] * 90))

    changed = (mirrored != codes).flatten(1).any(1)
    assert changed.any() and not changed[1::3].any() and not changed[2::3].any()
    other_wing = ending.transform(chess.flip_horizontal)
    assert (mirrored[changed].numpy() == encode_history(other_wing)).all()
    assert (moves[changed] == torch.tensor([move_index(other_wing, other_wing.parse_san("g4")), -1])).all()
    assert (moves[~changed, 0] == move).all()


def test_the_trunk_learns_the_games_that_it_is_given(tmp_path):
    network = HumanNetwork.load()
    board = after("e4 d5")
    inputs = torch.tensor(encode_history(board))[None], torch.tensor([[1200.0, 1900.0]]), torch.tensor([2])

    def likelihood():
        return network(*inputs)[0].softmax(1)[0, move_index(board, board.parse_san("e5"))].item()

    before = likelihood()
    plies = PackedPlies([RatedGame(1200, 1900, "rapid", 0, "e4 d5 e5")], torch.device("cpu"))
    train_trunk(network, plies, TrunkSchedule(TrainingLength(2), 8, 1e-4, 0), tmp_path / "checkpoint")
    assert likelihood() > before + 0.05


def test_a_head_learns_a_rule_and_not_noise():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(6000, 6, 5)).astype(np.float32)
    logits = np.zeros((6000, 6), np.float32)
    ruled = rows[..., 2].argmax(1)
    weights = fit_head("choice", rows, logits, np.eye(6, dtype=np.float32)[ruled], seed=0)
    assert (run_head(weights, "choice", rows).argmax(1) == ruled).mean() > 0.8
    assert fit_head("choice", rows, logits, np.eye(6, dtype=np.float32)[rng.permutation(ruled)], seed=0) == {}


def test_the_mate_term_learns_how_often_each_rating_finds_a_mate():
    moves = "f3 e5 g4"
    board = after(moves)
    even = dict.fromkeys(board.legal_moves, 1 / board.legal_moves.count())
    model = SimpleNamespace(probabilities=lambda *_, **__: even)
    played = [(1000, "Qh4#")] * 20 + [(1000, "a6")] * 80 + [(2400, "Qh4#")] * 90 + [(2400, "a6")] * 10
    games = [RatedGame(1500, rating, "rapid", 0, f"{moves} {move}") for rating, move in played]
    _, *arrays = zip(*mate_examples(model, games), strict=True)
    weights = fit_mate_term(*map(np.array, arrays))
    for rating, expected in ((1000, 0.2), (2400, 0.9)):
        shares = favour_mates(weights, board, quickest_mates(board), even, rating, "rapid")
        assert shares[board.parse_san("Qh4#")] / sum(shares.values()) == pytest.approx(expected, abs=0.02)


def test_stacked_muon_steps_as_torchs_does():
    torch.manual_seed(0)
    ours = [torch.randn(shape, requires_grad=True) for shape in ((8, 4), (4, 8), (8, 4))]
    theirs = [matrix.detach().clone().requires_grad_() for matrix in ours]
    optimisers = StackedMuon(ours, 0.5), torch.optim.Muon(theirs, 0.5, 0.15, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for matrix, twin in zip(ours, theirs, strict=True):
            matrix.grad = torch.randn_like(matrix)
            twin.grad = matrix.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert all(torch.allclose(matrix, twin, atol=0.05) for matrix, twin in zip(ours, theirs, strict=True))


def test_a_descent_that_is_bounded_by_time_slows_down_and_stops(monkeypatch):
    value = torch.zeros(1, requires_grad=True)
    optimiser = torch.optim.SGD([value], 1)
    rates = []

    def loss_at(step):
        rates.append(optimiser.param_groups[0]["lr"])
        return value.sum()

    monkeypatch.setattr("boardcast.models.training.moves.optimisation.time", SimpleNamespace(monotonic=rates.__len__))
    assert minimise([optimiser], loss_at, TrainingLength(seconds=400)) == 400
    assert rates[-1] < 0.01 and max(rates) > 0.7


def test_a_run_that_diverges_says_so(tmp_path):
    value = torch.zeros(1, requires_grad=True)
    with pytest.raises(BoardcastError, match="diverged"):
        minimise([torch.optim.Adam([value])], lambda _: (value * np.nan).sum(), TrainingLength(2), tmp_path / "state")
    assert not (tmp_path / "state").exists()


def test_an_interrupted_descent_ends_where_an_unbroken_one_does(tmp_path):
    def run(checkpoint, stop=None):
        value = torch.zeros(1, requires_grad=True)

        def loss_at(step):
            if step == stop:
                raise KeyboardInterrupt
            return (value - step).square().sum()

        minimise([torch.optim.Adam([value], 0.1)], loss_at, TrainingLength(20), checkpoint)
        return value.item()

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "checkpoint", stop=7)
    assert run(tmp_path / "checkpoint", stop=3) == run(None) > 0


def test_one_command_writes_a_model_that_plays(games, tmp_path):
    out = tmp_path / "out"
    app(
        ["train", "--effort", "0.001", "human", str(games), "--out", str(out), "--device", "cpu"], standalone_mode=False
    )
    assert sorted(path.name for path in out.glob("human*")) == ["human-heads.npz", "human-quick.onnx", "human.onnx"]
    assert np.load(out / "human-heads.npz")["mate"].any()
    board = after("e4 d5 exd5 Qxd5 Qf3 Qxf3")
    assert board.san(HumanModel(out).line(board, 1500)[0]) == "Nxf3"


def test_games_that_cannot_be_played_are_refused(games, tmp_path):
    games.write_text("1200\t1900\t600+0\t0-1\te4 e4\n")
    with pytest.raises(BoardcastError, match="none of the games is legal"):
        app(["train", "human", str(games), "--out", str(tmp_path)], standalone_mode=False)
