"""What a file says, before it is checked. Every format is read into this."""

from dataclasses import dataclass, field


@dataclass
class Side:
    """A player's details as they were written."""

    name: str = ""
    title: str = ""
    rating: str = ""
    fide_id: str = ""
    federation: str = ""


@dataclass
class Row:
    place: str
    """Where it stands in the file, such as `line 7`."""
    white: Side
    black: Side
    round: int | None = None
    board: int | None = None
    played: bool = False
    forfeit: bool = False


@dataclass
class Draft:
    rows: list[Row] = field(default_factory=list)
    event: str = ""
    site: str = ""
    time_control: str = ""
    warnings: list[str] = field(default_factory=list)
