"""The reports that only staff get: the console's view of rounds, boards, players and the journal."""

from typing import Literal

from ...game.record import Frozen, Result, Status
from .documents import Player, Role, RoundState, Tournament
from .messages import CameraState, Listing, Person

FeedKind = Literal["camera", "sensor", "typed"]
"""Where a board's moves come from."""
SeatColour = Literal["white", "black"]


class Staff(Frozen):
    """The holder of a token."""

    name: str
    role: Role


class Entry(Frozen):
    """A player in a pairing, under their real name."""

    player: Player
    rating: int | None
    start_number: int | None = None
    team: str = ""


class Question(Frozen):
    """An entrant who may be a known player. Answer it with the entrant's `player` and `rename`."""

    row: int
    """The index of the entrant's pairing in the request."""
    board: int | None
    colour: SeatColour
    name: str
    candidates: tuple[Player, ...]
    hidden: bool
    """Whether the entrant is hidden in every output for as long as the question is unanswered."""


class PairingReport(Frozen):
    """A pairing, and the state of its game."""

    id: int
    board: int
    white: Entry | None
    black: Entry | None
    game: int | None
    late: bool
    waiting: str | None
    """Why the game has not begun although its round has."""
    status: Status | None
    result: Result


class RoundReport(Frozen):
    """A round and its pairings."""

    id: int
    number: int
    state: RoundState
    started: float | None
    closed: float | None
    draining: float
    """The seconds until the public has seen all of a closed round."""
    pairings: tuple[PairingReport, ...]


class Health(Frozen):
    """The state of one board, and whether it needs an arbiter."""

    board: int
    feed: FeedKind
    camera: CameraState
    paused: bool
    sensor: str | None
    sensor_game: int | None
    urgency: int
    """0 if all is well; 1 to look at, 2 to act on soon, 3 to act on now."""
    troubles: tuple[str, ...]
    """The board's problems, one sentence each, the most urgent first."""
    game: int | None
    status: Status | None
    result: Result
    pairing: int | None
    white: Person | None
    black: Person | None
    repetitions: int
    """How many times the present position has occurred."""
    quiet_plies: int
    """The number of plies since the last capture or pawn move."""
    aside: int | None
    """The number of a game that is being played on the board outside the pairing, if it has moves."""


class Console(Frozen):
    """Everything that the console's main screens show."""

    you: Staff
    event: Tournament
    rounds: tuple[RoundReport, ...]
    boards: tuple[Health, ...]
    """Every board, the most urgent first."""
    to_sign: tuple[Listing, ...]
    """The finished or abandoned games that have a doubt or no result, then the unsigned uploads; the latest first."""
    storing: bool
    addresses: tuple[str, ...]
    """The server's URLs for other devices; none if it listens on loopback."""
    undecided_players: int = 0
    """How many players are hidden until staff say whether they are an aliased or erased player."""


class Neighbours(Frozen):
    """The games that a game can be joined with, the nearest first."""

    earlier: tuple[Listing, ...]
    later: tuple[Listing, ...]


class JournalEntry(Frozen):
    """One change in the journal: who did what, and whether it can be undone."""

    id: int
    time: float
    who: str
    text: str
    board: int | None = None
    undoable: bool
    undone: bool = False


class TokenReport(Frozen):
    """A token that has been issued."""

    id: int
    name: str
    role: Role
    token: str | None = None
    """The token itself. It is given only once, when it is issued."""
