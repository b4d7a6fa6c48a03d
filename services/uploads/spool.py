"""The uploads' folders on disk. All calls block, and what they have written outlasts a power cut.

Each upload has `uploads/ID/upload.json`. Beside it, `files/` has what was sent until that has been read, and
`result.json` and `pictures/` have the games until those are stored.
"""

import logging
import os
import re
import shutil
from pathlib import Path

from pydantic import ValidationError

from ..offline.record_files import replace_file
from .schemas import ReadResult, StoredUpload

MAX_STEM_LENGTH = 50
"""Characters of a file's name that are kept. At four bytes each, they fit any file system."""

log = logging.getLogger(__name__)


class UploadFolder:
    """One upload's folder."""

    def __init__(self, spool: Path, upload: StoredUpload) -> None:
        self.upload = upload
        self._path = spool / upload.id
        self.result_file = self._path / "result.json"
        self.pictures = self._path / "pictures"

    def paths(self) -> list[Path]:
        """Where the files go. They keep their names, which may give their order and date, and need not differ."""
        files = () if self.upload.form is None else self.upload.form.files
        return [self._path / "files" / str(index) / _safe_name(file.name) for index, file in enumerate(files)]

    def received(self) -> list[int]:
        """How many bytes of each file have arrived."""
        if self.upload.form is not None and self.result_file.exists():
            return [file.size for file in self.upload.form.files]
        return [path.stat().st_size if path.exists() else 0 for path in self.paths()]

    def save(self, **changes: object) -> None:
        """Store the upload, with these fields changed."""
        changed = self.upload.model_copy(update=changes)
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(self._path / "upload.json", changed.model_dump_json().encode())
        self.upload = changed

    def write(self, index: int, offset: int, chunk: bytes) -> None:
        """Write a part of a file. Each is synced, since a backlog of gigabytes would hold up the live games' writes."""
        path = self.paths()[index]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        with path.open("r+b") as file:
            file.seek(offset)
            file.write(chunk)
            file.flush()
            os.fsync(file.fileno())

    def result(self) -> ReadResult | None:
        """What reading the files gave, or None if they have not been read."""
        try:
            return ReadResult.model_validate_json(self.result_file.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def delete_files(self) -> None:
        shutil.rmtree(self._path / "files", ignore_errors=True)

    def delete_contents(self) -> None:
        """Delete everything but `upload.json`."""
        self.delete_files()
        shutil.rmtree(self.pictures, ignore_errors=True)
        self.result_file.unlink(missing_ok=True)

    def delete(self) -> None:
        (self._path / "upload.json").unlink(
            missing_ok=True
        )  # First, so that half a folder is never taken for an upload.
        shutil.rmtree(self._path, ignore_errors=True)


def load_folders(spool: Path) -> list[UploadFolder]:
    """Return the uploads, the oldest first, and delete what an interrupted deletion has left."""
    folders: list[UploadFolder] = []
    for path in spool.glob("*/"):
        try:
            folder = UploadFolder(spool, StoredUpload.model_validate_json((path / "upload.json").read_bytes()))
        except FileNotFoundError:
            shutil.rmtree(path, ignore_errors=True)
        except (OSError, ValidationError):
            log.warning("%s: this upload is damaged, and is left as it is", path)
        else:
            if folder.upload.outcome is not None:
                folder.delete_contents()
            folders.append(folder)
    return sorted(folders, key=lambda folder: folder.upload.created)


def _safe_name(name: str) -> str:
    stem, _, suffix = name.rpartition(".")
    safe_stem = re.sub(r"[^\w .()-]", "_", stem)[:MAX_STEM_LENGTH].lstrip(".")
    return f"{safe_stem or '_'}.{suffix}"
