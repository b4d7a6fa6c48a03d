"""Finds when a video or a photo was recorded.

A file's modification time is not used, since copying or downloading the file sets it to today.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

FIRST_PLAUSIBLE_YEAR = 2001
"""A camera whose clock was never set writes 1904, 1970, 1980 or 2000."""

_DATE_IN_NAME = re.compile(r"(?<!\d)(20\d\d)([-_.]?)(\d\d)\2(\d\d)(?:\d{6})?(?!\d)")


def creation_time(metadata: Mapping[str, str]) -> datetime | None:
    """The time in a video's metadata, in the camera's time zone if that is given, and otherwise in this machine's."""
    on_iphone = _parse_time(metadata.get("com.apple.quicktime.creationdate", ""))
    if on_iphone is not None:  # Unlike `creation_time`, this survives trimming and sharing.
        return on_iphone

    in_utc = _parse_time(metadata.get("creation_time", ""))
    return None if in_utc is None else in_utc.astimezone()


def recording_date(path: Path, recorded_at: datetime | None) -> date | None:
    """The day of the time in a file's metadata, or else a day in its name, as in `VID-20240301-WA0007.mp4`."""
    if recorded_at is not None and recorded_at.year >= FIRST_PLAUSIBLE_YEAR:
        return recorded_at.date()

    for year, _, month, day in _DATE_IN_NAME.findall(path.stem):
        with suppress(ValueError):
            named = date(int(year), int(month), int(day))
            if named <= date.today():
                return named
    return None


def _parse_time(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    if moment.year < FIRST_PLAUSIBLE_YEAR:
        return None
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment
