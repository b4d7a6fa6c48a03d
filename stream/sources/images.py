"""Reads photos: a single one, or a series of them that shows a game."""

import hashlib
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import PIL.Image
import pillow_heif
from natsort import natsorted, ns
from numpy.typing import NDArray
from PIL import ExifTags, ImageOps, UnidentifiedImageError

from ...game.errors import BoardcastError
from ..frame import Frame
from ..source import Footage
from .file_dates import recording_date

SUFFIXES = {".jpg", ".jpeg", ".png", ".heic", ".heif", ".avif", ".webp", ".bmp", ".tif", ".tiff"}
MAX_PIXELS = 150_000_000
NOMINAL_INTERVAL = 5.0
"""The seconds assumed between photos that carry no usable time."""

pillow_heif.register_heif_opener()


@contextmanager
def _open_image(path: Path) -> Iterator[PIL.Image.Image]:
    """Open a photo. Any failure to decode it, inside the block too, becomes a BoardcastError."""
    too_large = f"{path}: larger than {MAX_PIXELS // 10**6} megapixels"
    try:
        if path.is_file() and path.stat().st_size == 0:
            raise BoardcastError(f"{path}: the file is empty")
        # Pillow warns of large pictures, which have their own limit here, and of odd EXIF data, which does no harm.
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(path) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise BoardcastError(too_large)
            yield picture
    except PIL.Image.DecompressionBombError as error:
        raise BoardcastError(too_large) from error
    except FileNotFoundError as error:
        raise BoardcastError(f"{path}: no such file") from error
    except UnidentifiedImageError as error:
        raise BoardcastError(f"{path}: not a picture, or a damaged one") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:  # Each decoder raises its own kind.
        cause = getattr(error, "strerror", None) or "the picture is truncated or damaged"
        raise BoardcastError(f"{path}: {cause}") from error


def load_image(path: Path | str) -> NDArray[np.uint8]:
    """Load a photo at full size, upright, as BGR. Raises BoardcastError if it cannot be read completely."""
    with _open_image(Path(path)) as picture:
        upright = ImageOps.exif_transpose(picture)
        if upright.mode.startswith("I;16"):  # Converting would clip it to white.
            upright = PIL.Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        return np.ascontiguousarray(np.asarray(upright.convert("RGB"))[..., ::-1])


def _exif_time(path: Path) -> datetime | None:
    """Return a photo's EXIF time, if it has one. Raises BoardcastError if the file is not a picture."""
    with _open_image(path) as picture:
        if picture.format == "PNG" and "exif" not in picture.info:
            return None  # Looking further would decode the whole picture.
        exif = picture.getexif().get_ifd(ExifTags.IFD.Exif)

    date_time = str(exif.get(ExifTags.Base.DateTimeOriginal, "")).strip("\0 ")
    fraction = str(exif.get(ExifTags.Base.SubsecTimeOriginal, "")).strip("\0 ")
    try:
        moment = datetime.strptime(date_time, "%Y:%m:%d %H:%M:%S")
        return moment + timedelta(seconds=float(f"0.{fraction}"))
    except ValueError:
        return None


def _capture_times(paths: Sequence[Path]) -> dict[Path, datetime]:
    """Return when each readable photo was taken, or nothing unless all of them say."""
    times: dict[Path, datetime] = {}
    for path in paths:
        try:
            taken = _exif_time(path)
        except BoardcastError:
            continue  # `frames` reports this photo.
        if taken is None:
            return {}
        times[path] = taken
    return times


def is_picture(path: Path) -> bool:
    """Judge by the name. Hidden files do not count: macOS leaves a `._` file beside every photo on a memory card."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not path.is_dir()


class ImageSequence(Footage):
    """A folder's photos, a single photo, or the photos in `files`.

    They come in the order of their capture times if all have one, and otherwise in the natural order of their names.
    """

    def __init__(self, path: Path, files: Sequence[Path] = ()) -> None:
        super().__init__(str(path))
        found = files
        if not found:
            found = list(filter(is_picture, path.iterdir())) if path.is_dir() else [path]
        if not found:
            raise BoardcastError(f"{path}: the folder holds no pictures or videos")
        self._by_name = natsorted(natsorted(found), key=lambda picture: picture.stem, alg=ns.IGNORECASE)

        taken = _capture_times(self._by_name)
        self._paths = sorted(self._by_name, key=lambda picture: taken.get(picture, datetime.max))
        moments = sorted(taken.values())
        self._timed = bool(moments) and all(earlier < later for earlier, later in pairwise(moments))
        if self._timed:
            self._times = {picture: (moment - moments[0]).total_seconds() for picture, moment in taken.items()}
        else:
            self._times = {picture: index * NOMINAL_INTERVAL for index, picture in enumerate(self._paths)}
        self.duration = max(self._times.values())
        self.date = recording_date(self._paths[0], taken.get(self._paths[0]))

    def fingerprint(self) -> str:
        # Fingerprints are stored, so the form of this listing must not change.
        listing = [(path.name, path.stat().st_size if path.is_file() else False) for path in self._by_name]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()

    def frames(self, start: float = 0.0) -> Generator[Frame, None, None]:
        errors: list[BoardcastError] = []
        time = 0.0
        for path in self._paths:
            if self.stopped:
                break
            time = self._times.get(path, time)
            if time < start:
                continue
            try:
                image = load_image(path)
            except BoardcastError as error:
                errors.append(error)
            else:
                yield Frame(image, time, still=True, timed=self._timed)

        if errors:
            skipped = f" ({len(errors)} of {len(self._paths)} pictures left out)" if len(self._paths) > 1 else ""
            raise BoardcastError(f"{errors[0]}{skipped}")
