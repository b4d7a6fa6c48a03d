"""Keeps a connection to a network or USB camera up, by reconnecting whenever it fails."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing

from ..game.errors import BoardcastError
from .connection import LOGIN_REFUSED, PICTURE_TIMEOUT, STREAM_ENDED, CameraConnection
from .frame import Frame
from .latest_frame import POLL_INTERVAL, LiveSource
from .watchers import Watchers

RETRY_DELAYS = (0.5, 1.0, 2.0)
"""Seconds before each new attempt. The last delay is repeated for ever."""
LOGIN_RETRY_DELAYS = (120.0, 900.0, 1800.0)
"""The delays after a refused login. Five wrong passwords in half an hour can lock a camera."""
HANG_TIMEOUT = PICTURE_TIMEOUT + 10
"""Seconds without a picture after which an attempt is abandoned, because its driver has ignored every timeout."""
MAX_HUNG_ATTEMPTS = 8
"""Threads cannot be killed, so with this many abandoned attempts, the next one waits for one of them to end."""

log = logging.getLogger(__name__)


class ReconnectingSource(LiveSource):
    """A live camera that Boardcast connects to.

    A supervisor thread runs one connection attempt at a time, each in a thread of its own.
    """

    def __init__(self, name: str, open_connection: Callable[[Watchers], CameraConnection]) -> None:
        super().__init__(name)
        self._open_connection = open_connection
        self._retries_first_attempt = False
        self._attempts: list[threading.Thread] = []
        self._current_attempt: threading.Thread | None = None
        self._last_failure = ""
        self._supervisor = threading.Thread(target=self._supervise, name=f"camera {name}", daemon=True)

    def connect(self, *, keep_trying: bool = False) -> None:
        """Start connecting, and return at once, so that several cameras can connect in parallel.

        A camera that has never sent a picture is tried only once, unless `keep_trying` is set.
        """
        if self._supervisor.ident is None:
            self._retries_first_attempt = keep_trying
            self._supervisor.start()

    def connect_and_wait(self) -> None:
        """Connect, and wait for the first picture. Raises BoardcastError if none comes."""
        self.connect()
        deadline = time.monotonic() + PICTURE_TIMEOUT
        first_frame = self.frame_after(None, lambda: self._is_unreachable(deadline))
        if first_frame is None and not self.stopped:
            self.stop()
            cause = self.outage or "it sends no pictures"
            raise BoardcastError(f"cannot reach camera {self.name}: {cause}")

    def __iter__(self) -> Iterator[Frame]:
        self.connect_and_wait()
        yield from super().__iter__()
        self.wait_closed()

    def wait_closed(self) -> None:
        """After `stop`, wait briefly for the connection to close. Some cameras serve only one client at a time."""
        for attempt in self._attempts[-1:]:
            attempt.join(5 * POLL_INTERVAL)

    def _on_recovery(self) -> None:
        log.warning("camera %s is back", self.name)

    def _is_unreachable(self, deadline: float) -> bool:
        if self.newest is not None:
            return False
        return self.outage is not None or time.monotonic() > deadline

    def _supervise(self) -> None:
        failures = 0
        refused_logins = 0
        while not self.stopped:
            failure = self._run_attempt()
            if self.outage is None:  # The attempt gave pictures.
                failures = 0
                refused_logins = 0
            self.outage = failure

            has_worked = self.newest is not None
            if self.stopped or not (has_worked or self._retries_first_attempt):
                return

            verb = "lost" if has_worked else "cannot reach"
            if failure == LOGIN_REFUSED:
                delay = _nth_delay(LOGIN_RETRY_DELAYS, refused_logins)
                refused_logins += 1
                log.warning("%s camera %s: %s; trying again in %.0f minutes", verb, self.name, failure, delay / 60)
            else:
                delay = _nth_delay(RETRY_DELAYS, failures)
                if failures == 0:
                    log.warning("%s camera %s: %s; trying again until it is back", verb, self.name, failure)
            failures += 1
            self._stopping.wait(delay)

    def _run_attempt(self) -> str:
        """Run one connection to its end, and return why it ended."""
        self._attempts = [attempt for attempt in self._attempts if attempt.is_alive()]
        if len(self._attempts) >= MAX_HUNG_ATTEMPTS:
            return "it hangs: unplug it and plug it in again"

        attempt = threading.Thread(target=self._receive, name=f"connection {self.name}", daemon=True)
        self._current_attempt = attempt
        attempt.start()
        self._attempts.append(attempt)

        started_at = time.monotonic()
        while attempt.is_alive() and not self.stopped:
            if self._has_hung(started_at):
                self._current_attempt = None
                return "it hangs"
            attempt.join(5 * POLL_INTERVAL)
        return self._last_failure

    def _has_hung(self, started_at: float) -> bool:
        if time.monotonic() - started_at <= HANG_TIMEOUT:
            return False
        frame_age = self.frame_age
        return frame_age is None or frame_age > HANG_TIMEOUT

    def _receive(self) -> None:
        failure = STREAM_ENDED
        try:
            with closing(self._open_connection(self.watchers)) as connection:
                for picture in connection:
                    if self.stopped or threading.current_thread() is not self._current_attempt:
                        break
                    self.offer(picture.fetch, picture.held_since, unchanged=picture.unchanged)
        except BoardcastError as error:
            failure = str(error)
        except Exception as error:  # Whatever a driver raises, the camera must be tried again.
            log.debug("camera %s raised %s", self.name, type(error).__name__)  # The text may quote the password.
            failure = "its video cannot be read"

        if threading.current_thread() is self._current_attempt:
            self._last_failure = failure


def _nth_delay(delays: tuple[float, ...], earlier_failures: int) -> float:
    return delays[min(earlier_failures, len(delays) - 1)]
