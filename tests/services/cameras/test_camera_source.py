"""A live camera as a board's source of moves."""

import asyncio
from contextlib import closing

from boardcast.game.events import fold
from boardcast.models.vision.config import DEFAULT_VISION
from boardcast.services.cameras.camera_source import LiveCameraSource
from boardcast.services.storage.event_store import EventStore
from boardcast.stream.frame import Frame
from boardcast.stream.latest_frame import LiveSource
from boardcast.stream.source import Footage

from tests.support.games import note_takebacks
from tests.support.phones import demo_pictures, write_stills
from tests.support.server import eventually, running_server


class ReplayedCamera(LiveSource):
    """Gives each of its frames in turn, ten to a second of capture time, and then ends."""

    def __init__(self, plies, seconds):
        super().__init__("replay")
        pictures = [demo_pictures()[ply] for ply in plies for _ in range(10 * seconds)]
        self._frames = (Frame(picture, number / 10) for number, picture in enumerate(pictures))

    def frame_after(self, *_):
        return next(self._frames, None)


def follow(tmp_path, camera, *, paused=False):
    """Returns how often the event loop was woken, and the moves."""

    async def run(source):
        updates = []
        await source.start(None)
        while await source.wait():
            updates.append(await source.read())
        return updates

    with (
        closing(EventStore(tmp_path)) as store,
        closing(LiveCameraSource(1, camera, store, None, DEFAULT_VISION)) as source,
    ):
        source.paused = paused
        updates = asyncio.run(run(source))
    games = fold([event for update in updates for event in update.events])
    return len(updates), [ply.san for game in games for ply in game.plies]


def test_most_frames_are_passed_over_without_waking_the_event_loop(tmp_path):
    wakings, moves = follow(tmp_path, ReplayedCamera(range(4), seconds=5))
    assert moves == ["e4", "e5", "Nf3"]
    assert wakings <= 20  # Of 200 frames.


def test_a_paused_board_is_not_looked_at(tmp_path):
    assert follow(tmp_path, ReplayedCamera(range(2), seconds=2), paused=True) == (0, [])


def test_only_a_board_outside_a_round_has_takebacks(tmp_path, monkeypatch):
    monkeypatch.setattr(Footage, "play", lambda footage, start: footage.frames(start))
    with running_server(tmp_path, model="none") as hall:
        hall.round([("Ann", "Bob")])

    takebacks = note_takebacks(monkeypatch)
    cameras = [write_stills(tmp_path / "paired", 0, 1, 2), write_stills(tmp_path / "free", 0, 1)]
    with running_server(tmp_path, cameras, model="none") as hall:
        eventually(lambda: all(hall.board(board)["camera"]["state"] == "ended" for board in (1, 2)))
    assert (takebacks[2], takebacks[1]) == (False, True)
