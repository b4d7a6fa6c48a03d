from contextlib import closing

import pytest
from boardcast.game.events import Update, fold
from boardcast.services.follower import Follower
from boardcast.services.resuming import stored_notes
from boardcast.services.store import Bookmark, Store
from boardcast.stream.frame import Frame

from tests.support.phones import demo_pictures


@pytest.fixture(scope="module")
def followed():
    follower = Follower()
    frames = (Frame(demo_pictures()[ply], 2.0 * count, still=True) for count, ply in enumerate((0, 0, 1, 1)))
    return [event for frame in frames for event in follower.see(frame).events], follower.notes


@pytest.mark.parametrize(
    ("taken_on", "asked_for", "kept"),
    [("camera 1a", "camera 2b", True), ("file", "file", True), ("file", "camera", False), ("file", "other", False)],
)
def test_notes_outlive_a_restart_if_their_times_are_on_the_same_clock(tmp_path, followed, taken_on, asked_for, kept):
    events, notes = followed
    with closing(Store(tmp_path)) as store:
        store.append(1, 1, Update(events), Bookmark(taken_on, notes=notes.model_dump_json()))
    with closing(Store(tmp_path)) as store:
        found = stored_notes(store, 1, asked_for, fold(events)[-1].model_copy(update={"game": 7}))
    assert found == (notes.model_copy(update={"about": (7, *notes.about[1:])}) if kept else None)


def test_notes_of_another_release_are_passed_over(tmp_path, followed):
    events, _ = followed
    with closing(Store(tmp_path)) as store:
        store.append(1, 1, Update(events), Bookmark("camera", notes='{"layout": 2}'))
        assert stored_notes(store, 1, "camera", fold(events)[-1]) is None
