"""What a hub tells those who pass its audience's view on: all that its viewers are shown, and nothing sooner."""

from dataclasses import dataclass

from ..game.events import Event
from .archive import DatedRecord


@dataclass(frozen=True)
class EventShown:
    board: int
    seq: int
    shown: tuple[Event, DatedRecord] | None
    """The event and its game afterwards. None if it is withheld."""


@dataclass(frozen=True)
class AdviceShown:
    """The board's advice is new, and this audience may have it."""

    board: int


@dataclass(frozen=True)
class CameraShown:
    """The camera's state, as this audience sees it, is new."""

    board: int


@dataclass(frozen=True)
class StorageShown:
    storing: bool


@dataclass(frozen=True)
class Refreshed:
    """Names, settings, rounds or the list of boards have changed: look at everything again."""


Happening = EventShown | AdviceShown | CameraShown | StorageShown | Refreshed
