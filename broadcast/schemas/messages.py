"""Everything that viewers are sent, over the websocket and by the public routes.

Within one version, fields and message types may be added, but none may change.
"""

from typing import Annotated, Literal

from pydantic import Field

from ...game.advice import Advice, NamedMove, Scale, Suggestion
from ...game.clock.estimate import Clocks
from ...game.events import (
    Assessed,
    Clocked,
    ClocksSet,
    GameStarted,
    MovePlayed,
    Noticed,
    Revised,
    Settled,
    Signed,
    StatusChanged,
)
from ...game.openings import Opening
from ...game.record import Frozen, Record, Result, Status
from .documents import RoundState

Embargo = Literal["none", "round_games", "all_games"]


class CameraState(Frozen):
    """Whether a board's source is working, and if not, why."""

    state: Literal["live", "lost", "ended", "none"]
    problem: str | None = None


class Person(Frozen):
    """A player as every output shows them. An alias comes with no other detail."""

    name: str
    title: str = ""
    rating: int | None = None
    fide_id: int | None = None
    federation: str = ""
    team: str = ""


class Sheet(Frozen):
    """The head of a scoresheet: the event, the round and the players."""

    event: str = ""
    site: str = ""
    date: str | None = None
    """The day of play in PGN's form, with `?` for what is unknown. Null if that is the day when it was recorded."""
    round: int | None = None
    time_control: str = ""
    rating_scale: Scale = "fide"
    white: Person | None = None
    black: Person | None = None


class GameDetails(Frozen):
    """What is shown of a game besides its record: position, PGN, players, opening and clocks."""

    fen: str
    san: str
    """The latest move."""
    pgn: str
    sheet: Sheet
    opening: Opening | None
    clocks: Clocks | None
    since: float
    """When the clock of the player to move was started, for this audience, in the server's Unix time."""


class GameView(GameDetails):
    """One game in full."""

    board: int
    started: float
    record: Record


class Lineup(Frozen):
    """How a board fits the present event and round, for pages that show those as their heading."""

    is_outdated: bool = False
    """The board's latest game is from before the present round or event, and is left out."""
    waiting: Sheet | None = None
    """The round's pairing, while there is no game to show."""
    next: Sheet | None = None
    """The pairing that comes next on this board."""


class BoardState(Frozen):
    """A board and its latest game. Until a game is seen, `record` and `fen` are null."""

    board: int
    seq: int
    """How many events the board has had."""
    fen: str | None = None
    san: str = ""
    pgn: str = ""
    sheet: Sheet | None = None
    opening: Opening | None = None
    clocks: Clocks | None = None
    since: float | None = None
    record: Record | None = None
    suggestions: tuple[Suggestion, ...] = ()
    """A summary of `advice`: the three likeliest moves at 1200, 1600 and 2000."""
    advice: Advice | None = None
    camera: CameraState
    lineup: Lineup = Lineup()


class GameSummary(Frozen):
    """One of a board's games, without its moves."""

    game: int
    started: float
    plies: int
    status: Status
    result: Result


class Listing(GameSummary):
    """A game in the archive."""

    board: int
    sheet: Sheet
    opening: Opening | None
    doubts: int
    signed: bool


class LegalMove(NamedMove):
    """A move that is legal in a position."""

    fen: str
    """The position after the move."""


class ArchivePage(Frozen):
    """One page of the games that a search found."""

    games: tuple[Listing, ...]
    more: bool
    """Whether there is another page."""


class RoundView(Frozen):
    """A round as an audience sees it."""

    id: int
    number: int
    state: RoundState
    """The state as this audience sees it: behind a delay, a round starts and closes late."""


class EventView(Frozen):
    """An event and its rounds as an audience sees them."""

    id: int
    name: str
    site: str
    time_control: str
    rating_scale: Scale
    delay_minutes: float
    """How far this audience is behind the hall. It is 0 for staff."""
    withhold_advice: bool
    """Whether suggestions and evaluations wait for a game's end. It is false for staff."""
    advice_embargo: Embargo = "none"
    """Which games get their suggestions and evaluations only once they have ended, for this audience."""
    pictures: bool
    """Whether this audience may see pictures."""
    rounds: tuple[RoundView, ...]
    current_round: int | None = None
    """The id of the round that this audience is watching: the live one, else the next armed one,
    else the last closed one."""
    logo: str | None = None
    """The path of the event's logo, if it has one."""


class Refusal(Frozen):
    """Why a request was refused."""

    detail: str
    """One sentence that names the cause."""
    code: str | None = None
    """`result_contradicts_board` for a result that needs `overrule`. Other refusals have none."""


class Message(Frozen):
    """The base of all websocket messages. `v` is the protocol's version."""

    v: Literal[1] = 1


class Snapshot(Message):
    """Replaces all that a viewer knows.

    A snapshot is the first message. Another follows a change of names, boards or settings, or is
    sent if the viewer has fallen too far behind.
    """

    type: Literal["snapshot"] = "snapshot"
    banner: str | None
    storing: bool
    event: EventView
    boards: tuple[BoardState, ...]


class TimeMessage(Message):
    """The server's Unix time, sent after the first snapshot and then every 15 seconds.

    If these messages stop, the connection is dead.
    """

    type: Literal["time"] = "time"
    now: float


class EventMessage(Message):
    """One event of the log. `seq` numbers a board's events without a gap."""

    board: int
    seq: int


class GameChange(GameDetails, EventMessage):
    """An event, together with how its game stands afterwards."""


class GameMessage(GameStarted, GameChange):
    """A new game, which replaces the board's previous one."""


class MoveMessage(MovePlayed, GameChange):
    """One more ply. It is provisional until it is settled."""


class RevisionMessage(Revised, GameChange):
    """The moves changed: keep the first `index` plies, and append these. A takeback has none."""


class StatusMessage(StatusChanged, GameChange):
    """The game's status or result changed."""


class ClockMessage(Clocked, GameChange):
    """A clock in the hall reported how much time a player had left after a ply."""


class ClockSettingsMessage(ClocksSet, GameChange):
    """An arbiter set, paused or restarted the estimated clocks."""


class AssessmentMessage(Assessed, EventMessage):
    """Later pictures changed how certain a ply is."""


class SettledMessage(Settled, EventMessage):
    """The number of settled plies changed."""


class NoticeMessage(Noticed, EventMessage):
    """Something that viewers should know about the game, such as a mirrored picture."""


class SignedMessage(Signed, EventMessage):
    """An arbiter signed the game off, or withdrew the sign-off.

    A later move, revision or change of status also withdraws it.
    """


class WithheldMessage(EventMessage):
    """Sent in place of an event that is not shown: one of a warm-up, or one revised within the delay."""

    type: Literal["withheld"] = "withheld"


class AdviceMessage(Message):
    """Suggestions and an evaluation for the board's present position.

    The message may come twice: first at once, and again with a line, an evaluation and traps.
    """

    type: Literal["advice"] = "advice"
    board: int
    advice: Advice


class SuggestionsMessage(Message):
    """A summary of the advice: the three likeliest moves at 1200, 1600 and 2000."""

    type: Literal["suggestions"] = "suggestions"
    board: int
    fen: str
    suggestions: tuple[Suggestion, ...]


class LineupMessage(Message):
    """A board's lineup changed with its game."""

    type: Literal["lineup"] = "lineup"
    board: int
    lineup: Lineup


class CameraMessage(Message):
    """The camera's state changed."""

    type: Literal["camera"] = "camera"
    board: int
    camera: CameraState


class StorageMessage(Message):
    """Whether the server can store events. While it cannot, it holds them back."""

    type: Literal["storage"] = "storage"
    storing: bool


MESSAGE_OF_EVENT: dict[type, type[EventMessage]] = {
    GameStarted: GameMessage,
    MovePlayed: MoveMessage,
    Revised: RevisionMessage,
    StatusChanged: StatusMessage,
    Clocked: ClockMessage,
    ClocksSet: ClockSettingsMessage,
    Assessed: AssessmentMessage,
    Settled: SettledMessage,
    Noticed: NoticeMessage,
    Signed: SignedMessage,
}

AnyMessage = Annotated[
    Snapshot
    | TimeMessage
    | GameMessage
    | MoveMessage
    | RevisionMessage
    | StatusMessage
    | ClockMessage
    | ClockSettingsMessage
    | AssessmentMessage
    | SettledMessage
    | NoticeMessage
    | SignedMessage
    | WithheldMessage
    | AdviceMessage
    | SuggestionsMessage
    | CameraMessage
    | LineupMessage
    | StorageMessage,
    Field(discriminator="type"),
]
