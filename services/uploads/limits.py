"""What may be uploaded. All of it is checked before the first byte is sent."""

from collections.abc import Sequence

from ...game.errors import BoardcastError
from ...models.pgn_files import MAX_PGN_BYTES
from ...stream.sources.images import SUFFIXES as PHOTO_SUFFIXES
from ...stream.sources.video_file import VIDEO_SUFFIXES
from .schemas import AnnouncedFile, UploadKind

MAX_UPLOAD_BYTES = 20 * 10**9
MAX_OPEN_UPLOADS = 200
"""Uploads that may be on their way or waiting to be read."""
RESERVE = 500 * 10**6
"""Bytes of the disk that uploads leave free for live games."""

_KIND_BY_SUFFIX: dict[str, UploadKind] = {
    **dict.fromkeys(VIDEO_SUFFIXES, "video"),
    **dict.fromkeys(PHOTO_SUFFIXES, "photos"),
    ".pgn": "pgn",
}


class UploadTooLarge(BoardcastError):
    """The files are larger than any server takes."""


class NoRoom(BoardcastError):
    """The server's disk is too full. The same request may succeed later."""


def checked_kind(files: Sequence[AnnouncedFile]) -> UploadKind:
    """Say what kind of upload some files make. Raises BoardcastError if they make none."""
    kinds: set[UploadKind] = {_kind_of(file) for file in files}
    if len(kinds) > 1 or (kinds == {"pgn"} and len(files) > 1):
        raise BoardcastError("one upload is the videos of one recording, the photos of one, or one PGN file")
    (kind,) = kinds
    if kind == "photos" and len(files) == 1:
        raise BoardcastError("one photo shows no move: send a photo of every position of the game, all together")

    size = sum(file.size for file in files)
    limit = MAX_PGN_BYTES if kind == "pgn" else MAX_UPLOAD_BYTES
    if size > limit:
        what = "a PGN file" if kind == "pgn" else "a recording"
        raise UploadTooLarge(f"{what} may have {format_size(limit)} at most, and this one has {format_size(size)}")
    return kind


def format_size(size: int) -> str:
    return f"{size / 10**9:,.1f} GB" if size >= 10**9 else f"{size / 10**6:,.1f} MB"


def _kind_of(file: AnnouncedFile) -> UploadKind:
    kind = _KIND_BY_SUFFIX.get(f".{file.name.rpartition('.')[2].lower()}")
    if kind is None or "." not in file.name:
        raise BoardcastError(f"{file.name} is not a video, a photo or a PGN file")
    if file.size == 0:
        raise BoardcastError(f"{file.name} is empty")
    return kind
