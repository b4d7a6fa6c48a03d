import pytest
from boardcast.game.record import Notice, Ply, Record
from boardcast.models.synthetic.film.builder import FilmBuilder

from benchmarks.support.scoring import format_report, score_film

TRUTH = FilmBuilder().play("e4 e5 Nf3").film().games


def record(moves, doubted=(), **fields):
    played = FilmBuilder().play(moves).film().games[0].plies
    plies = [Ply(uci=ply.uci, san=ply.san, fen=ply.fen, doubt="why" if ply.san in doubted else None) for ply in played]
    return Record(game=1, plies=plies, **fields)


@pytest.mark.parametrize(
    ("records", "exact", "warned", "right", "doubted"),
    [
        ([record("e4 e5 Nf3"), Record(game=2)], True, True, 3, 0),
        ([record("e4 e5 Nf3", ["e5"])], True, True, 3, 1),
        ([record("e4 e5 Nc3")], False, False, 2, 0),
        ([record("e4 e5 Nc3", ["Nc3"])], False, True, 2, 0),
        ([record("e4 e5", status="needs_attention")], False, True, 2, 0),
        ([record("e4 e5", notices=[Notice(ply=0, text="mirrored")])], False, False, 2, 0),
        ([record("e4 e5 Nf3", result="1-0")], False, False, 3, 0),
        ([record("e4 e5 Nf3", ["e4"]), record("d4")], False, False, 3, 1),
        ([], False, False, 0, 0),
    ],
)
def test_a_film_is_scored_by_its_final_records(records, exact, warned, right, doubted):
    score = score_film("film", ["blitz"], TRUTH, records)
    true_moves = [move for move in score.moves if move.is_true]
    assert (score.error is None, score.warned) == (exact, warned)
    assert (len(true_moves), sum(move.doubted for move in true_moves)) == (right, doubted)
    assert ("SILENT" in format_report([score])) is not warned
