"""Finds documents by something other than their id, at a cost that does not grow with their number."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import Generic, TypeVar

from .document_cache import D, DocumentCache

K = TypeVar("K", bound=Hashable)


class DocumentIndex(Generic[K, D]):
    """The documents of one kind under each of their keys. It follows every change."""

    def __init__(
        self, documents: DocumentCache, kind: type[D], keys_of: Callable[[D], Iterable[K]], order: str = "id"
    ) -> None:
        """`order` names the field by which the documents under one key are sorted."""
        self._keys_of = keys_of
        self._sort_key = attrgetter(order, "id")
        self._groups: dict[K, tuple[D, ...]] = {}
        documents.watch_versions(kind, self._replace)

    def get(self, key: K) -> Sequence[D]:
        """Return the documents that have a key. Later changes leave the result as it is."""
        return self._groups.get(key, ())

    def keys(self) -> list[K]:
        return list(self._groups)

    def _replace(self, old: Sequence[D], new: Sequence[D]) -> None:
        added = defaultdict[K, list[D]](list)
        for document in new:
            for key in set(self._keys_of(document)):
                added[key].append(document)

        old_ids = {document.id for document in old}
        old_keys = {key for document in old for key in self._keys_of(document)}
        for key in old_keys | added.keys():
            kept = [document for document in self._groups.pop(key, ()) if document.id not in old_ids]
            group = kept + added.get(key, [])
            if group:
                self._groups[key] = tuple(sorted(group, key=self._sort_key))
