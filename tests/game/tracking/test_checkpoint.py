"""A tracker that takes a board over, from the stored record and the previous tracker's checkpoint."""

import random
from dataclasses import replace

import chess
import pytest
from boardcast.game.editing.commands import SetResult
from boardcast.game.events import Update, fold
from boardcast.game.tracking.checkpoint import TrackerCheckpoint
from boardcast.game.tracking.tracker import Tracker

KINGS_NEAR = "8/p4pp1/3k4/8/8/4K3/P4PP1/8 w - - 0 40"
CASTLING = "r3k2r/pppp1ppp/8/8/8/8/PPPP1PPP/R3K2R w KQkq - 0 15"
SCRIPTS = {
    "a rewind": (None, lambda tracked: tracked.play("e4 e5 Nf3 Nc6 Bb5").take_back(4).play("c5 c3")),
    "a takeback": (None, lambda tracked: tracked.play("e4 d5 exd5").take_back(2).play("e6 d4")),
    "a reset": (None, lambda tracked: tracked.play("e4 e5 Nf3 Nc6 Bb5").show(chess.STARTING_FEN).play("d4 d5")),
    "mate and a new game": (
        None,
        lambda tracked: tracked.play("f3 e5 g4 Qh4#").look(5).show(chess.STARTING_FEN).play("c4"),
    ),
    "an illegal move": (None, lambda tracked: tracked.play("e4 e5").shift("g1g3").look(3).play("Nc6 Bc4 d6")),
    "a move under a hand": (None, lambda tracked: tracked.play("e4").play("e5", hidden="e5 e6").play("Nf3 Nc6")),
    "castling with a pause": (CASTLING, lambda tracked: tracked.look(3, misread={"e1": ".", "g1": "K"}).play("O-O a6")),
    "the kings": (KINGS_NEAR, lambda tracked: tracked.play("g3 g6 Ke4").shift("d6d5").look(2)),
    "a cleared board": (
        KINGS_NEAR,
        lambda tracked: tracked.play("g3 g6").look(9).show("8/8/8/8/8/8/8/8 w - - 0 1").look(3),
    ),
}


class ReadingRecorder(list):
    """Stands in for a tracker, and keeps the readings."""

    def see(self, reading):
        self.append(reading)
        return Update()


def record_readings(table, name, rng):
    fen, script = SCRIPTS[name]
    tracked = table(fen, looks=0, orientation=rng.randrange(4))
    tracked.tracker = ReadingRecorder()
    start = None if fen is None else chess.Board(fen)
    return start, script(tracked.look()).tracker


def checkpoints(start, readings):
    """After each reading that brought events: its number, the events so far, and the checkpoint, through JSON."""
    tracker = Tracker(start)
    events = []
    for number, reading in enumerate(readings):
        new_events = tracker.see(reading).events
        if new_events:
            events = events + new_events
            yield number, events, TrackerCheckpoint.model_validate_json(tracker.checkpoint.model_dump_json())


def final_games(tracker, events, readings):
    events = events + [event for reading in readings for event in tracker.see(reading).events]
    return [
        ([(ply.uci, ply.time, ply.elapsed, ply.doubt) for ply in game.plies], game.status, game.result, game.notices)
        for game in fold(events + tracker.finish().events)
    ]


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_hand_over_at_any_reading_gives_the_same_games(table, name):
    rng = random.Random(name)
    start, readings = record_readings(table, name, rng)
    expected = final_games(Tracker(start), [], readings)
    assert expected[0][0]
    for number, events, checkpoint in checkpoints(start, readings):
        successor = Tracker(start, resume=fold(events)[-1], checkpoint=checkpoint)
        assert final_games(successor, events, readings[max(0, number - rng.choice([0, 0, 3])) :]) == expected, number


@pytest.mark.parametrize("name", ["a rewind", "a takeback", "mate and a new game"])
def test_a_restart_with_the_board_found_anew_gives_the_same_moves(table, name):
    rng = random.Random(name)
    start, readings = record_readings(table, name, rng)
    expected = [([ply[0] for ply in game[0]], *game[1:3]) for game in final_games(Tracker(start), [], readings)]
    for number, events, checkpoint in rng.sample(list(checkpoints(start, readings)), 4):
        pause = rng.uniform(5, 60)
        successor = Tracker(start, resume=fold(events)[-1], checkpoint=checkpoint)
        later = [replace(reading, time=reading.time + pause, viewpoint=1) for reading in readings[number:]]
        assert [
            ([ply[0] for ply in game[0]], *game[1:3]) for game in final_games(successor, events, later)
        ] == expected, number


def test_a_checkpoint_is_ignored_once_a_person_has_changed_the_record(table):
    tracked = table().play("e4 e5 Nf3 Nc6 Bb5").take_back(2)
    checkpoint = tracked.tracker.checkpoint
    tracked.tracker = Tracker(resume=tracked.command(SetResult(result="1-0")).record, checkpoint=checkpoint)
    assert tracked.tracker.checkpoint is None
    assert (tracked.look().take_back(2).finish().moves, tracked.record.result) == ("e4 e5 Nf3", "1-0")


def test_a_checkpoint_does_not_grow_with_the_game(table):
    tracked = table()
    rng = random.Random(1)
    sizes = []
    for _ in range(60):
        tracked.play(tracked.board.san(rng.choice(list(tracked.board.legal_moves))), times=1)
        sizes.append(len(tracked.tracker.checkpoint.search.nodes))
    assert max(sizes[40:]) <= 25
