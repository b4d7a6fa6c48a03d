"""What can be measured of the boards and their viewers."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter
from typing import get_args

from ...broadcast.hub import Hub
from ...broadcast.messages import CameraState
from ...game.record import Status
from .signs import Read, Vitals

CAMERA_STATES = get_args(CameraState.model_fields["state"].annotation)
TRAFFIC = {
    "messages": "Messages sent, counted for each viewer",
    "bytes": "Bytes sent to viewers",
    "snapshots": "Snapshots sent",
    "resyncs": "Viewers who fell behind and were started over",
    "refused": "Viewers for whom there was no room",
}


def measure_boards(vitals: Vitals, hub: Hub) -> None:
    shown = hub.shown
    vitals.gauge("boards", "Boards on the wall", lambda: len(shown))
    vitals.gauge(
        "cameras",
        "Boards, by the state of their feed",
        lambda: _tally(CAMERA_STATES, (board.camera.state for board in shown.values())),
        by="state",
    )
    vitals.gauge(
        "games",
        "The boards' latest games, by status",
        lambda: _tally(get_args(Status), (board.game.record.status for board in shown.values() if board.game)),
        by="status",
    )


def measure_viewers(vitals: Vitals, hubs: Mapping[str, Hub]) -> None:
    """The hubs are given by the name of their audience."""

    def of_each(read: Callable[[Hub], int]) -> Read:
        return lambda: {name: read(hub) for name, hub in hubs.items()}

    vitals.gauge("viewers", "Open websockets", of_each(lambda hub: len(hub.viewers)), by="audience")
    for count, meaning in TRAFFIC.items():
        vitals.total(f"viewer_{count}", meaning, of_each(attrgetter(f"traffic.{count}")), by="audience")


def _tally(kinds: Iterable[str], found: Iterable[str]) -> dict[str, int]:
    """Zeros too: an alert cannot test a series that is absent."""
    counts = Counter(found)
    return {kind: counts[kind] for kind in kinds}
