"""Photos, alone or as a folder that shows a game."""

import hashlib
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
import PIL.Image
import pillow_heif
from natsort import natsorted, ns
from numpy.typing import NDArray
from PIL import ExifTags, ImageOps, UnidentifiedImageError

from ..game.errors import BoardcastError
from .frame import Frame
from .source import Footage

SUFFIXES = {".jpg", ".jpeg", ".png", ".heic", ".heif", ".avif", ".webp", ".bmp", ".tif", ".tiff"}
MAX_PIXELS = 150_000_000
NOMINAL_INTERVAL = 5.0

pillow_heif.register_heif_opener()


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image]:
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
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:  # Each decoder has its own choice.
        cause = getattr(error, "strerror", None) or "the picture is truncated or damaged"
        raise BoardcastError(f"{path}: {cause}") from error


def load_image(path: Path | str) -> NDArray[np.uint8]:
    """A photo at full size, upright, as BGR. Raises BoardcastError if it cannot be read whole."""
    with _opened(Path(path)) as picture:
        upright = ImageOps.exif_transpose(picture)
        if upright.mode.startswith("I;16"):  # Converting would clip it to white.
            upright = PIL.Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
        return np.ascontiguousarray(np.asarray(upright.convert("RGB"))[..., ::-1])


def _taken_at(path: Path) -> float | None:
    """Seconds on the camera's clock. Raises BoardcastError if the file is no picture."""
    with _opened(path) as picture:
        if picture.format == "PNG" and "exif" not in picture.info:
            return None  # Looking further would decode the whole picture.
        exif = picture.getexif().get_ifd(ExifTags.IFD.Exif)
    whole, fraction = (
        str(exif.get(tag, "")).strip("\0 ")
        for tag in (ExifTags.Base.DateTimeOriginal, ExifTags.Base.SubsecTimeOriginal)
    )
    try:
        moment = datetime.strptime(whole, "%Y:%m:%d %H:%M:%S")
        return (moment - datetime(2000, 1, 1)).total_seconds() + float(f"0.{fraction}")
    except ValueError:
        return None


def _capture_times(paths: Sequence[Path]) -> dict[Path, float] | None:
    """Seconds since the first picture, if every picture has a time and they increase."""
    times: dict[Path, float] = {}
    for path in paths:
        try:
            taken = _taken_at(path)
        except BoardcastError:
            continue  # It is reported when its turn comes.
        if taken is None:
            return None
        times[path] = taken
    if not times or any(later <= earlier for earlier, later in pairwise(times.values())):
        return None
    first = min(times.values())
    return {path: taken - first for path, taken in times.items()}


def is_picture(path: Path) -> bool:
    """By name. Hidden files are not: macOS leaves a `._` twin of every photo on a memory card."""
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not path.is_dir()


class Stills(Footage):
    """A folder's pictures in natural name order, or a single picture."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        found = filter(is_picture, path.iterdir()) if path.is_dir() else [path]
        self._paths = natsorted(sorted(found), key=lambda picture: picture.stem, alg=ns.IGNORECASE)
        if not self._paths:
            raise BoardcastError(f"{path}: the folder holds no pictures")
        captured = _capture_times(self._paths)
        self._timed = captured is not None
        self._times = captured or {picture: index * NOMINAL_INTERVAL for index, picture in enumerate(self._paths)}
        self.duration = max(self._times.values())

    def fingerprint(self) -> str:
        listing = [(path.name, path.is_file() and path.stat().st_size) for path in self._paths]
        return hashlib.sha256(ascii(listing).encode()).hexdigest()

    def frames(self, start: float = 0.0) -> Generator[Frame, None, None]:
        faults: list[BoardcastError] = []
        time = 0.0
        for path in self._paths:
            if self.stopped:
                break
            if (time := self._times.get(path, time)) < start:
                continue
            try:
                image = load_image(path)
            except BoardcastError as fault:
                faults.append(fault)
            else:
                yield Frame(image, time, still=True, timed=self._timed)
        if faults:
            skipped = f" ({len(faults)} of {len(self._paths)} pictures left out)" if len(self._paths) > 1 else ""
            raise BoardcastError(f"{faults[0]}{skipped}")
