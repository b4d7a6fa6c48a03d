"""Stopping cleanly when asked to."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


@contextmanager
def on_stop_signal(stop: Callable[[], None]) -> Iterator[list[int]]:
    """Calls `stop` on Ctrl-C, SIGTERM or a closed terminal, and lists the signals. A second Ctrl-C interrupts."""
    received: list[int] = []

    def handle(number: int, _: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:
            stop()
        elif received.count(signal.SIGINT) > 1:
            raise KeyboardInterrupt

    numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
    under_nohup = [n for n in numbers if n.name == "SIGHUP" and signal.getsignal(n) == signal.SIG_IGN]
    previous = {number: signal.signal(number, handle) for number in numbers if number not in under_nohup}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
