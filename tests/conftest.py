from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# The same examples on every run, and no clock: a busy machine must not fail a property.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Other people's footage, photos and games, which are kept beside the checkout and never in it."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the data in ../shared/data, which is absent")
    return SHARED_DATA
