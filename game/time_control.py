"""Time controls as people write them, and as PGN does."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from .errors import BoardcastError

LEAST_BARE_SECONDS = 180
"""A time with no unit counts minutes below this and seconds from it on: `90+30` is 90 minutes, `180+2` three."""
MAX_SECONDS = 24 * 3600
MAX_INCREMENT = 600
MAX_MOVES = 200
MAX_PERIODS = 4
MAX_LENGTH = 300

_PGN_PERIOD = re.compile(r"(?:([0-9]+)/)?([0-9]+)(?:\+([0-9]+))?")
_END = r"(?![^\W\d])"
_HOURS = rf"(?:h|hrs?|hours?|std|stunden?|heures?|horas?|ore){_END}"
_MINUTES = rf"(?:(?:m|mn|mins?|minut\w*?|мин\w*?){_END}|')"
_SECONDS = rf'(?:(?:s|se[ckg]s?|se[ckg][ou]nd\w*?|сек\w*?){_END}|")'
_MOVES = rf"(?:moves?|mvs?|z[üu]e?ge?n?|coups?|jugadas|movimientos|mosse|zetten|lances|ход\w*?){_END}"
_NUMBER = re.compile(
    rf"(?P<sign>\+|\||(?<![^\W\d])(?:i|inc|incr|increment|d|delay){_END})?[\s.:]*(?P<value>[0-9]+(?:\.[0-9]+)?)\s*"
    rf"(?:(?P<hours>{_HOURS})|(?P<moves>{_MOVES})|(?P<minutes>{_MINUTES})|(?P<seconds>{_SECONDS}))?"
)
_FROM_MOVE = re.compile(
    rf"\b(?:from|ab|desde|dès|partir)\b[^0-9+]{{0,16}}([0-9]+)(?:st|\.|er)?(?:\s*{_MOVES})?|\bmove\s*(1)\b"
)


@dataclass
class Period:
    seconds: int
    moves: int | None = None
    """None for the rest of the game."""
    increment: int = 0


def parse_time_control(text: str) -> str:
    """PGN's form, in seconds, which reads back as itself. Raises BoardcastError for text that is no time control."""
    if text.strip() in ("", "-", "?"):
        return ""
    parts = []
    for period in periods_of(text):
        # A leading zero keeps a first period of under three minutes from being read back as minutes.
        zero = "0" * (not parts and period.seconds < LEAST_BARE_SECONDS)
        moves = f"{period.moves}/" if period.moves else ""
        parts.append(f"{moves}{zero}{period.seconds:02}{f'+{period.increment}' if period.increment else ''}")
    return ":".join(parts)


@lru_cache(maxsize=64)
def periods_of(text: str) -> tuple[Period, ...]:
    """Raises BoardcastError for text that is no time control."""
    periods = [] if len(text) > MAX_LENGTH else _from_pgn(text.strip()) or _from_words(_plain(text))
    fits = all(
        0 < period.seconds <= MAX_SECONDS
        and period.increment <= MAX_INCREMENT
        and (period is periods[-1] if period.moves is None else 0 < period.moves <= MAX_MOVES)
        for period in periods
    )
    if not fits or not 0 < len(periods) <= MAX_PERIODS:
        shown = " ".join(text.split())[:60]
        raise BoardcastError(f"“{shown}” is not a time control; write it as 90+30, 3+2 or 40/90+30, 30+30")
    return tuple(periods)


def _from_pgn(text: str) -> list[Period]:
    matches = [_PGN_PERIOD.fullmatch(part) for part in text.split(":")]
    parts = [match.groups() for match in matches if match]
    if len(parts) < len(matches):
        return []
    first = parts[0][1]
    if int(first) < LEAST_BARE_SECONDS and not (len(first) > 2 and first.startswith("0")):
        return []
    return [Period(int(time), int(moves) if moves else None, int(more or 0)) for moves, time, more in parts]


def _plain(text: str) -> str:
    """Lower case, with one spelling of quotes, and with hours and minutes as one number."""
    text = re.sub("[\u2018\u2019\u2032\u00b4`]", "'", text.lower())
    text = re.sub("''|[\u201c\u201d\u2033]", '"', text)
    text = re.sub(rf"(?<![0-9/])([0-9]),([0-9])(?=\s*(?:{_HOURS}|{_MINUTES}))", r"\1.\2", text)
    for hours_and_minutes in (
        r"(?<![0-9+])([0-9]):([0-5][0-9])(?::00)?(?![0-9/])(?:\s*h\b)?",
        rf"(?<![0-9.])([0-9])\s*{_HOURS}\s*([0-5][0-9])(?!\s*(?:[0-9]|{_MOVES}|{_SECONDS}))(?:\s*{_MINUTES})?",
    ):
        text = re.sub(hours_and_minutes, lambda match: f"{int(match[1]) * 60 + int(match[2])} min ", text)
    return re.sub(r"\bafter move\s*([0-9]+)", r"\1 moves", text)


def _from_words(text: str) -> list[Period]:
    start = _FROM_MOVE.search(text)
    increment_from = int(start[1] or start[2]) if start else 1
    text = _FROM_MOVE.sub(" ", text)
    numbers = list(_NUMBER.finditer(text))
    if re.search(r"[-*]\s*[0-9]", re.sub(r"\s-\s", " ", text)) or not _speaks_of_time(text, numbers):
        return []
    counts = _move_counts(text, numbers)
    times = [number for number in numbers if number not in counts]
    periods: list[Period] = []
    for number, following in zip(times, [*times[1:], None], strict=False):
        value = float(number["value"])
        # In `40/90+30+30` only the last number is an increment.
        if periods and _adds(number) and (number["seconds"] or not (following and _adds(following))):
            if periods[-1].increment or not value.is_integer():
                return []
            periods[-1].increment = int(value)
        else:
            in_seconds = number["seconds"] or (not number["minutes"] and value >= LEAST_BARE_SECONDS)
            periods.append(Period(round(value * (3600 if number["hours"] else 1 if in_seconds else 60))))
    if len(counts) > len(periods):
        return []
    for period, count in zip(periods, counts, strict=False):
        period.moves = int(float(count["value"]))
    if not any(period.increment for period in periods[:-1]):  # said once, at the end, it holds throughout
        first_move = 1
        for period in periods[:-1]:
            period.increment = periods[-1].increment * (first_move >= increment_from)
            first_move += period.moves or 0
    return periods


def _speaks_of_time(text: str, numbers: list[re.Match[str]]) -> bool:
    """`90` and `G/90` do; `Round 3` does not."""
    return (
        len(numbers) != 1 or _has_time_unit(numbers[0]) or bool(re.fullmatch(r"\s*(g|game|sd)?[/\s]*[0-9.]+\s*", text))
    )


def _has_time_unit(number: re.Match[str]) -> bool:
    return bool(number["hours"] or number["minutes"] or number["seconds"])


def _adds(number: re.Match[str]) -> bool:
    return bool(number["seconds"] or (number["sign"] and not _has_time_unit(number)))


def _move_counts(text: str, numbers: list[re.Match[str]]) -> list[re.Match[str]]:
    """Those that say so, and one side of each slash: `40/90` and `90/40` both mean 40 moves in 90 minutes."""
    counts = {number for number in numbers if number["moves"]}
    for left, right in pairwise(numbers):
        if text[left.end() : right.start("value")].strip() == "/" and not counts & {left, right}:
            backwards = _has_time_unit(left) or float(left["value"]) > 60 >= float(right["value"])
            counts.add(right if backwards and not _has_time_unit(right) else left)
    return [number for number in numbers if number in counts]
