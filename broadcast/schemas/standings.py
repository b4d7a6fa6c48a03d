"""An event's standings, and the report on a results file."""

from typing import Literal

from ...game.record import Frozen, Result
from .documents import Player, ResultType, TieBreak
from .messages import EventView, Person

POINTS: dict[Result, tuple[float, float]] = {
    "1-0": (1.0, 0.0),
    "0-1": (0.0, 1.0),
    "1/2-1/2": (0.5, 0.5),
    "0-0": (0.0, 0.0),
    "*": (0.0, 0.0),
}
"""White's and Black's, by result."""


def mirrored(result: Result) -> Result:
    """The result with the colours exchanged."""
    opposites: dict[Result, Result] = {"1-0": "0-1", "0-1": "1-0"}
    return opposites.get(result, result)


class RoundGame(Frozen):
    """A game or a bye. A bye has only `white`, and the result that would give White its points."""

    board: int | None
    game: int | None = None
    """The game's number on its board, if its moves were recorded."""
    white: int | None
    """A player's `id`, or null if the name is not known."""
    black: int | None
    result: Result
    type: ResultType
    match: int | None = None
    """The index of its team match in the round."""

    @property
    def players(self) -> list[int]:
        return [player for player in (self.white, self.black) if player is not None]

    def points_of(self, player: int) -> float:
        return POINTS[self.result][0 if player == self.white else 1]


class TeamMatch(Frozen):
    """Two teams' games in one round."""

    teams: tuple[str, str]
    """First the team that has White on the top board."""
    points: tuple[float, float]
    is_over: bool


class StandingsRound(Frozen):
    """A round's games, byes and team matches."""

    number: int
    has_begun: bool
    """False for an armed round, which does not count yet."""
    is_over: bool
    """Every game has a result, or a later round has begun."""
    games: tuple[RoundGame, ...]
    matches: tuple[TeamMatch, ...] = ()


class PlayerStanding(Frozen):
    """A player's row in the standings."""

    id: int
    rank: int
    """Players who are level on everything share it."""
    person: Person
    points: float
    games: int
    """The rounds in which the player has a result, byes included."""
    tie_breaks: tuple[float, ...]


class TeamStanding(Frozen):
    """A team's row in the standings."""

    rank: int
    name: str
    match_points: int
    """Two for a match won, and one for a match drawn."""
    game_points: float
    won: int
    drawn: int
    lost: int


class TieBreakName(Frozen):
    """One of an event's tie-breaks."""

    code: TieBreak
    name: str


class Standings(Frozen):
    """An event's table and results, as far as one audience has seen them."""

    event: EventView
    round_robin: bool
    round: int | None
    """The last round that counts. Null before the first has begun."""
    tie_breaks: tuple[TieBreakName, ...]
    tie_breaks_round: int | None
    """The last round that counts for the tie-breaks, which wait until a round is over."""
    players: tuple[PlayerStanding, ...]
    teams: tuple[TeamStanding, ...]
    """Empty unless the rounds are made of team matches."""
    rounds: tuple[StandingsRound, ...]


class ResultLine(Frozen):
    """A game of a results file, or one of ours, under the players' real names."""

    white: str
    black: str | None
    result: Result
    type: ResultType


class ResultChange(Frozen):
    """A result that a file gives one of our games, or in place of one that was imported earlier."""

    round: int
    board: int | None
    game: int | None = None
    theirs: ResultLine
    ours: ResultLine | None = None
    plies: int = 0
    """How many plies of the game were recorded."""


class Disagreement(ResultChange):
    """A game about which the file and our record differ. Our record stands."""

    about: Literal["result", "forfeit", "colours", "opponent", "position"]
    location: str
    """Where the game is in the file, such as `line 7`."""


class ResultQuestion(Frozen):
    """A name in a results file that may be a known player's."""

    entrant: int
    """The number by which to answer."""
    name: str
    candidates: tuple[Player, ...]
    hidden: bool


class ResultsReport(Frozen):
    """What importing a results file changes, and where the file disagrees with our record."""

    rounds: tuple[int, ...]
    assumed_round: int | None
    """The round that was taken for games with no round number."""
    agreed: int
    """Results that we have already."""
    filled: tuple[ResultChange, ...]
    """Our games with no result, which get the file's."""
    added: int
    """Games and byes that we did not have."""
    replaced: tuple[ResultChange, ...]
    """Results from an earlier file that this one corrects."""
    disagreements: tuple[Disagreement, ...]
    new_players: tuple[str, ...]
    questions: tuple[ResultQuestion, ...]
    """These must be answered before the file can be imported."""
    warnings: tuple[str, ...]
