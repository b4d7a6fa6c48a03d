"""Where one game ends and the next begins, and what an arbiter can say about it."""

import chess
import pytest
from boardcast.game.editing.commands import Resume, SetResult
from boardcast.game.errors import BoardcastError
from boardcast.game.events import GameStarted
from boardcast.game.tracking.tracker import Tracker

OPENING = "e4 e5 Nf3 Nc6 Bb5 a6"
EMPTY_BOARD = "8/8/8/8/8/8/8/8 w - - 0 1"
KINGS_NEAR = "8/p4pp1/3k4/8/8/4K3/P4PP1/8 w - - 0 40"


def notices(record, doubt):
    return [notice.text for notice in record.notices if notice.doubt == doubt]


ITALIAN = "Bc4 Bc5 c3 Nf6 d3 d6 O-O O-O h3 h6 Re1 a6 Bb3 Ba7 Nbd2 Re8 Nf1 Be6 Ng3 Qd7"


def other_lines(record):
    return [(notice.ply, " ".join(notice.moves), notice.doubt) for notice in record.notices]


def test_a_takeback_is_doubted_and_offers_the_line_that_it_undid(table):
    tracked = table().play(OPENING).look(10).take_back(2).play(ITALIAN).finish()
    assert tracked.moves == f"e4 e5 Nf3 Nc6 {ITALIAN}"
    assert notices(tracked.record, True) == ["taken back: 3. Bb5 3... a6"]
    assert other_lines(tracked.record) == [(4, "f1b5 a7a6", True)]


def test_a_few_other_moves_after_the_last_ones_are_analysis_and_stay_on_offer(table):
    tracked = table().play(OPENING).look(10).take_back(2).play("Bc4 Bc5 c3")
    assert tracked.moves == "e4 e5 Nf3 Nc6 Bc4 Bc5 c3"
    assert (tracked.finish().moves, tracked.record.status) == (OPENING, "result_needed")
    assert other_lines(tracked.record) == [(4, "f1c4 f8c5 c2c3", True)]


def test_in_a_round_the_players_take_nothing_back(table):
    tracked = table()
    tracked.tracker.takebacks = False
    tracked.play(OPENING).look(10).take_back(2).play(ITALIAN)
    assert (tracked.moves, tracked.record.status) == (OPENING, "result_needed")
    assert tracked.command(Resume()).moves == f"e4 e5 Nf3 Nc6 {ITALIAN}"


def test_in_a_round_a_piece_may_still_be_put_down_and_moved_on(table):
    tracked = table()
    tracked.tracker.takebacks = False
    tracked.play("e4 e5 Nf3 Nc6 Bc4").board.pop()
    assert (tracked.play("Bb5 a6").moves, tracked.record.notices) == (OPENING, ())


def test_a_deep_rewind_freezes_the_game_and_loses_nothing_played_afterwards(table):
    tracked = table().play(OPENING).look(10).take_back(4).play("f4 exf4").finish()
    assert (tracked.moves, tracked.record.status) == (OPENING, "result_needed")
    assert notices(tracked.record, False) == ["seen afterwards and taken for analysis: 2. f4 2... exf4"]


def test_the_arbiter_can_say_that_a_deep_rewind_was_a_takeback(table):
    tracked = table().play(OPENING).look(10).take_back(4).play("f4").command(Resume()).play("exf4").finish()
    assert (tracked.moves, tracked.record.status) == ("e4 e5 f4 exf4", "playing")
    assert notices(tracked.record, False) == ["taken back: 2. Nf3 2... Nc6 3. Bb5 3... a6"]


def test_shallow_analysis_is_undone_when_the_board_is_then_cleared(table):
    tracked = table().play(OPENING).look(10).take_back(2).play("Bc4 Bc5").show(EMPTY_BOARD)
    assert (tracked.moves, tracked.record.status) == (OPENING, "result_needed")
    assert notices(tracked.record, True) == ["taken for analysis, but it may have been play: 3. Bc4 3... Bc5"]


def test_plies_taken_back_as_the_footage_ends_stay_in_the_game(table):
    tracked = table().play(OPENING).look(10).take_back(2).finish()
    assert (tracked.moves, tracked.record.status) == (OPENING, "result_needed")


def test_a_piece_led_home_while_tidying_is_no_move(table):
    tracked = table().play(OPENING).look(20).play("Ng1").show(chess.STARTING_FEN)
    assert (tracked.moves, tracked.record.status) == (OPENING, "result_needed")


def test_a_tidied_board_is_no_game_until_a_move_is_made(table):
    tracked = table().play(OPENING).look(10).show(chess.STARTING_FEN).look(10)
    assert len(tracked.records) == 1
    assert [len(record.plies) for record in tracked.play("d4").records] == [6, 1]


def test_a_new_game_is_found_though_its_start_was_never_seen(table):
    tracked = table().play(f"{OPENING} Bxc6 dxc6 O-O f6").look(10)
    tracked.board = chess.Board()
    tracked.unseen("d4 d5").look(3).play("c4 e6").finish()
    assert [(len(record.plies), record.status) for record in tracked.records] == [(10, "result_needed"), (4, "playing")]


def test_a_game_goes_on_when_a_spilled_board_is_set_up_as_it_was(table):
    tracked = table().play(OPENING).look(10)
    position = tracked.board.fen()
    assert tracked.show(EMPTY_BOARD).record.status == "result_needed"
    tracked.show(position).play("Ba4 Nf6")
    assert (tracked.moves, tracked.record.status) == (f"{OPENING} Ba4 Nf6", "playing")


def test_a_result_given_by_the_arbiter_closes_the_game(table):
    tracked = table().play(OPENING).command(SetResult(result="1-0")).play("Ba4 Nf6").finish()
    assert (tracked.moves, tracked.record.status, tracked.record.result, tracked.record.settled) == (
        OPENING,
        "finished",
        "1-0",
        6,
    )


def test_a_command_needs_a_game():
    with pytest.raises(BoardcastError, match="no game"):
        Tracker().reopen()


def test_a_king_that_stood_long_in_the_centre_before_the_signal_stays_and_is_doubted(table):
    tracked = table(KINGS_NEAR).play("g3 g6 Ke4").look(60).shift("d6d5").finish()
    assert (tracked.moves, tracked.record.result) == ("g3 g6 Ke4", "1-0")
    assert [bool(ply.doubt) for ply in tracked.record.plies] == [False, False, True]


def test_a_stored_game_goes_on_after_a_restart_with_its_plies_untouched(table):
    before = table().play(OPENING).finish().record
    tracked = table(before.fen, fen_known=False, orientation=2, resume=before).play("Ba4 Nf6")
    assert tracked.record.plies[:6] == before.plies
    assert tracked.moves == f"{OPENING} Ba4 Nf6"
    assert not any(isinstance(event, GameStarted) for event in tracked.events)


def test_moves_made_while_the_tracker_was_down_are_caught_up(table):
    stopped = table().play(OPENING).finish()
    tracked = table(stopped.unseen("Ba4 Nf6").board.fen(), fen_known=False, resume=stopped.record).look().play("O-O")
    assert tracked.moves == f"{OPENING} Ba4 Nf6 O-O"


@pytest.mark.parametrize("result", [None, "0-1"])
def test_a_restart_at_a_fresh_board_begins_the_next_game(table, result):
    stopped = table().play(OPENING)
    stored = (stopped.command(SetResult(result=result)) if result else stopped).record
    tracked = table(resume=stored).look().play("d4 d5")
    stopped.events += tracked.events
    first, second = stopped.records
    assert (first.plies, first.status) == (stored.plies, "finished" if result else "result_needed")
    assert (second.game, tracked.moves) == (2, "d4 d5")


def test_castling_with_a_long_pause_is_no_takeback(table):
    tracked = table().play("e4 e5 Nf3 Nc6 Bc4 Bc5 Rf1").look(10)
    tracked.board.pop()
    tracked.play("O-O d6").look(10).show(EMPTY_BOARD)
    assert (tracked.moves, tracked.record.notices) == ("e4 e5 Nf3 Nc6 Bc4 Bc5 O-O d6", ())


def test_a_king_that_stood_in_the_centre_already_may_be_the_second_to_move(table):
    tracked = table("8/p4pp1/8/4k3/8/8/P3KPP1/8 w - - 0 40").play("g3 g6").look(30).shift("e2e4")
    assert tracked.look(2).record.result == "1/2-1/2"
    tracked.shift("e5d5").look(2)
    assert (tracked.moves, tracked.record.result) == ("g3 g6", "1-0")
    assert notices(tracked.record, True) == ["the kings showed 1/2-1/2, and then 1-0"]


def test_a_settled_king_move_is_not_taken_for_the_signal_without_a_doubt(table):
    tracked = table(KINGS_NEAR).play("g3 g6 Ke4").look(4).shift("d6d5").finish()
    assert (tracked.moves, len(notices(tracked.record, True))) == ("g3 g6", 1)


def test_a_rewind_that_was_first_misread_as_a_move_ends_the_game_where_it_began(table):
    tracked = table().play(OPENING).look(10).take_back(1)
    tracked.play("a6 Ba4", times=1).take_back(6)
    assert (tracked.moves, tracked.record.status) == (OPENING, "result_needed")
    assert notices(tracked.record, True)[0].endswith("4. Ba4")


def test_a_long_run_of_moves_after_the_game_froze_is_a_doubt(table):
    tracked = table().play(OPENING).look(10).take_back(4).play("f4 exf4 Nf3 g5 h4 g4 Ne5 Nf6 d4 d6 Nd3").finish()
    assert notices(tracked.record, True)[0].startswith("taken for analysis, but it may have been play")


def test_a_game_is_found_again_after_a_spell_of_nonsense(table):
    tracked = table().play("e4 e5").look(10, misread={"a4": "N", "h5": "n", "a5": "B"})
    assert tracked.record.status == "needs_attention"
    assert (tracked.unseen("Nf3 Nc6").look().moves, tracked.record.status) == ("e4 e5 Nf3 Nc6", "playing")
