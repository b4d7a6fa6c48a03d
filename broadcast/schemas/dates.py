"""Reads a date as people write it, into PGN's form: `2026.03.14`, or `2026.??.??` if only the year is known."""

import re
from contextlib import suppress
from datetime import date, datetime

from ...game.errors import BoardcastError

FIRST_YEAR = 1400

_UNAMBIGUOUS_FORMATS = ("%Y %m %d", "%Y%m%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_PARTIAL = re.compile(r"(?P<year>\d{4})(?: (?P<month>0?[1-9]|1[0-2]))?(?: (?:\?\??|00))*")
_YEAR_LAST = re.compile(r"(\d\d?) (\d\d?) (\d{4})")


def parse_date(text: str) -> str:
    """Return a date in PGN's form, or "" if it is blank or unknown. Raises BoardcastError if it is no one date."""
    words = " ".join(re.sub(r"[-./,]|(?<=\d)(?:st|nd|rd|th)\b", " ", text).split())
    if not words.strip("? "):
        return ""

    partial = _PARTIAL.fullmatch(words)
    if partial and int(partial["year"]) >= FIRST_YEAR:
        month = "??" if partial["month"] is None else partial["month"].zfill(2)
        return f"{partial['year']}.{month}.??"

    days = {day for day in _readings(words, has_dots="." in text) if day.year >= FIRST_YEAR}
    if len(days) == 1:
        return f"{days.pop():%Y.%m.%d}"
    problem = "could be day first or month first" if days else "is not a date"
    raise BoardcastError(f"{text.strip()[:40]!r} {problem}: write it as year-month-day, such as 2026-03-14")


def first_day_of(pgn_date: str) -> date | None:
    """The earliest day that a date in PGN's form can mean. None if it is unknown."""
    if not pgn_date:
        return None
    return date(*map(int, pgn_date.replace("??", "01").split(".")))


def _readings(words: str, *, has_dots: bool) -> list[date]:
    formats = _UNAMBIGUOUS_FORMATS
    if _YEAR_LAST.fullmatch(words):
        # Only countries that put the day first write dates with dots.
        formats = ("%d %m %Y",) if has_dots else ("%d %m %Y", "%m %d %Y")
    elif words.isdecimal() and len(words) != len("20260314"):
        return []

    days: list[date] = []
    for format_ in formats:
        with suppress(ValueError):
            days.append(datetime.strptime(words, format_).date())
    return days
