"""One board's views at its ingest. They are kept until what was seen in them is stored, for whichever worker asks."""

from collections import deque
from collections.abc import Callable

from .letters import Judged, Route, View

MAX_VIEWS = 300
"""About 16 MB. Past this the oldest goes, and a worker that needed it marks a gap."""
WINDOW = 8
"""Views that may be on their way at once, which bounds what Redis holds."""
FIRST_RETRY, LAST_RETRY = 1.0, 4.0
STEP = 1e-5


class Spool:
    """It knows no clock but the one that it is told."""

    def __init__(self, board: int, send: Callable[[str, View], None]) -> None:
        self.route: Route | None = None
        self._board, self._send = board, send
        self._views: deque[tuple[float, bytes]] = deque()
        self._newest = self._lost = self._sent = self._through = 0.0
        self._idle, self._retry = 0.0, FIRST_RETRY

    def __len__(self) -> int:
        return len(self._views)

    @property
    def unread(self) -> int:
        return sum(mark > self._through for mark, _ in self._views)

    def add(self, time: float, shot: bytes) -> None:
        self._newest = max(time, self._newest + STEP)
        self._views.append((self._newest, shot))
        if len(self._views) > MAX_VIEWS:
            self._lost, _ = self._views.popleft()
        self._pump()

    def follow(self, route: Route | None) -> None:
        old, self.route = self.route, route
        if route and not (old and old.epoch == route.epoch):
            self._sent = self._through = route.after
            self._idle, self._retry = 0.0, FIRST_RETRY
            self._pump()

    def acknowledge(self, judged: Judged) -> None:
        if self.route is None or judged.epoch != self.route.epoch:
            return
        if judged.through > self._through:
            self._through, self._sent = judged.through, max(self._sent, judged.through)
            self._idle, self._retry = 0.0, FIRST_RETRY
        while self._views and self._views[0][0] <= judged.spent:
            self._views.popleft()
        self._pump()

    def tick(self, seconds: float) -> None:
        """So much time has passed. Views that stay unanswered are sent again."""
        self._idle = self._idle + seconds if self._sent > self._through else 0.0
        if self._idle >= self._retry:
            self._sent, self._idle, self._retry = self._through, 0.0, min(2 * self._retry, LAST_RETRY)
            self._pump()

    def _pump(self) -> None:
        if not (self.route and self.route.worker):
            return
        previous, room = 0.0, WINDOW
        for mark, shot in self._views:
            if mark > self._through and (room := room - 1) < 0:
                break
            if mark > self._sent:
                place = {"mark": mark, "previous": previous, "lost": self._lost}
                self._send(self.route.worker, View(board=self._board, epoch=self.route.epoch, shot=shot, **place))
                self._sent = mark
            previous = mark
