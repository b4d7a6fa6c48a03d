import chess
import pytest
from boardcast.game.editing.apply import count_doubts
from boardcast.game.editing.commands import FillGap, FillOpening
from boardcast.game.editing.fill import fill_gap, fill_opening
from boardcast.game.errors import BoardcastError
from boardcast.game.record import Ply, Record

from tests.support.games import plies_of

MISSED = "Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5 Bb3 d6"


@pytest.fixture
def interrupted(table):
    tracked = table().play("e4 e5").unseen(MISSED)
    tracked.time = 600
    return tracked.look(4).play("c3 O-O")


@pytest.mark.parametrize(
    "typed",
    [
        MISSED,
        "2. Nf3 Nc6 3.Bb5 a6\r\n4. Ba4 Nf6 5. 0-0 Be7 6. Re1 b5!? 7. Bb3 7... d6 {from the sheet} *",
        "nf3, nc6, Bb5, A6, ba4, nf6, o-o, be7, re1, b5, bb3, d6",
    ],
)
def test_a_gap_is_filled_from_a_scoresheet_and_tracking_goes_on(interrupted, typed):
    assert interrupted.moves == "e4 e5 gap c3 O-O"
    tracked = interrupted.command(FillGap(index=2, moves=typed)).look().play("h3")
    assert tracked.moves == f"e4 e5 {MISSED} c3 O-O h3"
    assert (tracked.record.fen, len(tracked.record.segments())) == (tracked.board.fen(), 1)
    assert tracked.records == [tracked.record]


@pytest.mark.parametrize(
    ("index", "typed", "cause"),
    [
        (1, MISSED, "no gap"),
        (99, MISSED, "no gap"),
        (2, "", "do not lead"),
        (2, "Nf3 Nc6", "do not lead"),
        (2, MISSED.replace("Bb3", "b3"), "do not lead.*a4, b2"),
        (2, "Nf3 Qd4", "'Qd4' is not one legal move for black at move 2"),
        (2, "Nf3 --", "'--' is not"),
        (2, f"{MISSED} Kh1 Nb8 Kg1 Nc6 Kh1 Rg8 Kg1 Rh8", "O-O could not have been played"),
    ],
)
def test_moves_that_do_not_fit_are_refused_and_change_nothing(interrupted, index, typed, cause):
    before = interrupted.record
    with pytest.raises(BoardcastError, match=cause):
        interrupted.command(FillGap(index=index, moves=typed))
    assert interrupted.record == before


OPENING = "e4 e5 Ke2 Nc6 Ke1 Nf6 Nf3 d6 Bc4 Be6 d3 Qd7"
"""White's king and rook stand at home, but have lost their right to castle."""


def position_after(moves):
    return plies_of(moves)[-1].fen


def as_read(moves, number=1):
    """The position after some moves, with the castling rights and the move number that a picture suggests."""
    return " ".join([*position_after(moves).split()[:2], "KQkq - 0", str(number)])


@pytest.mark.parametrize("typed", [OPENING, f"{OPENING} Nc3", f"{OPENING} Nc3 O-O-O"])
def test_the_opening_of_a_game_that_was_joined_late_is_entered_and_undone(table, typed):
    tracked = table(position_after(OPENING), fen_known=False, looks=5).play("Nc3 O-O-O")
    before = tracked.record
    assert (before.label(0), count_doubts(before)) == ("1. Nc3", 1)

    after = tracked.command(FillOpening(moves=typed)).record
    tracked.look().play("h3")
    assert (tracked.moves, tracked.record.fen) == (f"{OPENING} Nc3 O-O-O h3", tracked.board.fen())
    assert (count_doubts(tracked.record), tracked.records) == (0, [tracked.record])

    tracked.undo(before, after).look().play("h6")
    assert (tracked.moves, tracked.record.notices) == ("Nc3 O-O-O h3 h6", before.notices)


def test_move_numbers_and_castling_rights_are_put_right_beyond_a_later_gap():
    start = as_read(OPENING)
    resumed = as_read(f"{OPENING} Nc3 h6 a3 a6", number=2)
    plies = (*plies_of("Nc3 h6", start), Ply(kind="gap", fen=resumed), *plies_of("h3", resumed))
    record = fill_opening(Record(game=1, start_fen=start, plies=plies), OPENING)
    assert (record.label(15), record.fen.split()[2]) == ("8. h3", "kq")
    assert fill_gap(record, 14, "a3 a6").fen == position_after(f"{OPENING} Nc3 h6 a3 a6 h3")


@pytest.mark.parametrize(
    ("start", "typed", "cause"),
    [
        (chess.STARTING_FEN, "Nf3 Nf6 Ng1 Ng8", "recorded from its start"),
        (as_read(OPENING), "e4 e5", "do not lead to the first position seen"),
        (as_read(OPENING), f"{OPENING} h3", "do not lead.*h2, h3"),
    ],
)
def test_an_opening_that_does_not_fit_is_refused(start, typed, cause):
    with pytest.raises(BoardcastError, match=cause):
        fill_opening(Record(game=1, start_fen=start, plies=plies_of("Nc3", start)), typed)
