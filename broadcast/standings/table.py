"""Ranks the players of a crosstable."""

from collections import Counter

from ..schemas.standings import PlayerStanding, Standings, StandingsRound, TieBreakName
from .crosstable import Crosstable
from .teams import team_standings, teams_of, with_matches
from .tie_breaks import NAMES, tie_break_values, tie_breaks_of


def standings_of(crosstable: Crosstable, last_round: int | None = None) -> Standings:
    """The standings now, or as they were after the round with this number."""
    teams = teams_of(crosstable.people, crosstable.rounds)
    rounds = [with_matches(round_, teams) for round_ in crosstable.rounds] if teams else crosstable.rounds
    counted = [round_ for round_ in rounds if round_.has_begun and round_.number <= (last_round or round_.number)]
    finished = [round_ for round_ in counted if round_.is_over]
    codes = tie_breaks_of(crosstable.tournament)
    return Standings(
        event=crosstable.event,
        round_robin=crosstable.tournament.round_robin,
        round=counted[-1].number if counted else None,
        tie_breaks=tuple(TieBreakName(code=code, name=NAMES[code]) for code in codes),
        tie_breaks_round=finished[-1].number if finished else None,
        players=tuple(_ranked_players(crosstable, counted, finished)),
        teams=tuple(team_standings(teams, counted)),
        rounds=tuple(rounds),
    )


def _ranked_players(
    crosstable: Crosstable, counted: list[StandingsRound], finished: list[StandingsRound]
) -> list[PlayerStanding]:
    people = crosstable.people
    points = dict.fromkeys(people, 0.0)
    games = Counter[int]()
    for round_ in counted:
        for game in round_.games:
            for player in game.players:
                points[player] += game.points_of(player)
                games[player] += game.result != "*"

    codes = tie_breaks_of(crosstable.tournament)
    values = tie_break_values(crosstable.tournament, people, finished)
    if any(game.result != "*" for round_ in counted[len(finished) :] for game in round_.games):
        # Direct encounter gave places among those who were level before this round, and other players are level now.
        for player, row in values.items():
            values[player] = tuple(0.0 if code == "DE" else value for code, value in zip(codes, row, strict=True))

    def merit(player: int) -> tuple[float, ...]:
        """The lower, the better."""
        row = zip(codes, values[player], strict=True)
        return -points[player], *(value if code == "DE" else -value for code, value in row)

    # Only what outputs show may order level players, or the order would tell of a hidden player's rating or name.
    order = sorted(people, key=lambda player: (merit(player), -(people[player].rating or 0), people[player].name))
    ranks: dict[tuple[float, ...], int] = {}
    return [
        PlayerStanding(
            id=player,
            rank=ranks.setdefault(merit(player), place),
            person=people[player],
            points=points[player],
            games=games[player],
            tie_breaks=values[player],
        )
        for place, player in enumerate(order, 1)
    ]
