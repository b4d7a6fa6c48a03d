"""What travels on the bus: worker -> OBSERVED -> keeper -> STORED -> audiences."""

from dataclasses import dataclass

from ..broadcast.archive import Logged
from ..broadcast.messages import StorageMessage
from ..game.events import Update
from .bus import Topic
from .store import Bookmark


@dataclass(frozen=True)
class Observed:
    board: int
    first: int
    """The sequence number of the update's first event."""
    update: Update
    bookmark: Bookmark | None = None


OBSERVED: Topic[Observed] = Topic("observed", limit=4096)
"""Long enough for several games to wait out a full disk."""
STORED: Topic[Logged] = Topic("stored", limit=256)
NEWS: Topic[StorageMessage] = Topic("news", limit=256)
"""What viewers are told but the log does not keep."""
