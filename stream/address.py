"""Camera addresses as people type them, and how to show one without its password."""

import re
from urllib.parse import quote

MASK = "***"

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:/+", re.IGNORECASE)
# A host, a port and a path. An @ in the path counts only after an =, as in ?password=p@ss.
_PLACE = re.compile(r"(\[[^\]/@]+\]|[\w.-]+)(:\d+)?([/?][^@=]*(=.*)?)?", re.DOTALL)
_SECRET_TAIL = re.compile(r"([?=]).+", re.DOTALL)


def _split(address: str) -> tuple[str, str, str]:
    """Scheme, login and place. URL parsers cut in the wrong spot when a password holds @, / or #."""
    scheme = match.group() if (match := _SCHEME.match(address)) else ""
    rest = address[len(scheme) :]
    starts = [0] + [index + 1 for index, letter in enumerate(rest) if letter == "@"]
    start = next((start for start in starts if _PLACE.fullmatch(rest, start)), starts[-1])
    return scheme, rest[: max(start - 1, 0)], rest[start:]


def redact(text: str) -> str:
    """An address without its login and parameters, either of which may hold a password. A plain path stays whole."""
    if not _SCHEME.match(text) and not re.search(r"^[^/\\]{2,}:.*@|(pass|pwd)\w*=", text, re.IGNORECASE | re.DOTALL):
        return text
    scheme, login, place = _split(text)
    if "@" in place or not _PLACE.fullmatch(place):
        return scheme + MASK  # Where the password ends is not certain.
    return scheme + (f"{MASK}@" if login else "") + _SECRET_TAIL.sub(rf"\1{MASK}", place)


def is_well_formed(address: str) -> bool:
    return _PLACE.fullmatch(_split(address)[2]) is not None


def escape_login(address: str) -> str:
    """The address as FFmpeg needs it. Escapes that are already there are kept."""
    scheme, login, place = _split(address)
    return scheme.lower() + (quote(login, safe=":%") + "@" if login else "") + place
