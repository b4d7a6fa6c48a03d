"""What a clock sends: a word, `name=value` pairs or a JSON object."""

import json
import re
from typing import Any, Literal

import chess

from ...game.errors import BoardcastError
from ...game.hall_clock import Signal
from .link import MAX_PAYLOAD

OLDEST = 3600.0
"""Seconds: the greatest `age`."""
HOURS_SHOWN_FROM = 20 * 60
"""With this much time or more, clocks show hours and minutes where they would otherwise show minutes and seconds."""

_SIDES = {"white": chess.WHITE, "w": chess.WHITE, "black": chess.BLACK, "b": chess.BLACK}
_ORDERS: dict[str, Literal["start", "pause", "resume"]] = {"start": "start", "pause": "pause", "resume": "resume"}
_STOPPED = ("none", "")
_NAMES = {"press": "side", "pressed": "side", "event": "side", "w": "white", "b": "black", "seq": "id"}
_NAME = re.compile(r"(white|black|w|b|age)[_-]?(?:time|clock)?[_-]?(ms|millis|milliseconds|s|secs?|seconds)?")
_WORD = re.compile(r"""["']?([a-z_][\w-]*)["']?(?:\s*[=:]\s*["']?((?:[^\s,;&"']|,\d)*(?: ?m?s\b)?)["']?)?[\s,;&]*""")
_TIME = re.compile(
    r"(?:(?:(\d{1,2}):(?=[0-5]\d:))?(\d{1,3}):(?=[0-5]\d(?!\d)))?(\d{1,9}(?:\.\d+|,\d{1,2})?) ?(ms|s)?", re.ASCII
)
_EXAMPLE = 'send white, or {"side":"white","white":5398,"black":5400}'


def parse_signal(payload: bytes, most: float) -> Signal:
    """`most` is the most seconds that the clock could show. Raises BoardcastError rather than guess."""
    fields = _fields(payload)
    seconds = {name: _seconds(name, *fields[name], most) for name in ("white", "black", "age") if name in fields}
    age, name = seconds.pop("age", 0.0), "side" if "side" in fields else "running"
    if name not in fields:
        raise BoardcastError(f"it does not say who pressed; {_EXAMPLE}")
    word = fields[name][0]
    if name == "running" and word in _STOPPED:
        return Signal("pause", age=age)
    if name == "side" and word in _ORDERS:
        return Signal(_ORDERS[word], age=age)
    if word not in _SIDES:
        raise BoardcastError(f"{name} must be white or black")
    side = _SIDES[word] == (name == "side")
    left, other = (seconds.get(chess.COLOR_NAMES[each]) for each in (side, not side))
    if name == "running" and left is None:
        raise BoardcastError("running needs the time of the player whose clock stands")
    return Signal("press" if name == "side" else "running", side, left, other, age, fields.get("id", (None,))[0])


def _fields(payload: bytes) -> dict[str, tuple[str, str]]:
    """Each value, in lower case, with the unit that its name gave it."""
    if len(payload) > MAX_PAYLOAD:
        raise BoardcastError(f"it is longer than {MAX_PAYLOAD} bytes")
    try:
        text = payload.decode(json.detect_encoding(payload)).strip(" \t\r\n\0").lower()  # C may send its string's end.
        pairs = _members(text) if text.startswith("{") and text.endswith("}") else _words(text)
    except ValueError:
        raise BoardcastError(f"it is neither JSON nor name=value pairs; {_EXAMPLE}") from None
    fields: dict[str, tuple[str, str]] = {}
    for written, value in pairs:
        name, unit = match.groups("") if (match := _NAME.fullmatch(written.strip())) else (written.strip(), "")
        name = _NAMES.get(name, name)
        if value is not None or name == "running":
            given = "" if value is None else str(value).strip(), unit
            if fields.setdefault(name, given) != given and name in ("side", "running", "white", "black", "age"):
                raise BoardcastError(f"it gives {name} twice")
    return fields


def _members(text: str) -> list[tuple[str, Any]]:
    try:
        return json.loads(text, object_pairs_hook=list)
    except ValueError:  # JSON that is put together by hand may have a last comma, or other quotes.
        return _words(text[1:-1].strip())


def _words(text: str) -> list[tuple[str, str]]:
    pairs, position = [], 0
    while position < len(text):
        if not (match := _WORD.match(text, position)):
            raise ValueError
        pairs.append(("side", match[1]) if match[2] is None else (match[1], match[2]))
        position = match.end()
    return pairs


def _seconds(name: str, value: str, unit: str, most: float) -> float:
    if not (match := _TIME.fullmatch(value)):
        raise BoardcastError(f"{name} is not a time; send seconds, h:mm:ss, or milliseconds as {name}_ms")
    hours, minutes, last = (float((part or "0").replace(",", ".")) for part in match.groups()[:3])
    units = {each.startswith("m") for each in (unit, match[4]) if each}
    if len(units) > 1 or (True in units and match[2]):
        raise BoardcastError(f"{name} mixes its units")
    if (
        match[2]
        and not match[1]
        and most > HOURS_SHOWN_FROM
        and match[3].isdigit()
        and (minutes * 60 + last) * 60 <= most
    ):
        raise BoardcastError(f"{name} could be hours and minutes, or minutes and seconds; send h:mm:ss")
    seconds = last / 1000 if True in units else hours * 3600 + minutes * 60 + last
    if name == "age" and seconds > OLDEST:
        raise BoardcastError("it is more than an hour old")
    if name != "age" and seconds > most:
        raise BoardcastError(f"{name} is more time than the clock could have; send milliseconds as {name}_ms")
    return seconds
