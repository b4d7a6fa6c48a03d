"""Finds the team matches in an event's rounds, and ranks the teams."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from ..schemas.messages import Person
from ..schemas.standings import StandingsRound, TeamMatch, TeamStanding


def teams_of(people: Mapping[int, Person], rounds: Sequence[StandingsRound]) -> dict[int, str]:
    """Each player's team. It is empty unless the rounds are made of matches, as where `team` only names a club.

    A hidden player comes with no team, so theirs is taken to be the one that their opponent's team is playing.
    """
    teams = {player: person.team for player, person in people.items() if person.team}
    opponents = [_opposing_teams(round_, teams) for round_ in rounds]
    if not _are_matches(opponents):
        return {}

    inferred: dict[int, str] = {}
    for round_, opposing in zip(rounds, opponents, strict=True):
        for game in round_.games:
            if game.white is None or game.black is None:
                continue
            for player, opponent in ((game.white, game.black), (game.black, game.white)):
                if player not in teams and teams.get(opponent) in opposing:
                    (inferred[player],) = opposing[teams[opponent]]
    return teams | inferred


def with_matches(round_: StandingsRound, teams: Mapping[int, str]) -> StandingsRound:
    """The round with its matches. A player with no opponent scores for their team if it has a match."""
    pairs: list[tuple[str, str]] = []
    index_of: dict[str, int] = {}
    for game in round_.games:
        sides = [teams[player] for player in game.players if player in teams]
        if len(set(sides)) == 2 and index_of.keys().isdisjoint(sides):
            index_of |= dict.fromkeys(sides, len(pairs))
            pairs.append((sides[0], sides[1]))

    points = defaultdict[str, float](float)
    unfinished: set[int] = set()
    games = list(round_.games)
    for place, game in enumerate(games):
        players = [player for player in game.players if teams.get(player) in index_of]
        if not players or game.type == "bye":  # A reserve who sits out.
            continue
        match = index_of[teams[players[0]]]
        games[place] = game.model_copy(update={"match": match})
        for player in players:
            points[teams[player]] += game.points_of(player)
        if game.result == "*":
            unfinished.add(match)

    matches = tuple(
        TeamMatch(teams=pair, points=(points[pair[0]], points[pair[1]]), is_over=index not in unfinished)
        for index, pair in enumerate(pairs)
    )
    return round_.model_copy(update={"games": tuple(games), "matches": matches})


def team_standings(teams: Mapping[int, str], rounds: Sequence[StandingsRound]) -> list[TeamStanding]:
    """Rank the teams by match points, which a match gives once it is over, and then by game points."""
    game_points = dict.fromkeys(sorted(set(teams.values())), 0.0)
    won, drawn, lost = Counter[str](), Counter[str](), Counter[str]()
    for round_ in rounds:
        for match in round_.matches:
            for team, own, other in zip(match.teams, match.points, match.points[::-1], strict=True):
                game_points[team] += own
                if not match.is_over:
                    continue
                if own > other:
                    won[team] += 1
                elif own == other and own > 0:
                    drawn[team] += 1
                else:
                    lost[team] += 1

    scores = {team: (2 * won[team] + drawn[team], points) for team, points in game_points.items()}
    return [
        TeamStanding(
            rank=1 + sum(other > scores[team] for other in scores.values()),
            name=team,
            match_points=scores[team][0],
            game_points=game_points[team],
            won=won[team],
            drawn=drawn[team],
            lost=lost[team],
        )
        for team in sorted(scores, key=lambda team: scores[team], reverse=True)
    ]


def _opposing_teams(round_: StandingsRound, teams: Mapping[int, str]) -> dict[str, Counter[str]]:
    """For each team, on how many boards it meets each other team."""
    opposing = defaultdict[str, Counter[str]](Counter)
    for game in round_.games:
        sides = [teams[player] for player in game.players if player in teams]
        if len(sides) == 2:
            opposing[sides[0]][sides[1]] += 1
            opposing[sides[1]][sides[0]] += 1
    return dict(opposing)


def _are_matches(opponents: Sequence[Mapping[str, Counter[str]]]) -> bool:
    """Whether no team meets itself or two others in a round, and some two teams meet on several boards."""
    meetings = [(team, others) for opposing in opponents for team, others in opposing.items()]
    if any(team in others or len(others) > 1 for team, others in meetings):
        return False
    return any(others.total() > 1 for _, others in meetings)
