"""What a source asks those who use its frames, before it leaves any frames undecoded."""

from typing import Protocol

from .frame import Frame


class Watcher(Protocol):
    """Follows one part of the picture. The decoder's thread calls it, so it must not block or change any state."""

    @property
    def is_at_rest(self) -> bool:
        """Whether it can do without frames for as long as its part of the picture stays as it is."""
        ...

    def sees_change(self, frame: Frame) -> bool:
        """Return whether its part of this frame differs from what it last saw."""
        ...


class Watchers:
    """All of one source's watchers. A source that has none decodes every frame."""

    def __init__(self) -> None:
        self._watchers: list[Watcher] = []

    def __len__(self) -> int:
        return len(self._watchers)

    def add(self, watcher: Watcher) -> None:
        self._watchers.append(watcher)

    def discard(self, watcher: Watcher) -> None:
        # A new list, since the decoder's thread may be going through the old one.
        self._watchers = [other for other in self._watchers if other is not watcher]

    @property
    def are_at_rest(self) -> bool:
        watchers = self._watchers
        return bool(watchers) and all(watcher.is_at_rest for watcher in watchers)

    def see_change(self, frame: Frame) -> bool:
        return any(watcher.sees_change(frame) for watcher in self._watchers)
