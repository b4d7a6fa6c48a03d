"""All documents, held in memory for reading. Use them only on the event loop."""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, cast

from ..schemas.documents import Document, Tournament

D = TypeVar("D", bound=Document)
StoredDocument = tuple[str, int, str | None]
"""A document's kind, id and JSON. The JSON is None if the document was dropped."""


class ClockStep(Document):
    """Records that the system clock was set. `broadcast.tournament.log_clock` explains the two clocks."""

    kind = "clock_step"
    at: float
    """When the system clock was set, by the log's clock."""
    offset: float
    """Seconds by which the system clock is ahead of the log's from then on."""


class DocumentCache:
    """The documents as JSON, each parsed when it is first read. `Repository` adds writing."""

    def __init__(self, documents: Iterable[StoredDocument]) -> None:
        self.changes = 0
        """How many times the documents have changed."""
        self.clock: Callable[[], float] | None = None
        """The log's clock, set by the owner of the log. Until then, the system clock is used."""
        self._texts: dict[str, dict[int, str | None]] = {}
        self._parsed: dict[str, dict[int, Document]] = {}
        self._unparsed_ids: dict[str, set[int]] = {}
        self._last_ids: dict[str, int] = {}
        self._watchers: list[Callable[[set[str]], None]] = []
        self._version_watchers: list[tuple[type[Document], Callable[[Any, Any], None]]] = []
        for kind, document_id, text in documents:
            self._set_text(kind, document_id, text)

    @property
    def tournament(self) -> Tournament:
        """The present event."""
        return next(reversed(self._by_id(Tournament).values()))

    def now(self) -> float:
        """Return the time by the log's clock, which never jumps.

        Use it for timestamps and durations, and pass it through `date_of` to show it.
        """
        return time.time() if self.clock is None else self.clock()

    def date_of(self, stamp: float) -> float:
        """Return the Unix time that the system clock showed at a time by the log's clock."""
        return stamp + self.clock_offset(stamp)

    def clock_offset(self, stamp: float) -> float:
        """Return the seconds by which the system clock was ahead of the log's at that time."""
        steps = self.all(ClockStep)
        earlier_steps = bisect_right(steps, stamp, key=lambda step: step.at)
        if earlier_steps == 0:
            return 0.0
        return steps[earlier_steps - 1].offset

    def get(self, kind: type[D], document_id: int | None) -> D | None:
        if document_id is None:
            return None
        return self._by_id(kind).get(document_id)

    def all(self, kind: type[D]) -> list[D]:
        """Return every document of a kind, in order of id."""
        return list(self._by_id(kind).values())

    def text(self, kind: str, document_id: int) -> str | None:
        """Return a document's JSON."""
        return self._texts.get(kind, {}).get(document_id)

    def texts(self) -> Iterator[tuple[str, int, str]]:
        """Yield the kind, id and JSON of every document that has not been dropped."""
        for kind, texts in self._texts.items():
            for document_id, text in texts.items():
                if text:
                    yield kind, document_id, text

    def watch(self, on_change: Callable[[set[str]], None]) -> None:
        """Have `on_change` called with the kinds that changed, after each change or undo."""
        self._watchers.append(on_change)

    def watch_versions(self, kind: type[D], on_change: Callable[[Sequence[D], Sequence[D]], None]) -> None:
        """Have `on_change` called with the old and the new versions of the documents of a kind that changed.

        It first gets all that exist as new ones. At each change, it is called before those given to `watch`.
        """
        self._version_watchers.append((kind, on_change))
        on_change((), self.all(kind))

    def update_documents(self, documents: Iterable[StoredDocument]) -> None:
        """Apply changes in memory only. They are stored already, or another process stores them."""
        documents = list(documents)
        changed_ids: dict[str, set[int]] = {}
        for kind, document_id, _ in documents:
            changed_ids.setdefault(kind, set()).add(document_id)
        if not changed_ids:
            return

        watchers = [(kind, on_change) for kind, on_change in self._version_watchers if kind.kind in changed_ids]
        old = {kind: self._existing(kind, changed_ids[kind.kind]) for kind, _ in watchers}
        for kind, document_id, text in documents:
            self._set_text(kind, document_id, text)
        self.changes += 1

        for kind, on_change in watchers:
            on_change(old[kind], self._existing(kind, changed_ids[kind.kind]))
        for on_change in self._watchers:
            on_change(set(changed_ids))

    def _existing(self, kind: type[D], ids: Iterable[int]) -> list[D]:
        by_id = self._by_id(kind)
        return [by_id[document_id] for document_id in ids if document_id in by_id]

    def _set_text(self, kind: str, document_id: int, text: str | None) -> None:
        self._texts.setdefault(kind, {})[document_id] = text
        self._unparsed_ids.setdefault(kind, set()).add(document_id)
        self._last_ids[kind] = max(document_id, self._last_ids.get(kind, 0))

    def _by_id(self, kind: type[D]) -> dict[int, D]:
        """Return the documents of a kind, in order of id. Each stays the same object until it changes."""
        if self._unparsed_ids.get(kind.kind):
            self._parse_changed(kind)
        return cast(dict[int, D], self._parsed.get(kind.kind, {}))

    def _parse_changed(self, kind: type[Document]) -> None:
        name = kind.kind
        texts = {document_id: self._texts[name][document_id] for document_id in sorted(self._unparsed_ids[name])}
        changed = {document_id: kind.model_validate_json(text) for document_id, text in texts.items() if text}

        parsed = self._parsed.setdefault(name, {})
        for dropped_id in texts.keys() - changed.keys():
            parsed.pop(dropped_id, None)
        last_id = next(reversed(parsed), 0)
        is_out_of_order = any(document_id < last_id and document_id not in parsed for document_id in changed)
        parsed.update(changed)
        if is_out_of_order:  # An undo has brought a document back.
            self._parsed[name] = {document_id: parsed[document_id] for document_id in sorted(parsed)}
        self._unparsed_ids[name] = set()
