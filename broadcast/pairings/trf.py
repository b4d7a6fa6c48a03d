"""Pairings from FIDE's tournament report file, TRF16, which lists each player's opponents in fixed columns."""

import re
from dataclasses import dataclass

from ...game.errors import BoardcastError
from ..forms import MAX_ROUND
from .draft import Draft, Row, Side, check_length, quoted

_PLAYER_LINE = re.compile(r"^001 +[0-9]+ ", re.MULTILINE)
_ALIGNED = re.compile(r"001 [ 0-9]{4} .{38} [ 0-9]{4} .{3} .{11} .{10} [ 0-9.,]{4} [ 0-9]{4} ")
_ENTRY = re.compile(r"([ 0-9]{4}) ([wb -]) ([-+10=wdlhfuz* ])  ")
_FIRST_ENTRY = 91
_ENTRY_WIDTH = 10
_POINTS = dict.fromkeys("1+wfu", 1.0) | dict.fromkeys("=dh", 0.5)
_RESULTS = {"1": "1-0", "w": "1-0", "0": "0-1", "l": "0-1", "=": "½-½", "d": "½-½", "+": "+:-", "-": "-:+"}
_OLD_TITLES = {"g": "GM", "m": "IM", "f": "FM", "c": "CM", "wg": "WGM", "wm": "WIM", "wf": "WFM", "wc": "WCM"}


@dataclass(frozen=True)
class _Entry:
    opponent: int = 0
    colour: str = " "
    result: str = " "


@dataclass(frozen=True)
class _Player:
    line: int
    rank: int
    side: Side
    entries: list[_Entry]

    def entry(self, index: int) -> _Entry:
        return self.entries[index] if index < len(self.entries) else _Entry()

    def score_before(self, index: int) -> float:
        return sum(_POINTS.get(entry.result, 0.0) for entry in self.entries[:index])


def is_trf(text: str) -> bool:
    return bool(_PLAYER_LINE.search(text)) and bool(re.search(r"^(?:012 |001 .{80})", text, re.MULTILINE))


def read_trf(text: str) -> Draft:
    players: dict[int, _Player] = {}
    facts: dict[str, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if _PLAYER_LINE.match(line):
            player = _player(number, line)
            if (twin := players.setdefault(player.rank, player)) is not player:
                raise BoardcastError(f"lines {twin.line} and {number} both have the starting rank {player.rank}")
            check_length(len(players))
        else:
            facts.setdefault(line[:3], line[4:].strip())
    site = facts.get("022", "")
    draft = Draft(event=facts.get("012", ""), site="" if "://" in site else site, time_control=facts.get("122", ""))
    for index in range(max(len(player.entries) for player in players.values())):
        _add_round(draft, players, index)
    if not any(row.black.name for row in draft.rows):
        raise BoardcastError("this TRF file lists players but no pairings; export it after pairing the round")
    draft.warnings.append("TRF has no board numbers: these follow FIDE's order, so check them against the hall's")
    return draft


def _player(number: int, line: str) -> _Player:
    # Some programs count the columns in bytes, so that an accent shifts the rest of the line.
    layouts = ((line, False), (line.encode().decode("latin-1"), True))
    for text, in_bytes in layouts:
        text = text.rstrip().ljust(_FIRST_ENTRY)
        starts = range(_FIRST_ENTRY, min(len(text), _FIRST_ENTRY + _ENTRY_WIDTH * MAX_ROUND), _ENTRY_WIDTH)
        found = [_ENTRY.fullmatch(text[start : start + _ENTRY_WIDTH].ljust(_ENTRY_WIDTH).lower()) for start in starts]
        if _ALIGNED.match(text) and all(found) and text[4:8].strip().isdecimal():
            name = text[14:47].encode("latin-1").decode(errors="ignore") if in_bytes else text[14:47]
            title = text[10:13].strip()
            side = Side(name.strip() or "?", _OLD_TITLES.get(title, title), text[48:52], text[57:68], text[53:56])
            entries = [_Entry(int(entry[1].replace(" ", "") or 0), entry[2], entry[3]) for entry in found if entry]
            return _Player(number, int(text[4:8]), side, entries)
    raise BoardcastError(f"line {number} does not keep to TRF's columns; export the file again: {quoted(line)}")


def _add_round(draft: Draft, players: dict[int, _Player], index: int) -> None:
    pairs: list[tuple[_Player, _Player]] = []
    byes: list[_Player] = []
    for player in players.values():
        entry = player.entry(index)
        if not entry.opponent:
            byes += [player] * (entry.result in "hfu+1=")
            continue
        other = players.get(entry.opponent, player)
        colours = entry.colour + other.entry(index).colour
        if other is player or other.entry(index).opponent != player.rank or colours in ("ww", "bb"):
            draft.warnings.append(
                f"line {player.line}: in round {index + 1}, player {entry.opponent} does not show the same game, "
                "so it was left out"
            )
        elif colours[0] == "w" or colours[1] == "b" or (not colours.strip(" -") and player.rank < other.rank):
            pairs.append((player, other))  # a forfeit may have no colours
    pairs.sort(key=lambda pair: _board_order(pair, index))
    for white, black in pairs:
        results = white.entry(index).result + black.entry(index).result
        result = "-:-" if results == "--" else _RESULTS.get(results[0], "")
        draft.add(Row(f"line {white.line}", white.side, black.side, round=str(index + 1), result=result))
    for player in byes:
        draft.add(Row(f"line {player.line}", player.side, Side(), round=str(index + 1)))


def _board_order(pair: tuple[_Player, _Player], index: int) -> tuple[float, float, int]:
    """FIDE's: the higher score of the two, then their sum, then the starting rank of the one who has the higher."""
    higher, lower = sorted((-player.score_before(index), player.rank) for player in pair)
    return higher[0], higher[0] + lower[0], higher[1]
