"""The stored documents that organisers enter: events, rounds, pairings, players and tables.

The games themselves are not documents. They are in the event log.
"""

import unicodedata
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, ConfigDict, Field

from ...game.advice import Scale
from ...game.record import Frozen, Result

MAX_BOARD = 999
UPLOAD_BOARD = MAX_BOARD + 1
"""Uploaded games are stored under this number. No page lists it as a board."""
MAX_TEXT = 120
MAX_DELAY_MINUTES = 60


def one_line(text: str) -> str:
    """Normalise text to one line, with single spaces and no control characters."""
    printable = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)
    return unicodedata.normalize("NFC", " ".join(printable.split()))


Text = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(one_line)]
BoardNumber = Annotated[int, Field(ge=1, le=MAX_BOARD)]
Rating = Annotated[int, Field(ge=1, le=4000)]
FideId = Annotated[int, Field(ge=1, lt=10**11)]
StartNumber = Annotated[int, Field(ge=1, le=99_999)]
RoundState = Literal["draft", "armed", "live", "closed"]
Role = Literal["organiser", "arbiter", "commentator", "overlay", "hall"]
TieBreak = Literal["BH/C1", "BH/C2", "BH/M1", "BH", "SB", "DE", "WIN", "WON", "BPG", "BWG", "PS", "KS"]
"""FIDE's abbreviations."""
ResultType = Literal["game", "unrated_game", "forfeit", "allocated_bye", "bye"]
"""How points came about. An `allocated_bye` goes to the odd player out, and any other `bye` was asked for."""


class Form(Frozen):
    """The base of request bodies. A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Document(Frozen):
    """The base of everything that the repository stores."""

    kind: ClassVar[str]
    """The name under which documents of this class are stored. It must never change."""
    id: int


class Settings(Frozen):
    """The settings of an event."""

    name: Text = ""
    site: Text = ""
    time_control: Text = ""
    """The time control in PGN's form: `5400+30`, or `40/5400+30:1800+30`."""
    rating_scale: Scale = "fide"
    delay_minutes: Annotated[float, Field(ge=0, le=MAX_DELAY_MINUTES)] = 0
    withhold_advice: bool = False
    """Only staff get a game's suggestions and evaluations until it ends."""
    live_advice: bool = False
    """The public gets suggestions and evaluations during a round too, however short the delay.
    `withhold_advice` overrules this."""
    short_names: bool = False
    """Every output names the event's players by first name and initial, with no FIDE id."""
    public_pictures: bool = False
    """The public may see the pictures of the boards."""
    picture_days: Annotated[int, Field(ge=1, le=365)] = 30
    """How many days pictures are kept."""
    round_robin: bool = False
    """Everyone plays everyone, so FIDE's tie-breaks count a forfeit like a game. Otherwise the event is a Swiss."""
    tie_breaks: Annotated[tuple[TieBreak, ...], Field(max_length=6)] = ()
    """The tie-breaks in order. If empty, they are the usual ones for a Swiss or a round robin."""


class Tournament(Settings, Document):
    """An event, or a series of club nights. There is always one, and the latest is the present one."""

    kind = "tournament"
    opened: float = 0.0
    """When the event was opened, in Unix time. It has the games from then until the next event."""


class EventLogo(Document):
    """An event's logo. `id` is the event's."""

    kind = "logo"
    png: str
    """In base64."""
    digest: str
    """Makes each logo's address differ from the last one's."""


class Round(Document):
    """A round of an event. `started` and `closed` are by the log's clock."""

    kind = "round"
    tournament: int
    number: int
    state: RoundState = "draft"
    started: float | None = None
    closed: float | None = None


class Player(Document):
    """A person who plays. One player can take part in many events."""

    kind = "player"
    name: str
    title: str = ""
    fide_id: int | None = None
    federation: str = ""
    alias: str = ""
    """Replaces the name in every output, and hides every other detail that could identify the player."""
    erased: bool = False
    marks: tuple[str, ...] = ()
    """Digests of former names and ids, so that the next round's pairings do not bring them back."""
    may_be: tuple[int, ...] = ()
    """The ids of hidden players who may be this person. Until staff decide, this player is hidden too."""
    distinct_from: tuple[int, ...] = ()
    """The ids of players with a similar name who are known to be other people."""


class Seat(Frozen):
    """A player's place in a pairing, with the details that can differ from event to event."""

    player: int
    rating: int | None = None
    start_number: int | None = None
    team: str = ""


class OwnTags(Frozen):
    """A game's date and event, where they do not follow from when it was recorded."""

    date: str | None = None
    """In PGN's form, or "" if it is unknown."""
    tournament: int | None = None
    """The id of the event that staff have put the game in."""
    event: str | None = None
    """If set, the game is in none of the server's events. It has this name for one, and the fields below."""
    site: str = ""
    round: int | None = None
    time_control: str = ""


class Pairing(Document):
    """Who plays a game. A club game has no `round`, and a round's has no `game` until it begins."""

    kind = "pairing"
    round: int | None = None
    board: int
    game: int | None = None
    white: Seat | None = None
    black: Seat | None = None
    late: bool = False
    """The game begins when the arbiter says, not with its round. Once it has begun, it keeps its
    board even before the first move."""
    own_tags: OwnTags = OwnTags()


class ImportedResult(Document):
    """A game or a bye that only a results file tells of. A later one for the same round and player replaces it."""

    kind = "imported_result"
    tournament: int
    round: int
    """The round's number. The event need not have such a round of its own."""
    board: int | None = None
    white: Seat
    black: Seat | None
    """None for a bye, whose `result` gives White's points."""
    result: Result
    type: ResultType
    imported: float
    """When it was imported, by the log's clock. The public gets it a delay later."""

    @property
    def is_played(self) -> bool:
        return self.result != "*" and self.type in ("game", "unrated_game")


class Table(Document):
    """A board in the hall; `id` is its number. With no camera or sensor file, its moves are typed."""

    kind = "table"
    paused: bool = False
    sensor: str | None = None
    """The path of a sensor board's live PGN file."""
    sensor_game: int | None = None
    """Which game of that file to follow, from 1. By default, the one with this board's number."""
    removed: bool = False
    """The board is no longer shown. Its games stay in the archive."""


class Token(Document):
    """A staff member's or a screen's access token."""

    kind = "token"
    name: str
    role: Role
    digest: str
    """The token's SHA-256. The token itself is not stored."""
