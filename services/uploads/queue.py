"""The queue of uploads: it receives their files in parts, and reads them one at a time, the oldest first."""

import asyncio
import logging
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...broadcast.schemas.dates import parse_date
from ...broadcast.schemas.documents import Player
from ...broadcast.tournament.repository import Repository
from ...game.errors import BoardcastError
from ...models.vision.config import VisionConfig
from .child import CANNOT_WRITE
from .importer import GameImporter, with_given_details
from .limits import MAX_OPEN_UPLOADS, RESERVE, NoRoom, checked_kind, format_size
from .reader_process import run_reader
from .schemas import (
    ReadProgress,
    ReadRequest,
    ReadResult,
    StoredUpload,
    UploadForm,
    UploadOutcome,
    UploadReport,
    UploadState,
)
from .spool import UploadFolder, load_folders

CHECK_INTERVAL = 0.25
RETRY_DELAY = 5.0
MAX_CRASHES = 3
STALLED_SECONDS = 24 * 3600
"""An upload of which no part has arrived for this long is given up."""
LISTED_SECONDS = 7 * 24 * 3600
"""An upload that has ended is listed until it is this old."""

WAITING_FOR_ROOM = "waiting for room on the server's disk"
CRASHED = "reading it failed each time that it was tried; see the server's log"
STALLED = "it was never sent completely; send it again"

log = logging.getLogger(__name__)


@dataclass
class _QueuedUpload:
    folder: UploadFolder
    received: list[int]
    last_part_at: float = field(default_factory=time.monotonic)
    progress: ReadProgress | None = None
    is_waiting_for_room: bool = False
    crashes: int = 0
    reading: asyncio.Task[int] | None = None
    is_storing: bool = False

    @property
    def missing_bytes(self) -> int:
        upload = self.folder.upload
        return 0 if upload.outcome else upload.size - sum(self.received)

    @property
    def state(self) -> UploadState:
        outcome = self.folder.upload.outcome
        if outcome is not None:
            return "done" if outcome.games else "failed"
        if self.missing_bytes:
            return "receiving"
        return "reading" if self.reading or self.is_storing else "queued"

    def report(self) -> UploadReport:
        upload = self.folder.upload
        outcome = upload.outcome or UploadOutcome(problem=WAITING_FOR_ROOM if self.is_waiting_for_room else None)
        return UploadReport(
            **upload.model_dump(include={"id", "who", "created", "kind", "title", "size"}),
            **dict(outcome),
            state=self.state,
            received=tuple(self.received) if self.state == "receiving" else (),
            progress=self.progress if self.state == "reading" else None,
        )


class UploadQueue:
    """Goes on from what its folder holds. Use it on the event loop. A refused request raises BoardcastError."""

    def __init__(self, spool: Path, repository: Repository, importer: GameImporter, vision: VisionConfig) -> None:
        self._spool = spool.absolute()
        self._repository = repository
        self._importer = importer
        self._vision = vision
        self._uploads = {
            folder.upload.id: _QueuedUpload(folder, folder.received()) for folder in load_folders(self._spool)
        }
        self._lock = asyncio.Lock()
        """Held while an upload's folder is written to or deleted, except by the child."""
        self._erased_players = self._count_erased_players()

    def reports(self) -> list[UploadReport]:
        """Every upload, the latest first."""
        return [queued.report() for queued in reversed(self._uploads.values())]

    def has(self, upload_id: str) -> bool:
        return upload_id in self._uploads

    async def announce(self, who: str, form: UploadForm) -> UploadReport:
        """Begin an upload, or go on with an unfinished one of the same files."""
        kind = checked_kind(form.files)
        parse_date(form.date)
        async with self._lock:
            for queued in self._uploads.values():
                unfinished = queued.folder.upload.form
                if queued.state == "receiving" and unfinished is not None and unfinished.files == form.files:
                    typed = {name: value for name, value in form if value}
                    await self._save(queued, form=unfinished.model_copy(update=typed))
                    return queued.report()

            if sum(queued.folder.upload.outcome is None for queued in self._uploads.values()) >= MAX_OPEN_UPLOADS:
                raise BoardcastError(f"{MAX_OPEN_UPLOADS} uploads are waiting already; send this one later")
            size = sum(file.size for file in form.files)
            self._check_room(size + sum(queued.missing_bytes for queued in self._uploads.values()))

            others = len(form.files) - 1
            title = f"{form.files[0].name} and {others} more" if others else form.files[0].name
            upload = StoredUpload(
                id=secrets.token_hex(8), who=who, created=time.time(), kind=kind, title=title, size=size, form=form
            )
            queued = _QueuedUpload(UploadFolder(self._spool, upload), [0] * len(form.files))
            await self._save(queued)
            self._uploads[upload.id] = queued
            return queued.report()

    async def receive(self, upload_id: str, index: int, offset: int, part: bytes) -> None:
        """Write a part of one of an upload's files. A part that has arrived before is ignored."""
        async with self._lock:
            queued = self._uploads.get(upload_id)
            if queued is None or queued.state == "failed":
                raise BoardcastError("that upload has been cancelled, or has failed")
            form = queued.folder.upload.form
            if form is None:
                return
            if index >= len(form.files) or offset + len(part) > form.files[index].size:
                raise BoardcastError("that is more than was announced for this upload")
            received = queued.received[index]
            if offset > received:
                raise BoardcastError(f"a part is missing: the server has {received} bytes of that file")
            if offset + len(part) <= received:
                return

            self._check_room(len(part))
            try:
                await asyncio.to_thread(queued.folder.write, index, offset, part)
            except OSError as error:
                raise NoRoom(f"the server cannot store the file: {error.strerror}") from error
            queued.received[index] = offset + len(part)
            queued.last_part_at = time.monotonic()

    async def delete(self, upload_id: str) -> None:
        """Cancel an upload and delete its files, or take one that has ended off the list. Stored games stay."""
        async with self._lock:
            queued = self._uploads.pop(upload_id, None)
            if queued is None:
                return
            if queued.reading is not None:
                queued.reading.cancel()
                await asyncio.wait([queued.reading])
            await asyncio.to_thread(queued.folder.delete)

    async def run(self) -> None:
        """Read the uploads, and tidy up after them, until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._read_uploads())
            tasks.create_task(self._tidy_up())

    async def _read_uploads(self) -> None:
        while True:
            waiting = [queued for queued in self._uploads.values() if queued.state == "queued"]
            if not waiting:
                await asyncio.sleep(CHECK_INTERVAL)
                continue

            queued = waiting[0]
            try:
                await self._process(queued)
            except (BoardcastError, OSError) as error:
                if not queued.is_waiting_for_room and self.has(queued.folder.upload.id):
                    log.warning("an upload has to wait: %s", error)
                queued.is_waiting_for_room = True
                await asyncio.sleep(RETRY_DELAY)
            except Exception:  # No upload may stop the live games.
                log.exception("an upload could not be read")
                with suppress(BoardcastError):
                    await self._end(queued, UploadOutcome(problem=CRASHED))
                await asyncio.sleep(RETRY_DELAY)

    async def _process(self, queued: _QueuedUpload) -> None:
        """Take an upload as far as it can go. Every step can be repeated after a restart."""
        folder = queued.folder
        result = await asyncio.to_thread(folder.result)
        if result is None:
            await self._read(queued)
            return

        queued.is_storing = True
        try:
            await asyncio.to_thread(folder.delete_files)
            await self._end(queued, await self._store_games(queued, result))
        finally:
            queued.is_storing = False

    async def _read(self, queued: _QueuedUpload) -> None:
        folder = queued.folder
        if not self.has(folder.upload.id):
            return
        request = ReadRequest(
            kind=folder.upload.kind,
            paths=tuple(map(str, folder.paths())),
            pictures=str(folder.pictures),
            result=str(folder.result_file),
            finder=self._vision.finder,
            reader=self._vision.reader,
            weights=None if self._vision.weights is None else str(self._vision.weights),
        )

        def on_progress(progress: ReadProgress) -> None:
            queued.progress = progress
            queued.is_waiting_for_room = False

        reading = asyncio.create_task(run_reader(request, on_progress))
        queued.reading = reading
        try:
            await asyncio.wait([reading])
        finally:
            reading.cancel()
            await asyncio.wait([reading])  # The child is gone before the server is.
            queued.reading = None

        if reading.cancelled() or reading.result() == 0:
            return
        if reading.result() == CANNOT_WRITE:
            raise NoRoom("its pictures cannot be saved")
        queued.crashes += 1
        if queued.crashes >= MAX_CRASHES:
            await self._end(queued, UploadOutcome(problem=CRASHED))

    async def _store_games(self, queued: _QueuedUpload, result: ReadResult) -> UploadOutcome:
        folder = queued.folder
        if folder.upload.games_before is None:
            last_game = await self._importer.last_game()
            async with self._lock:
                if self.has(folder.upload.id):
                    await self._save(queued, games_before=last_game)
        upload = folder.upload
        assert upload.form is not None

        numbers: list[int] = []
        for index, game in enumerate(result.games):
            if not self.has(upload.id):
                break
            named = with_given_details(game, upload.form, is_one_of_several=len(result.games) > 1)
            numbers.append(await self._importer.store_game(f"{result.fingerprint}#{index}", named, folder.pictures))

        repeats = sum(number <= (upload.games_before or 0) for number in numbers)
        if len(numbers) > repeats:
            await self._importer.enter_in_journal(upload.who, len(numbers) - repeats)
        return UploadOutcome(games=tuple(numbers), repeats=repeats, problem=result.problem)

    async def _end(self, queued: _QueuedUpload, outcome: UploadOutcome) -> None:
        async with self._lock:
            if self.has(queued.folder.upload.id):
                await self._save(queued, form=None, outcome=outcome)
                await asyncio.to_thread(queued.folder.delete_contents)

    async def _tidy_up(self) -> None:
        while True:
            await asyncio.sleep(1)
            erased_players = self._count_erased_players()
            with suppress(BoardcastError, OSError):  # The disk is full, and the next pass tries again.
                for queued in list(self._uploads.values()):
                    await self._tidy(queued, has_new_erasure=erased_players > self._erased_players)
                self._erased_players = erased_players

    async def _tidy(self, queued: _QueuedUpload, *, has_new_erasure: bool) -> None:
        upload = queued.folder.upload
        if queued.state == "receiving" and time.monotonic() - queued.last_part_at > STALLED_SECONDS:
            await asyncio.to_thread(queued.folder.delete_files)
            await self._end(queued, UploadOutcome(problem=STALLED))
        elif upload.outcome is not None and time.time() - upload.created > LISTED_SECONDS:
            await self.delete(upload.id)
        elif upload.outcome is not None and has_new_erasure:
            # A file may be named after its players, and a problem begins with a file's name.
            problem = upload.outcome.problem
            nameless = None if problem is None else problem.split(": ", 1)[-1]
            async with self._lock:
                if self.has(upload.id) and upload.title:
                    await self._save(queued, title="", outcome=upload.outcome.model_copy(update={"problem": nameless}))

    async def _save(self, queued: _QueuedUpload, **changes: object) -> None:
        try:
            await asyncio.to_thread(queued.folder.save, **changes)
        except OSError as error:
            raise NoRoom(f"the server cannot store the upload: {error.strerror}") from error

    def _check_room(self, needed: int) -> None:
        free = max(shutil.disk_usage(self._spool.parent).free - RESERVE, 0)
        if needed > free:
            raise NoRoom(f"the server's disk has room for {format_size(free)}, and uploads need {format_size(needed)}")

    def _count_erased_players(self) -> int:
        return sum(player.erased for player in self._repository.all(Player))
