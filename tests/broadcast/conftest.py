import time

import pytest
from boardcast.services.docket import Docket

from tests.support.hall import hall


@pytest.fixture
def unadvised(monkeypatch):
    """Live boards get no advice, which would cost more than all else that a test does."""
    monkeypatch.setattr(Docket, "_look_at", lambda *_: None)


@pytest.fixture
def venue(tmp_path, unadvised):
    with hall(tmp_path) as running:
        yield running


@pytest.fixture
def later(monkeypatch):
    """Moves the wall clock on by so many minutes."""

    def move_on(minutes):
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + minutes * 60)

    return move_on
