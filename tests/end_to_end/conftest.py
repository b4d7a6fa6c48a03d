import pytest

from benchmarks.rig import mediamtx
from tests.support.games import cut
from tests.support.live import require


@pytest.fixture(scope="session")
def scholars(shared_data):
    """Real footage of a short game, 17 seconds long."""
    return shared_data / "games" / "fahl_scholars" / "video.avi"


@pytest.fixture
def truncated(scholars, tmp_path):
    """The same, cut off between the fourth ply and the fifth."""
    return cut(scholars, 0.41, to=tmp_path / "cut.avi")


@pytest.fixture
def address():
    require("mediamtx")
    with mediamtx() as address:
        yield address
