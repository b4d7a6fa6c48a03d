from functools import reduce

import pytest
from boardcast.game.editing.apply import amend, count_doubts, describe_command
from boardcast.game.editing.commands import CorrectMove, Resume, UseOtherLine
from boardcast.game.editing.undo import undo_events
from boardcast.game.errors import BoardcastError
from boardcast.game.events import apply
from boardcast.game.record import Notice, Record

from tests.support.games import plies_of


def doubted(moves, ply, other):
    plies = tuple(each.model_copy(update={"time": 9.0, "picture": each.uci}) for each in plies_of(moves))
    notice = Notice(ply=ply, text="taken back", doubt=True, moves=tuple(other.split()))
    return Record(game=1, plies=plies, notices=(notice,)).with_all_settled()


def run(record, command):
    return reduce(apply, amend(record, command), record)


def swap(record):
    return run(record, UseOtherLine(notice=record.notices[0].text))


def seen(record):
    return [(ply.san, ply.fen, ply.time, ply.picture) for ply in record.plies]


@pytest.mark.parametrize(
    ("moves", "journal"),
    [
        ("f3 e5 e4 Nc6", "Chose 2. g4 2... Qh4# instead of 2. e4 2... Nc6"),
        ("f3 e5", "Chose 2. g4 2... Qh4# instead of no move"),
    ],
)
def test_the_lines_are_swapped_there_and_back_with_their_times_and_pictures(moves, journal):
    record = doubted(moves, 2, "g2g4 d8h4")
    assert describe_command(record, UseOtherLine(notice="taken back")) == journal
    mated = swap(record)
    assert (mated.plies[-1].san, mated.result, count_doubts(mated), len(mated.notices)) == ("Qh4#", "0-1", 0, 1)

    back = swap(mated)
    assert (seen(back), back.status, back.result) == (seen(record), "result_needed", "*")
    assert seen(swap(back)) == seen(mated)
    assert reduce(apply, undo_events(record, mated, mated), mated).model_dump() == record.model_dump()


def test_a_line_is_not_offered_twice_or_from_another_position():
    record = doubted("f3 e5 e4", 2, "g2g4")
    for changed in (swap(record), run(record, CorrectMove(index=1, move="e6"))):
        with pytest.raises(BoardcastError, match="no longer has that other line"):
            amend(changed, UseOtherLine(notice="taken back"))


def test_the_tracker_keeps_the_chosen_line_and_goes_on_after_swapping_back(table):
    tracked = table().play("e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6").look(8).take_back(2).play("Bxc6 dxc6 O-O").look(8)
    for ending in ("Ba4 Nf6", "Bxc6 dxc6 O-O"):
        (notice,) = tracked.record.notices
        tracked.command(UseOtherLine(notice=notice.text)).look(12)
        assert tracked.moves == f"e4 e5 Nf3 Nc6 Bb5 a6 {ending}"
    assert tracked.command(Resume()).look(4).play("f6").moves.endswith("dxc6 O-O f6")
