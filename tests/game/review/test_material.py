import chess
import pytest
from boardcast.game.advice import NamedMove
from boardcast.game.review.material import material_loss

from tests.support.games import plies_of


@pytest.mark.parametrize(
    ("line", "loss"),
    [
        ("e4 e5 Nf3 a6 Nxe5 a5 Nf3", ("a pawn", 5)),
        ("e4 e5 Nf3 Nc6 a3 Nd4 Nxd4 exd4 a4 a5", None),
        ("e4 e5 Nf3 Nc6 Bb5 a6 Bxc6 dxc6 O-O f6", None),
        ("e4 e5 Nf3 Nc6 a3 Bxa3 Nxa3 a6 Nc4", ("a bishop for a pawn", 7)),
        ("g3 b6 Bg2 Ba6 a3 Nc6 a4 Na5 Bxa8 Qxa8 Nf3 e6", ("the exchange", 10)),
        ("e4 e5 Nf3 Nf6 Nxe5 d6 Nf3 Nxe4", None),
        ("e4 e5 Nf3 Qg5 Nxg5", None),
        ("d4 e5 dxe5 d6 exd6 a6 a3", ("two pawns", 5)),
        ("e4 e5 Nf3 Nc6", None),
    ],
)
def test_only_a_loss_that_lasts_beyond_the_exchanges_is_named(line, loss):
    moves = [NamedMove(uci=ply.uci, san=ply.san) for ply in plies_of(line)]
    assert material_loss(chess.Board(), moves, chess.BLACK) == loss
