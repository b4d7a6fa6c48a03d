"""Writes an event as FIDE's tournament report file, TRF16."""

from collections import Counter
from collections.abc import Mapping
from datetime import date
from itertools import count

from anyascii import anyascii

from ...game.errors import BoardcastError
from ..schemas.documents import one_line
from ..schemas.messages import Person
from ..schemas.standings import PlayerStanding, RoundGame, StandingsRound
from .crosstable import Crosstable
from .table import standings_of
from .teams import teams_of

MAX_PLAYERS = 9999
NAME_WIDTH = 33
TEAM_NAME_WIDTH = 32
_TITLES = ("GM", "IM", "FM", "CM", "WGM", "WIM", "WFM", "WCM")
_CODES = {"game": "0=1", "unrated_game": "LDW", "forfeit": "-=+", "allocated_bye": "ZHU", "bye": "ZHF"}
"""The codes for no points, half a point and one point."""


def write_trf(crosstable: Crosstable, dates: Mapping[int, date]) -> str:
    """Write the rounds that have begun. `dates` are by round number. Raises BoardcastError if there are none."""
    standings = standings_of(crosstable)
    if standings.round is None or not standings.players:
        raise BoardcastError("no round with players has begun, so there is nothing to report")
    if len(standings.players) > MAX_PLAYERS:
        raise BoardcastError(f"TRF has room for {MAX_PLAYERS} players")

    tournament = crosstable.tournament
    ranks = starting_ranks(crosstable)
    teams = teams_of(crosstable.people, crosstable.rounds)
    begun = {round_.number: round_ for round_ in crosstable.rounds if round_.has_begun}
    numbers = range(1, standings.round + 1)
    system = "Round Robin" if tournament.round_robin else "Swiss-System"
    headers = {
        "012": tournament.name or "Unnamed event",
        "022": tournament.site,
        "042": f"{dates[1]:%Y/%m/%d}" if 1 in dates else "",
        "052": f"{dates[standings.round]:%Y/%m/%d}" if standings.round in dates else "",
        "062": str(len(ranks)),
        "072": str(sum(1 for person in crosstable.people.values() if person.rating)),
        "082": str(len(set(teams.values()))),
        "092": f"{'Team' if teams else 'Individual'}: {system}",
        "122": tournament.time_control,
    }
    lines = [f"{record} {_ascii(text)}" for record, text in headers.items() if text]
    if all(number in dates for number in numbers):
        lines.append("132".ljust(89) + "".join(f"  {dates[number]:%y/%m/%d}" for number in numbers))

    columns = [_round_column(begun.get(number), ranks) for number in numbers]
    for player in sorted(standings.players, key=lambda player: ranks[player.id]):
        results = "".join(f"  {column[player.id]}" for column in columns)
        lines.append(_player_columns(player, ranks[player.id]) + results)
    for team in sorted(set(teams.values())):
        members = sorted(ranks[player] for player in teams if teams[player] == team)
        name = _ascii(team)[:TEAM_NAME_WIDTH].ljust(TEAM_NAME_WIDTH)
        lines.append(f"013 {name}" + " ".join(f"{rank:4}" for rank in members))
    return "".join(f"{line}\r\n" for line in lines)


def starting_ranks(crosstable: Crosstable) -> dict[int, int]:
    """Number the players from 1 with no gaps. They keep the start numbers that fit, and the rest go by rating."""
    people = crosstable.people
    known = {player: number for player, number in crosstable.start_numbers.items() if player in people}
    uses = Counter(known.values())
    ranks = {player: number for player, number in known.items() if uses[number] == 1 and number <= len(people)}

    taken = set(ranks.values())
    free = (number for number in count(1) if number not in taken)
    others = [player for player in people if player not in ranks]
    others.sort(key=lambda player: (-(people[player].rating or 0), people[player].name, player))
    return ranks | dict(zip(others, free, strict=False))


def trf_name(person: Person) -> str:
    return _ascii(person.name)[:NAME_WIDTH].strip(", ") or "?"


def _ascii(text: str) -> str:
    """Some programs count TRF's columns in bytes, and others in characters. In ASCII they are the same."""
    return one_line(anyascii(text))


def _player_columns(player: PlayerStanding, starting_rank: int) -> str:
    """A player's line up to the first round. Sex and date of birth are not known."""
    person = player.person
    title = person.title.upper() if person.title.upper() in _TITLES else ""
    federation = _ascii(person.federation).upper()
    return (
        f"001 {starting_rank:4}  {title:>3} {trf_name(person):{NAME_WIDTH}} {person.rating or '':>4}"
        f" {federation if len(federation) == 3 else '':3} {person.fide_id or '':>11} {'':10}"
        f" {player.points:4.1f} {player.rank:4}"
    )


def _round_column(round_: StandingsRound | None, ranks: Mapping[int, int]) -> dict[int, str]:
    """Each player's opponent, colour and result. While a round is in play, nobody is reported absent from it."""
    is_in_play = round_ is not None and not round_.is_over
    column = dict.fromkeys(ranks, " " * 8 if is_in_play else "0000 - Z")
    for game in () if round_ is None else round_.games:
        for player in game.players:
            column[player] = _game_columns(game, player, ranks)
    return column


def _game_columns(game: RoundGame, player: int, ranks: Mapping[int, int]) -> str:
    half_points = int(2 * game.points_of(player))
    opponent, colour = (game.black, "w") if player == game.white else (game.white, "b")
    if opponent is None and game.result == "*":
        return " " * 8
    if opponent is None:  # A game against an unknown opponent cannot be rated, so it is written as a bye.
        return f"0000 - {_CODES['allocated_bye' if game.type == 'allocated_bye' else 'bye'][half_points]}"
    return f"{ranks[opponent]:4} {colour} {' ' if game.result == '*' else _CODES[game.type][half_points]}"
