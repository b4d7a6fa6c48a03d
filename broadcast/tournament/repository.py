"""Changing the documents, with a journal of who changed what. Use it only on the event loop."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Protocol

from ...game.errors import BoardcastError
from ...game.record import Frozen, Record
from ..schemas.documents import Document, Tournament
from ..schemas.staff import JournalEntry
from .document_cache import DocumentCache, StoredDocument

CHANGED_SINCE = "that has been changed again since; undo the later change first"

EventChange = Callable[[Tournament], AbstractAsyncContextManager[None]]
"""Takes the present event as it is about to be. The change is stored and applied inside the context."""


class DocumentEdit(Frozen):
    """One document's JSON before and after a change. None means that there is no such document."""

    kind: str
    id: int
    before: str | None
    after: str | None


class GameEdit(Frozen):
    """One game's record before and after a change."""

    board: int
    before: Record
    after: Record
    had_board: bool = True
    """Whether the game was its board's main game before the change."""
    players: tuple[int | None, int | None] | None = None
    """White's id and Black's after the change. None in an entry that an earlier release stored."""
    is_regrouping: bool = False
    """The game was split, joined or removed. Such edits are undone together."""


class UndoData(Frozen):
    """All that is needed to reverse a change."""

    edits: tuple[DocumentEdit, ...] = ()
    games: tuple[GameEdit, ...] = ()


class StoredJournalEntry(Frozen):
    """A journal entry as it is stored. Its text names no player, so erasing one leaves it as it is."""

    time: float
    who: str
    text: str
    board: int | None = None
    undo: UndoData | None = None
    """None if the change cannot be undone."""
    undoes: int | None = None
    """The id of the entry that this change undid."""


class DocumentStorage(Protocol):
    """Where the documents and the journal are stored. Its calls block."""

    def documents(self) -> Iterable[StoredDocument]:
        """Return all documents. Dropped ones are included, so that their ids are never reused."""
        ...

    def write(self, edits: Sequence[DocumentEdit], stored_entry: StoredJournalEntry | None) -> int | None:
        """Store the edits and the journal entry in one transaction, and return the entry's id."""
        ...

    def journal(self, before: int | None, count: int) -> list[JournalEntry]:
        """Return up to `count` entries whose ids are lower than `before`, the latest first."""
        ...

    def stored_entry(self, entry: int) -> tuple[StoredJournalEntry, bool] | None:
        """Return a journal entry, and whether it has been undone."""
        ...

    def erase_history(self, kind: str, document: int) -> None:
        """Erase every earlier state of a document from the disk."""
        ...


class Repository(DocumentCache):
    """The documents, and the only way to change them. A change is stored before it can be read."""

    def __init__(self, storage: DocumentStorage) -> None:
        super().__init__(storage.documents())
        self.storage = storage
        self.last_undoable: int | None = None
        """The id of the journal's latest entry that can be undone."""
        self.lock = asyncio.Lock()
        """Hold this from reading documents until changing them.

        The middleware holds it during every request that changes something, so routes need not.
        """
        self._event_changes: list[EventChange] = []
        if not self.all(Tournament):
            first_event = Tournament(id=1).model_dump_json()
            self._set_text(Tournament.kind, 1, first_event)
            storage.write([DocumentEdit(kind=Tournament.kind, id=1, before=None, after=first_event)], None)

    def wrap_event_changes(self, wrapper: EventChange) -> None:
        """Have each change of the events made inside a context, which may take its time to prepare for it."""
        self._event_changes.append(wrapper)

    def new_id(self, kind: type[Document]) -> int:
        document_id = self._last_ids.get(kind.kind, 0) + 1
        self._last_ids[kind.kind] = document_id
        return document_id

    async def change(
        self,
        who: str,
        text: str,
        put: Iterable[Document] = (),
        drop: Iterable[Document] = (),
        *,
        board: int | None = None,
        undoable: bool = True,
        games: Sequence[GameEdit] = (),
    ) -> None:
        """Store and drop documents, with `text` as an entry in the journal, in one transaction.

        `games` are the edits to games that an undo must reverse too. Raises BoardcastError if the
        change cannot be stored.
        """
        edits = self._edits(put, drop)
        undo = UndoData(edits=edits, games=tuple(games)) if undoable else None
        entry = StoredJournalEntry(time=self.date_of(self.now()), who=who, text=text, board=board, undo=undo)
        await self._write(edits, entry)

    async def save_without_journal(self, put: Iterable[Document] = (), drop: Iterable[Document] = ()) -> None:
        """Store and drop documents with no entry in the journal, for changes that nobody decided."""
        await self._write(self._edits(put, drop), None)

    def check_reversible(self, edits: Iterable[DocumentEdit]) -> None:
        """Raise BoardcastError if any of these documents has changed since its edit."""
        if any(self.text(edit.kind, edit.id) != edit.after for edit in edits):
            raise BoardcastError(CHANGED_SINCE)

    async def save_undo(
        self,
        who: str,
        entry_id: int,
        undone: StoredJournalEntry,
        to_reverse: Iterable[DocumentEdit],
        put: Iterable[Document],
        drop: Iterable[Document],
        games: Sequence[GameEdit],
    ) -> None:
        """Store the undoing of a journal entry, as an entry of its own.

        The edits in `to_reverse` are reversed exactly. The later arguments are those of `change`.
        """
        reversed_edits = [edit.model_copy(update={"before": edit.after, "after": edit.before}) for edit in to_reverse]
        edits = (*reversed_edits, *self._edits(put, drop))
        entry = StoredJournalEntry(
            time=self.date_of(self.now()),
            who=who,
            text=f"Undid: {undone.text}",
            board=undone.board,
            undo=UndoData(edits=edits, games=tuple(games)),
            undoes=entry_id,
        )
        await self._write(edits, entry)

    def _edits(self, put: Iterable[Document], drop: Iterable[Document]) -> tuple[DocumentEdit, ...]:
        """Return an edit for each document that would really change."""
        new_texts: dict[tuple[str, int], str | None] = {}
        for document in drop:
            new_texts[document.kind, document.id] = None
        for document in put:
            new_texts[document.kind, document.id] = document.model_dump_json()

        edits: list[DocumentEdit] = []
        for (kind, document_id), after in new_texts.items():
            before = self.text(kind, document_id)
            if before != after:
                edits.append(DocumentEdit(kind=kind, id=document_id, before=before, after=after))
        return tuple(edits)

    async def _write(self, edits: Sequence[DocumentEdit], entry: StoredJournalEntry | None) -> None:
        if not edits and entry is None:
            return

        async with AsyncExitStack() as stack:
            if any(edit.kind == Tournament.kind for edit in edits):
                event = self._present_event_after(edits)
                for wrapper in self._event_changes:
                    await stack.enter_async_context(wrapper(event))

            entry_id = await asyncio.to_thread(self.storage.write, edits, entry)
            if entry is not None and entry.undo is not None:
                self.last_undoable = entry_id
            self.update_documents((edit.kind, edit.id, edit.after) for edit in edits)

    def _present_event_after(self, edits: Sequence[DocumentEdit]) -> Tournament:
        texts = self._texts[Tournament.kind] | {edit.id: edit.after for edit in edits if edit.kind == Tournament.kind}
        _, latest = max((event_id, text) for event_id, text in texts.items() if text)
        return Tournament.model_validate_json(latest)
