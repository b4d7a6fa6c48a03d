"""The bodies of the requests that change events, rounds, players, tables and games."""

from typing import Annotated, Literal

from pydantic import Field

from ...game.editing.commands import Command, Index
from .documents import MAX_BOARD, BoardNumber, FideId, Form, Rating, Settings, StartNumber, Text

MAX_ROUND = 99
MAX_CLOCK_SECONDS = 24 * 3600


class SettingsForm(Settings, Form):
    """A change to an event's settings. Fields that are left out stay as they are.

    `time_control` also accepts everyday spellings, such as `90+30`.
    """


class Entrant(Form):
    """A player as entered in a pairing."""

    name: Annotated[Text, Field(min_length=1)]
    title: Text = ""
    rating: Rating | None = None
    fide_id: FideId | None = None
    federation: Text = ""
    start_number: StartNumber | None = None
    team: Text = ""
    player: Annotated[int, Field(ge=1, lt=2**31)] | Literal["new"] | None = None
    """A known player's id, or `new` for someone else. By default, the ids and the name decide."""
    rename: bool | None = None
    """Whether `name` replaces a known player's name. By default it does if the player is already in
    this round or game."""


class PlayersForm(Form):
    """The two players of a game."""

    white: Entrant | None = None
    black: Entrant | None = None


class PairingForm(PlayersForm):
    """The two players on a board in a round."""

    board: BoardNumber


class RoundForm(Form):
    """A round and all of its pairings."""

    number: Annotated[int, Field(ge=1, le=MAX_ROUND)] | None = None
    """By default, a new round gets the next number, and an existing round keeps its number."""
    pairings: Annotated[tuple[PairingForm, ...], Field(max_length=MAX_BOARD)]


class PairingAction(Form):
    """An arbiter's action on one pairing."""

    action: Literal["late", "start", "restart", "swap", "forfeit", "use", "move"]
    """`late`: the game does not begin with the round. `start`: it begins now.
    `restart`: it begins again, with no moves. `swap`: the players exchange colours.
    `forfeit`: the game is given `result` by forfeit.
    `use`: the pairing's real game is number `game` of the same board.
    `move`: the game is played on `board`, and the pairing that was there takes this board."""
    result: Literal["1-0", "0-1", "0-0"] | None = None
    """The result of a `forfeit`. For a `swap` in a game that was played and won, the result afterwards."""
    game: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    board: BoardNumber | None = None


class GameTagsForm(Form):
    """A change to a game's date or event. Fields that are left out stay as they are."""

    date: Text | None = None
    """Such as `2026-03-14`, or only a year. Empty if it is unknown."""
    event: Text | None = None
    """The name of one of the server's events, or any other name."""


class SplitForm(Form):
    """Where to split a game in two."""

    index: Index
    """How many plies come before the second game."""
    keep: Literal["first", "second"] = "first"
    """The part that keeps the game's number, names and pairing."""


class JoinForm(Form):
    """The game to join another with."""

    game: int


class ClocksForm(Form):
    """A change to a game's estimated clocks. What is left out stays as it is."""

    white: Annotated[float, Field(ge=0, le=MAX_CLOCK_SECONDS)] | None = None
    """The seconds that White has now."""
    black: Annotated[float, Field(ge=0, le=MAX_CLOCK_SECONDS)] | None = None
    add_white: Annotated[float, Field(ge=-MAX_CLOCK_SECONDS, le=MAX_CLOCK_SECONDS)] = 0
    """Seconds to add to White's time, or if negative, to take off."""
    add_black: Annotated[float, Field(ge=-MAX_CLOCK_SECONDS, le=MAX_CLOCK_SECONDS)] = 0
    paused: bool | None = None
    """Whether both clocks stand. The next move starts them again."""


class TableForm(Form):
    """A change to a board in the hall. Fields that are left out stay as they are."""

    paused: bool = False
    """Moves on the board are not followed."""
    sensor: Annotated[str, Field(max_length=1024)] | None = None
    """The path of a sensor board's live PGN file."""
    sensor_game: BoardNumber | None = None
    """Which game of that file to follow, from 1."""


class PlayerForm(Form):
    """A change to a player's details. Fields that are left out stay as they are."""

    name: Annotated[Text, Field(min_length=1)] = "?"
    title: Text = ""
    fide_id: FideId | None = None
    federation: Text = ""
    alias: Text = ""


class TokenForm(Form):
    """A token to issue: who it is for, and what it may do."""

    name: Annotated[Text, Field(min_length=1)]
    role: Literal["arbiter", "commentator", "overlay", "hall"]


class TextForm(Form):
    """A piece of text."""

    text: Annotated[str, Field(min_length=1, max_length=1000)]


class Order(Form):
    """An arbiter's command. It names its game, so that it cannot reach one that has just begun."""

    game: int
    command: Command
