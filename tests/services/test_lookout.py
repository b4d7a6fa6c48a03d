"""The half that holds the pixels, apart from the half that reads them."""

import cv2
import numpy as np
import pytest
from boardcast.game.tracker import Tracker
from boardcast.models.vision.judge import judge
from boardcast.models.vision.layout import Layout
from boardcast.models.vision.reader import Reader
from boardcast.services.lookout import Lookout
from boardcast.stream.frame import Frame
from split import readings_apart

from tests.support.phones import SIZE, demo_pictures


def shifted(ply, right=0, down=0):
    matrix = np.float32([[1, 0, right], [0, 1, down]])
    return cv2.warpAffine(demo_pictures()[ply], matrix, SIZE, borderMode=cv2.BORDER_REPLICATE)


def filmed(*pictures, seconds=1.5):
    shown = [picture for picture in pictures for _ in range(round(seconds * 10))]
    return [Frame(picture, number / 10) for number, picture in enumerate(shown)]


@pytest.mark.parametrize(("right", "down"), [(5, 0), (11, 0), (60, -25)], ids=["nudged", "pushed", "knocked"])
def test_no_move_is_missed_when_the_board_moves_and_verdicts_are_late(right, down):
    tracker, moved = Tracker(), [shifted(ply, right, down) for ply in (2, 3)]
    for reading in readings_apart(filmed(shifted(0), shifted(1), *moved), late=0.6):
        tracker.see(reading)
    assert [(ply.san, ply.inferred) for ply in tracker.record.plies] == [("e4", False), ("e5", False), ("Nf3", False)]


def test_a_board_that_stays_put_needs_no_network_and_no_verdict(monkeypatch):
    lookout, (first, *rest) = Lookout(), filmed(*map(shifted, range(3)))
    assert lookout.aim(first).checked
    monkeypatch.setattr(Reader, "read", None)
    monkeypatch.setattr(Layout, "find", None)
    times = [shot.time for frame in rest if lookout.wants(frame) and (shot := lookout.aim(frame))]
    assert {1.6, 3.1} <= set(times) or {1.7, 3.2} <= set(times)
    assert len(times) <= 6


def test_a_shadow_over_half_the_board_sets_off_no_search(monkeypatch):
    light = np.clip(np.linspace(-1, 2, SIZE[0]), 0.15, 1)[:, None]
    lookout, shaded = Lookout(), (shifted(0) * light).astype(np.uint8)
    assert lookout.look(Frame(shifted(0), 0.0))
    monkeypatch.setattr(Layout, "find", None)
    assert lookout.aim(Frame(shaded, 1.0)).checked


def test_a_board_in_doubt_is_looked_for_only_once_nothing_moves(monkeypatch):
    watcher, still, searches = Lookout().watcher, np.zeros(64, bool), []
    assert watcher.aim(shifted(0), 0.0, still)
    monkeypatch.setattr(Layout, "find", lambda _, __, ___, time: searches.append(time))
    monkeypatch.setattr(type(watcher), "_is_plainly_ours", lambda *_: False)
    dimmed = (shifted(0) * np.clip(np.linspace(-1, 2, SIZE[0]), 0.15, 1)[:, None]).astype(np.uint8)
    assert watcher.aim(dimmed, 1.0, ~still) is None
    assert watcher.aim(dimmed, 1.5, still)
    assert searches == [1.5]


def test_a_verdict_on_a_grid_since_replaced_changes_nothing():
    lookout, reader = Lookout(), Reader()
    lookout.look(Frame(shifted(0), 0.0))
    shot = lookout.aim(Frame(shifted(0), 1.0))
    _, lost = judge(reader, shot, reader.read(np.roll(shot.view, 14, axis=1)))
    assert lost.lost
    for time, checked in ((1.1, True), (2.0, False)):
        lookout.steer(lost)
        assert lookout.aim(Frame(shifted(0), time)).checked == checked
