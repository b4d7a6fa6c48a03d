"""One viewer's connection. It is written to directly, with frames that are made once for all who want them."""

import struct
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

MAX_BACKLOG = 2**20
"""Bytes that may wait for one viewer. More, and a new snapshot takes their place."""
SNAPSHOT_WEIGHT = MAX_BACKLOG // 4
"""A snapshot counts for no more than this, since one may be larger than the whole backlog."""
FRAGMENT = 2**16
"""Bytes. A longer snapshot goes in fragments, so that a viewer's own buffer never holds much more."""
_TEXT, _FINAL = 0x01, 0x80

Frames = Sequence[Sequence[bytes]]
"""Whole messages. Each item is joined and written at once: a ping may come between two, but not within one."""


def _header(flags: int, size: int) -> bytes:
    if size < 126:
        return bytes((flags, size))
    return struct.pack("!BBH", flags, 126, size) if size < 2**16 else struct.pack("!BBQ", flags, 127, size)


def frame(text: bytes) -> bytes:
    return _header(_TEXT | _FINAL, len(text)) + text


def fragments(parts: Sequence[bytes]) -> Frames:
    """One message. Its parts are not copied, so snapshots share the boards that they have in common."""
    groups, sizes = [list[bytes]()], [0]
    for part in parts:
        if sizes[-1] >= FRAGMENT:
            groups.append([])
            sizes.append(0)
        groups[-1].append(part)
        sizes[-1] += len(part)
    flags = [_TEXT * (index == 0) | _FINAL * (index == len(groups) - 1) for index in range(len(groups))]
    return [[_header(*head), *group] for *head, group in zip(flags, sizes, groups, strict=True)]


class Line(Protocol):
    """An open websocket, below its framing."""

    def write(self, data: bytes, /) -> None: ...

    def close(self, code: int, reason: str, /) -> None: ...

    def attach(self, viewer: "Viewer", /) -> None:
        """It is to be paused when a write is not taken whole, resumed once it has been, and to leave at the end."""
        ...


class Home(Protocol):
    def resync(self, viewer: "Viewer") -> None: ...

    def leave(self, viewer: "Viewer") -> None: ...


class Viewer:
    """What waits for it is shared with the other viewers of its channel, so only the references are its own."""

    __slots__ = ("_backlog", "_home", "_is_allowed", "_is_flowing", "_is_lost", "_line", "_sending", "_weight")

    def __init__(self, line: Line, home: Home, is_allowed: Callable[[], bool] | None = None) -> None:
        self._line, self._home, self._is_allowed = line, home, is_allowed
        self._is_flowing = True
        self._is_lost = False
        """It fell too far behind, and takes nothing more until it has caught up and is started over."""
        self._sending: Iterator[Sequence[bytes]] = iter(())
        """The rest of what was begun, which cannot be dropped."""
        self._backlog: deque[tuple[Frames, int]] = deque()
        self._weight = 0
        line.attach(self)

    def send(self, data: bytes) -> None:
        if self._is_flowing and not self._is_allowed:  # The path that nearly every message takes.
            self._line.write(data)
        else:
            self.queue([[data]], len(data))

    def queue(self, frames: Frames, weight: int) -> None:
        if self._is_lost:
            return
        self._weight += weight
        self._backlog.append((frames, weight))
        self._drain()
        if self._weight > MAX_BACKLOG:
            self._backlog.clear()
            self._weight, self._is_lost = 0, True

    def pause(self) -> None:
        self._is_flowing = False

    def resume(self) -> None:
        self._is_flowing = True
        self._drain()
        if self._is_flowing and self._is_lost:
            self._is_lost = False
            self._home.resync(self)

    def leave(self) -> None:
        self._home.leave(self)

    def _drain(self) -> None:
        if self._is_flowing and self._is_allowed and not self._is_allowed():
            self._is_flowing = False
            self._line.close(1008, "the staff token has been revoked")
        while self._is_flowing:
            if parts := next(self._sending, None):
                self._line.write(b"".join(parts))
            elif self._backlog:
                frames, weight = self._backlog.popleft()
                self._sending = iter(frames)
                self._weight -= weight
            else:
                return
