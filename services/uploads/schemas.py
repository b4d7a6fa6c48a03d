"""An upload as it is requested, kept on disk and reported, and what reading it gives."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ...broadcast.schemas.documents import Form, OwnTags, Text, one_line
from ...broadcast.schemas.requests import PlayersForm
from ...game.record import Frozen, Record

MAX_FILES = 1000

UploadKind = Literal["video", "photos", "pgn"]
UploadState = Literal["receiving", "queued", "reading", "done", "failed"]


class AnnouncedFile(Form):
    """A file that is about to be sent."""

    name: Annotated[str, Field(min_length=1, max_length=255), AfterValidator(one_line)]
    """Its ending says what kind of file it is."""
    size: Annotated[int, Field(ge=0)]
    """In bytes."""


class UploadForm(Form):
    """One recording or one PGN file. The other fields apply to all its games, in place of what the files say."""

    files: Annotated[tuple[AnnouncedFile, ...], Field(min_length=1, max_length=MAX_FILES)]
    """The videos of one recording, the photos of one, or a PGN file."""
    white: Text = ""
    black: Text = ""
    event: Text = ""
    date: Text = ""
    """Such as `2026-03-14`."""


class UploadOutcome(Frozen):
    """How an upload ended."""

    games: tuple[int, ...] = ()
    """The numbers of its games on board 1000."""
    repeats: int = 0
    """How many of those were in the archive already, from an earlier upload of the same files."""
    problem: str | None = None
    """Why there are no games, or why some may be missing."""


class StoredUpload(Frozen):
    """The contents of `upload.json`."""

    id: str
    who: str
    created: float
    kind: UploadKind
    title: str
    size: int
    form: UploadForm | None
    """None once the upload has ended, since it may name players."""
    games_before: int | None = None
    """The upload board's last game when this upload's games began to be stored."""
    outcome: UploadOutcome | None = None


class ReadProgress(Frozen):
    """How far a recording has been read."""

    seconds: float = 0.0
    duration: float | None = None
    """Null if the file does not say how long it is."""
    plies: int = 0
    """How many half-moves have been found."""


class UploadReport(UploadOutcome):
    """An upload, and how far it has got."""

    id: str
    who: str
    created: float
    kind: UploadKind
    title: str
    """The name of the first file."""
    state: UploadState
    size: int
    received: tuple[int, ...]
    """How many bytes of each file the server has, while the state is `receiving`."""
    progress: ReadProgress | None = None


class ReadGame(Frozen):
    """A game from an upload's files, with what they say about it."""

    record: Record
    players: PlayersForm = PlayersForm()
    tags: OwnTags


class ReadRequest(Frozen):
    """What the child process is to read, with the vision options."""

    kind: UploadKind
    paths: tuple[str, ...]
    pictures: str
    """The folder for the pictures of the moves."""
    result: str
    """The file for the `ReadResult`."""
    finder: str | None
    reader: str | None
    weights: str | None


class ReadResult(Frozen):
    """All that an upload's files hold."""

    fingerprint: str = ""
    """Identifies the files' content."""
    games: tuple[ReadGame, ...] = ()
    problem: str | None = None
