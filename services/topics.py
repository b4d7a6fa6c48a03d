"""What travels on the bus: worker -> OBSERVED -> keeper -> STORED -> advisor and viewers."""

from dataclasses import dataclass

from ..broadcast.archive import DatedRecord
from ..broadcast.messages import CameraMessage, StorageMessage, SuggestionsMessage
from ..game.events import Event, Update
from .bus import Topic
from .store import Bookmark


@dataclass(frozen=True)
class Observed:
    board: int
    first: int
    """The sequence number of the update's first event."""
    update: Update
    bookmark: Bookmark | None = None


@dataclass(frozen=True)
class Stored:
    board: int
    seq: int
    event: Event
    game: DatedRecord
    """After the event."""


@dataclass(frozen=True)
class Glimpse:
    board: int
    jpeg: bytes


News = SuggestionsMessage | CameraMessage | StorageMessage | Glimpse

OBSERVED: Topic[Observed] = Topic("observed", limit=4096)
"""Long enough for several games to wait out a full disk."""
STORED: Topic[Stored] = Topic("stored", limit=256)
NEWS: Topic[News] = Topic("news", limit=256)
"""What viewers are told but the log does not keep."""
