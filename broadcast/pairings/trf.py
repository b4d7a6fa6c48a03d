"""Reads pairings from FIDE's tournament report file, TRF16 or TRF26.

Each line starts with a three-digit record type. A player's line, `001`, has fixed columns, and ends
with the opponent, colour and result of each round.
"""

import re
import unicodedata
from dataclasses import dataclass

from ...game.clock.time_control import MIN_BARE_SECONDS
from ...game.errors import BoardcastError
from ..schemas.documents import ResultType
from ..schemas.requests import MAX_ROUND
from .parsed import ParsedFile, ParsedGame, ParsedPlayer, check_row_count, quoted, site_unless_url
from .upload import UploadedFile

_EVENT_RECORD = "012"
_SITE_RECORD = "022"
_TIME_CONTROL_TEXT_RECORD = "122"
_TIME_CONTROL_RECORD = "222"

_PLAYER_LINE = re.compile(r"^001 +[0-9]+ ", re.MULTILINE)
_PLAYER_COLUMNS = re.compile(r"001 [ 0-9]{4} .{38} [ 0-9]{4} .{3} .{11} .{10} [ 0-9.,]{4} [ 0-9]{4} ")
_ROUND_COLUMNS = re.compile(r"([ 0-9]{4}) ([wb -]) ([-+10=wdlhfuz* ])  ")
_FIRST_ROUND_COLUMN = 91
_ROUND_WIDTH = 10
# The two kinds of team record have different columns.
_TEAM_NAME_COLUMNS = {"013": slice(4, 36), "310": slice(8, 40)}
_FIRST_TEAM_PLAYER_COLUMN = {"013": 36, "310": 73}

_POINTS = dict.fromkeys("1+wfu", 1.0) | dict.fromkeys("=dh", 0.5)
_BYE_RESULTS = "hfu+1="
_ABSENCE_RESULTS = "z-0"
_SCORES = dict.fromkeys("1wfu", "1") | dict.fromkeys("=dh", "½") | dict.fromkeys("0lz", "0") | {"+": "+", "-": "-"}
"""A player's side of a result, by its code."""
_OPPOSITE_SCORES = {"1": "0", "½": "½", "0": "1", "+": "-", "-": "+"}
_OLD_TITLES = {"g": "GM", "m": "IM", "f": "FM", "c": "CM", "wg": "WGM", "wm": "WIM", "wf": "WFM", "wc": "WCM"}
_OLD_TITLES |= {"gf": "WGM", "mf": "WIM", "ff": "WFM", "cf": "WCM"}  # French programs put "féminin" last.


@dataclass(frozen=True)
class _TrfRound:
    """One round in a player's line."""

    opponent: int = 0
    """The opponent's starting rank, or 0 if there is none."""
    colour: str = " "
    result: str = " "


@dataclass
class _TrfPlayer:
    line_number: int
    rank: int
    details: ParsedPlayer
    rounds: list[_TrfRound]
    team_position: tuple[int, int] | None = None
    """The team's position in the file, and the player's position in the team."""

    def in_round(self, round_index: int) -> _TrfRound:
        return self.rounds[round_index] if round_index < len(self.rounds) else _TrfRound()

    def score_before(self, round_index: int) -> float:
        return sum(_POINTS.get(round_.result, 0.0) for round_ in self.rounds[:round_index])


_PlayerPair = tuple[_TrfPlayer, _TrfPlayer]
"""White and Black."""


def is_trf(file: UploadedFile) -> bool:
    if not _PLAYER_LINE.search(file.text):
        return False
    return bool(re.search(r"^(?:012 |001 .{80})", file.text, re.MULTILINE))


def read_trf(file: UploadedFile) -> ParsedFile:
    players: dict[int, _TrfPlayer] = {}
    teams: list[tuple[str, list[int]]] = []
    records: dict[str, str] = {}
    for line_number, line in enumerate(file.text.replace("\xa0", " ").split("\n"), 1):
        record_type = line[:3]
        if _PLAYER_LINE.match(line):
            _add_player(players, _parse_player(line_number, line))
        elif record_type in _TEAM_NAME_COLUMNS:
            teams.append(_parse_team(record_type, line))
        else:
            records.setdefault(record_type, line[4:].strip())

    for team_index, (team_name, ranks) in enumerate(teams):
        for board_index, rank in enumerate(ranks):
            if rank in players:
                players[rank].details.team = team_name
                players[rank].team_position = (team_index, board_index)

    parsed = ParsedFile(
        event=records.get(_EVENT_RECORD, ""),
        site=site_unless_url(records.get(_SITE_RECORD, "")),
        time_control=_time_control(records),
    )
    for round_index in range(max(len(player.rounds) for player in players.values())):
        _add_round(parsed, players, round_index)
    if not any(game.black.name for game in parsed.games):
        raise BoardcastError("this TRF file lists players but no pairings; export it after pairing the round")

    order = "the order of the teams" if teams else "FIDE's order"
    parsed.board_warnings.append(f"TRF has no board numbers: these follow {order}, so check them against the hall's")
    return parsed


def _add_player(players: dict[int, _TrfPlayer], player: _TrfPlayer) -> None:
    if player.rank in players:
        earlier_line = players[player.rank].line_number
        raise BoardcastError(f"lines {earlier_line} and {player.line_number} both have the starting rank {player.rank}")
    players[player.rank] = player
    check_row_count(len(players))


def _parse_team(record_type: str, line: str) -> tuple[str, list[int]]:
    """Return a team's name, and its players' starting ranks in board order."""
    name = line[_TEAM_NAME_COLUMNS[record_type]].strip()
    ranks = re.findall(r"[0-9]{1,4}", line[_FIRST_TEAM_PLAYER_COLUMN[record_type] :])
    return name, [int(rank) for rank in ranks]


def _time_control(records: dict[str, str]) -> str:
    """Return the time control from record 222, in PGN's form, or else from 122, which is free text."""
    encoded = re.fullmatch(r"((?:[0-9]+/)?)([0-9]{1,6})((?:[+:][0-9+:/]+)?)", records.get(_TIME_CONTROL_RECORD, ""))
    if encoded is None:
        # FIDE's own example writes 100 minutes for 40 moves as 100'x40mm.
        free_text = records.get(_TIME_CONTROL_TEXT_RECORD, "")
        return re.sub(r"' ?x ?([0-9]+)(?:mm)?", r"' \1 moves ", free_text).strip()

    moves, seconds, rest = encoded.groups()
    if int(seconds) < MIN_BARE_SECONDS:
        # This record always counts seconds. A leading zero keeps them from being read as minutes.
        return f"{moves}0{int(seconds):02}{rest}"
    return encoded[0]


def _parse_player(line_number: int, line: str) -> _TrfPlayer:
    # An accent shifts the rest of the line if it is a character of its own, or if the program
    # counted columns in bytes. So the line is tried as it is, with accents composed, and as bytes.
    variants = (
        (line, False),
        (unicodedata.normalize("NFC", line), False),
        (line.encode().decode("latin-1"), True),
    )
    for text, counts_bytes in variants:
        text = text.rstrip().ljust(_FIRST_ROUND_COLUMN)
        rank = text[4:8]
        rounds = _parse_rounds(text)
        if rounds is None or not _PLAYER_COLUMNS.match(text) or not rank.strip().isdecimal():
            continue

        name = text[14:47]
        if counts_bytes:
            name = name.encode("latin-1").decode(errors="ignore")
        title = text[10:13].strip()
        details = ParsedPlayer(
            name=name.strip() or "?",
            title=_OLD_TITLES.get(title, title),
            rating=text[48:52],
            federation=text[53:56],
            fide_id=text[57:68],
            start_number=rank,
        )
        return _TrfPlayer(line_number, int(rank), details, rounds)
    raise BoardcastError(f"line {line_number} does not keep to TRF's columns; export the file again: {quoted(line)}")


def _parse_rounds(line: str) -> list[_TrfRound] | None:
    """Read the rounds of a player's line. Returns None if they do not keep to the columns."""
    rounds: list[_TrfRound] = []
    for start in range(_FIRST_ROUND_COLUMN, len(line), _ROUND_WIDTH)[:MAX_ROUND]:
        match = _ROUND_COLUMNS.fullmatch(line[start : start + _ROUND_WIDTH].ljust(_ROUND_WIDTH).lower())
        if match is None:
            return None
        opponent = match[1].replace(" ", "")
        rounds.append(_TrfRound(int(opponent) if opponent else 0, match[2], match[3]))
    return rounds


def _add_round(parsed: ParsedFile, players: dict[int, _TrfPlayer], round_index: int) -> None:
    round_number = str(round_index + 1)
    pairs: list[_PlayerPair] = []
    byes: list[_TrfPlayer] = []
    for player in players.values():
        own_round = player.in_round(round_index)
        if not own_round.opponent:
            if own_round.result in _BYE_RESULTS:
                byes.append(player)
            elif own_round.result in _ABSENCE_RESULTS:
                parsed.absences.append(_bye(player, round_index))
            continue

        opponent = players.get(own_round.opponent)
        if opponent is None or not _show_same_game(player, opponent, round_index):
            parsed.warnings.append(
                f"line {player.line_number}: in round {round_number}, player {own_round.opponent} "
                "does not show the same game, so it was left out"
            )
        elif _has_white(player, opponent, round_index):
            pairs.append((player, opponent))

    pairs.sort(key=lambda pair: (_match_order(pair), _board_order(pair, round_index)))
    for white, black in pairs:
        white_code = white.in_round(round_index).result
        game = ParsedGame(f"line {white.line_number}", white.details, black.details, round=round_number)
        game.result = _game_result(white_code, black.in_round(round_index).result)
        if white_code in "wdl":
            game.result_type = "unrated_game"
        parsed.add(game)
    for player in byes:
        parsed.add(_bye(player, round_index))


def _bye(player: _TrfPlayer, round_index: int) -> ParsedGame:
    code = player.in_round(round_index).result
    result_type: ResultType = "allocated_bye" if code in "u+1" else "bye"
    location = f"line {player.line_number}"
    return ParsedGame(
        location, player.details, ParsedPlayer(), str(round_index + 1), result=_SCORES[code], result_type=result_type
    )


def _show_same_game(player: _TrfPlayer, opponent: _TrfPlayer, round_index: int) -> bool:
    if opponent is player or opponent.in_round(round_index).opponent != player.rank:
        return False
    colours = player.in_round(round_index).colour + opponent.in_round(round_index).colour
    return colours not in ("ww", "bb")


def _has_white(player: _TrfPlayer, opponent: _TrfPlayer, round_index: int) -> bool:
    own_colour = player.in_round(round_index).colour
    opponent_colour = opponent.in_round(round_index).colour
    if own_colour in " -" and opponent_colour in " -":  # A forfeit may have no colours.
        return player.rank < opponent.rank
    return own_colour == "w" or opponent_colour == "b"


def _game_result(white_code: str, black_code: str) -> str:
    """Write a result from both players' codes. If only one has a code, the other's follows from it."""
    white = _SCORES.get(white_code, "")
    black = _SCORES.get(black_code, "")
    if not white and not black:
        return ""
    return f"{white or _OPPOSITE_SCORES[black]}:{black or _OPPOSITE_SCORES[white]}"


def _match_order(pair: _PlayerPair) -> tuple[int, int]:
    """Return a sort key that keeps a team match's boards together. Individuals' games all tie."""
    white, black = pair
    if white.team_position is None or black.team_position is None:
        return -1, 0
    return min(white.team_position, black.team_position)


def _board_order(pair: _PlayerPair, round_index: int) -> tuple[float, float, int]:
    """Return FIDE's sort key: the higher score, then the sum of scores, then the leader's rank."""
    leader, other = sorted(pair, key=lambda player: (-player.score_before(round_index), player.rank))
    higher_score = leader.score_before(round_index)
    total_score = higher_score + other.score_before(round_index)
    return -higher_score, -total_score, leader.rank
