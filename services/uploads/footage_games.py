"""Reads the games in uploaded videos or photos."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from ...broadcast.schemas.documents import OwnTags
from ...game.errors import BoardcastError
from ...game.record import Record
from ...models.vision.config import VisionConfig
from ...stream.source import Footage
from ..host.awake import prevent_sleep
from ..offline.record_files import replace_file
from ..offline.recording import Recording
from .schemas import ReadGame, ReadProgress, ReadRequest, ReadResult

RECORDING_ENDS = "the recording ends here"
DAMAGED = "part of the recording could not be read, so moves may be missing"
NO_MOVES = "a board was seen, but no move was played on it"


def read_footage_upload(request: ReadRequest, report: Callable[[ReadProgress], None]) -> ReadResult:
    """Read a recording to its end, and save the pictures of its moves. Raises OSError if they cannot be saved."""
    try:
        vision = VisionConfig.checked(request.finder, request.reader, request.weights)
        recording = Recording(request.paths, vision=vision)
    except BoardcastError as error:
        return ReadResult(problem=_without_folders(error, request))
    footage = recording.source
    assert isinstance(footage, Footage)

    pictures = Path(request.pictures)
    pictures.mkdir(exist_ok=True)
    problem = None
    with prevent_sleep():
        try:
            for update in recording:
                for key, jpeg in update.pictures.items():
                    replace_file(pictures / f"{key}.jpg", jpeg)
                plies = sum(len(record.plies) for record in recording.records.values())
                report(ReadProgress(seconds=recording.time, duration=footage.duration, plies=plies))
        except BoardcastError as error:
            problem = _without_folders(error, request)

    games: list[ReadGame] = []
    for record in recording.games:
        if record.plies:
            tags = OwnTags(date=recording.tags(record).get("Date", ""), event="")
            games.append(ReadGame(record=_closed(record, is_damaged=problem is not None), tags=tags))
    if not games and problem is None:
        problem = NO_MOVES
    fingerprint = _digest_of(request.paths) if request.kind == "photos" else footage.fingerprint()
    return ReadResult(fingerprint=fingerprint, games=tuple(games), problem=problem)


def _digest_of(paths: Sequence[str]) -> str:
    """Photos' own fingerprint has only their names and sizes, which two sets of uncompressed ones may share."""
    digests = sorted(hashlib.sha256(Path(path).read_bytes()).digest() for path in paths)
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _closed(record: Record, *, is_damaged: bool) -> Record:
    """The game as one that nobody follows any more. Why it needed attention stays as a doubt."""
    if is_damaged:
        record = record.with_notice(DAMAGED, doubt=True)
    if record.status == "needs_attention":
        record = record.with_notice(record.reason, doubt=True)
    if record.is_open:
        record = record.with_status("result_needed", RECORDING_ENDS).model_copy(update={"picture": record.picture})
    return record.with_all_settled()


def _without_folders(error: BoardcastError, request: ReadRequest) -> str:
    """An error's message, with each file under the name that the user knows."""
    message = str(error)
    for path in request.paths:
        message = message.replace(os.path.dirname(path) + os.sep, "")
    return message
