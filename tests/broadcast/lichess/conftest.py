import pytest

from tests.support.lichess import lichess


@pytest.fixture
def site():
    with lichess() as server:
        yield server
