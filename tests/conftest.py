import gc
import os
from fnmatch import fnmatch
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from xdist.scheduler import LoadFileScheduling

TESTS = Path(__file__).resolve().parent
SHARED_DATA = TESTS.parents[1] / "shared" / "data"
MARKED_FILES = {
    "train": [
        "benchmarks/test_detectors.py",
        "benchmarks/test_main.py",
        "models/networks/*",
        "models/training/*",
        "models/moves/test_mcts.py",
        "models/vision/test_config.py",
        "models/vision/detect/test_dino.py",
        "models/vision/detect/test_ultralytics_models.py",
        "models/vision/photo/test_prior.py",
        "models/vision/reading/test_onnx_reader.py",
        "services/offline/test_club_dataset.py",
    ],
    "browser": [
        "broadcast/web/*",
        "end_to_end/test_serve.py",
        "services/cameras/test_pages.py",
        "services/cameras/test_screen.py",
    ],
    "slow": [
        "benchmarks/*",
        "broadcast/api/*",
        "broadcast/commentary/test_desk.py",
        "broadcast/lichess/*",
        "broadcast/live/test_delay.py",
        "broadcast/live/test_delay_invariants.py",
        "broadcast/live/test_embargo.py",
        "broadcast/live/test_lineup.py",
        "broadcast/live/test_polling.py",
        "broadcast/live/test_running_clock.py",
        "broadcast/queries/test_archive_search.py",
        "broadcast/standings/*",
        "broadcast/tournament/test_assignment.py",
        "broadcast/tournament/test_assignment_machine.py",
        "broadcast/tournament/test_clocks_and_reasons.py",
        "broadcast/tournament/test_game_editor.py",
        "broadcast/tournament/test_identity.py",
        "broadcast/tournament/test_results.py",
        "broadcast/tournament/test_rounds.py",
        "broadcast/tournament/test_system_clock.py",
        "broadcast/tournament/test_tokens.py",
        "deploy/*",
        "end_to_end/*",
        "game/tracking/test_checkpoint.py",
        "game/tracking/test_overrides.py",
        "models/moves/analysis/*",
        "models/moves/human/test_model.py",
        "models/moves/test_diffusion.py",
        "models/synthetic/*",
        "models/vision/finding/*",
        "models/vision/photo/*",
        "packaging/test_install.py",
        "packaging/test_requirements.py",
        "scenarios/*",
        "services/advice/*",
        "services/boards/*",
        "services/cameras/*",
        "services/cluster/*",
        "services/doctor/*",
        "services/host/*",
        "services/mqtt/*",
        "services/pipeline/*",
        "services/relay/*",
        "services/review/*",
        "services/storage/test_backup.py",
        "services/test_*",
        "services/uploads/*",
        "stream/key_frames/*",
        "stream/sources/test_http.py",
        "stream/sources/test_mediamtx.py",
        "stream/sources/test_rtsp.py",
        "stream/sources/test_video_file.py",
        "stream/sources/test_whip_senders.py",
        "stream/test_reconnect.py",
    ],
}
"""Markers for whole files. They stand here so that `--quick` need not import a file to leave it out."""
FIRST = ("tests/packaging/", "tests/deploy/", "tests/end_to_end/", "tests/services/")
"""Long files, which mostly wait."""
LAST = "tests/scenarios/test_scenarios.py"
"""Many short tests that share no fixture: dealt out one by one, they keep every core busy to the end."""

# The same examples on every run, and no clock: a busy machine must not fail a property.
settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")

os.environ.pop("DBUS_SESSION_BUS_ADDRESS", None)  # Servers under test must not ask the desktop to stay awake.

# At its usual pace, the garbage collector spends a sixth of the time going over what torch and FastAPI import.
gc.set_threshold(50_000)


class Scheduling(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return nodeid if nodeid.startswith(LAST) else super()._split_scope(nodeid)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return Scheduling(config, log) if config.getoption("dist") == "loadfile" else None


def markers_of(path):
    name = path.relative_to(TESTS).as_posix()
    return [marker for marker, patterns in MARKED_FILES.items() if any(fnmatch(name, each) for each in patterns)]


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests marked slow, browser or train")


def pytest_ignore_collect(collection_path, config):
    if not config.getoption("quick") or not collection_path.is_relative_to(TESTS):
        return None
    # A pattern such as `deploy/*` matches no folder, so a folder is judged by a file in it.
    path = collection_path / "conftest.py" if collection_path.is_dir() else collection_path
    return True if markers_of(path) else None


def pytest_itemcollected(item):
    for marker in markers_of(item.path):
        item.add_marker(marker)
    if "browser" in item.fixturenames:
        item.add_marker("browser")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        items[:] = [item for item in items if not any(map(item.get_closest_marker, MARKED_FILES))]
    items.sort(key=lambda item: item.nodeid.startswith(LAST) - item.nodeid.startswith(FIRST))
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    """Other people's footage, photos and games, which are kept beside the checkout and never in it."""
    if not SHARED_DATA.is_dir():
        give_up = pytest.fail if os.getenv("CI") == "true" else pytest.skip
        give_up("needs the data in ../shared/data, which is absent")
    return SHARED_DATA
