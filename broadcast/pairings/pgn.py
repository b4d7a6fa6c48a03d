"""Reads pairings from the tags of PGN games.

This does not use python-chess, which runs games together when a pairing program leaves out the
moves or the blank lines.
"""

import re
from collections.abc import Iterator

from .parsed import ParsedFile, ParsedGame, ParsedPlayer, common_value, site_unless_url
from .upload import UploadedFile

Tags = dict[str, str]
"""A game's tags, by their names in lower case."""

_TAG = re.compile(r'\s*\[\s*(\w+)\s+["“]((?:\\.|[^\\]){0,1000}?)["”]\s*\]')
_EVENT_OR_WHITE_TAG = re.compile(r'^[ \t]*\[ *(?:Event|White) +["“]', re.MULTILINE | re.IGNORECASE)
_ONCE_PER_GAME = ("event", "round", "white", "black")
"""If one of these tags comes again, the next game has begun."""


def is_pgn(file: UploadedFile) -> bool:
    return bool(_EVENT_OR_WHITE_TAG.search(file.text))


def read_pgn(file: UploadedFile) -> ParsedFile:
    parsed = ParsedFile()
    for line_number, tags in _split_games(file.text, parsed.warnings):
        has_player = "white" in tags or "black" in tags
        is_first_part = tags.get("part", "1/").partition("/")[0] == "1"
        if has_player and is_first_part:
            parsed.add(parse_game(line_number, tags))

    # Lichess puts the players' names into each game's Event, so those events always differ.
    events = [game.event for game in parsed.games if game.white.name not in game.event]
    if len(set(events)) > 1 and not common_value(events):
        parsed.warnings.append(f"the games are from {len(set(events))} different events or sections")
    return parsed


def _split_games(text: str, warnings: list[str]) -> Iterator[tuple[int, Tags]]:
    """Yield the number of each game's first line, and its tags."""
    first_line = 0
    tags: Tags = {}
    is_after_moves = False
    for line_number, line in enumerate(text.split("\n"), 1):
        line_tags, rest = _leading_tags(line)
        for name, value in line_tags:
            is_repeated = name in tags and name in _ONCE_PER_GAME
            if tags and (is_after_moves or is_repeated):
                yield first_line, tags
                tags = {}
            if not tags:
                first_line = line_number
            is_after_moves = False
            tags[name] = value

        if re.match(r"\[\s*[A-Z]", rest):
            warnings.append(f"line {line_number}: a tag is broken, and was skipped")
        elif rest and not rest.startswith(("%", ";")):
            is_after_moves = True
    if tags:
        yield first_line, tags


def _leading_tags(line: str) -> tuple[list[tuple[str, str]], str]:
    """Return the names and values of the tags that a line starts with, and the rest of the line."""
    tags: list[tuple[str, str]] = []
    position = 0
    while True:
        match = _TAG.match(line, position)
        if match is None:
            return tags, line[position:].strip()
        unescaped = re.sub(r'\\([\\"])', r"\1", match[2])
        tags.append((match[1].lower(), unescaped))
        position = match.end()


def parse_game(line_number: int, tags: Tags) -> ParsedGame:
    return ParsedGame(
        location=f"line {line_number}",
        white=_parse_player(tags, "white"),
        black=_parse_player(tags, "black"),
        round=tags.get("round", ""),
        board=tags.get("board", ""),
        result=tags.get("result", ""),
        result_type="forfeit" if tags.get("termination", "").lower() in ("unplayed", "forfeit") else None,
        event=_first_value(tags, "broadcastname", "event"),
        site=site_unless_url(tags.get("site", "")),
        time_control=tags.get("timecontrol", ""),
    )


def _parse_player(tags: Tags, colour: str) -> ParsedPlayer:
    return ParsedPlayer(
        name=tags.get(colour) or "?",
        title=tags.get(f"{colour}title", ""),
        rating=_first_value(tags, f"{colour}elo", f"{colour}rating"),
        fide_id=tags.get(f"{colour}fideid", ""),
        federation=_first_value(tags, f"{colour}fed", f"{colour}country"),
        team=tags.get(f"{colour}team", ""),
    )


def _first_value(tags: Tags, *names: str) -> str:
    """Return the value of the first of these tags that has one."""
    for name in names:
        if tags.get(name):
            return tags[name]
    return ""
