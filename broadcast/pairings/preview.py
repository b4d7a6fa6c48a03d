"""Reads a pairings file into a preview, which the arbiter checks before making a round of it."""

from collections.abc import Iterable, Sequence

from ...game.clock.time_control import parse_time_control
from ...game.errors import BoardcastError
from ...game.record import Frozen
from ..schemas.documents import MAX_TEXT, one_line
from ..schemas.staff import Question
from .formats import FormatName, format_of
from .parsed import common_value, quoted
from .rounds import PreviewRound, limit_warnings, rounds_of
from .upload import UploadedFile


class Preview(Frozen):
    """What a pairings file holds. `name`, `site` and `time_control` are empty if it does not say."""

    format: FormatName
    name: str = ""
    site: str = ""
    time_control: str = ""
    """The time control in PGN's form."""
    rounds: tuple[PreviewRound, ...]
    likeliest: int
    """The index in `rounds` of the round that is probably wanted: the first unplayed one, or the last."""
    warnings: tuple[str, ...]
    """Warnings about the file as a whole."""
    questions: tuple[Question, ...] = ()
    """The entrants of the likeliest round who may be known players."""


def preview(data: bytes) -> Preview:
    """Read a pairings file of any format. Raises BoardcastError, with the cause, if it has no game."""
    file = UploadedFile(data)
    pairing_format = format_of(file)
    parsed = pairing_format.read(file)
    rounds = rounds_of(parsed.games)
    if not rounds:
        raise BoardcastError("the file has no game with two players")

    warnings = [*parsed.warnings, *parsed.board_warnings, *file.warnings]
    written_control = parsed.time_control
    if not written_control:
        written_control = common_value(game.time_control for game in parsed.games)
    try:
        time_control = parse_time_control(written_control)
    except BoardcastError:
        time_control = ""
        warnings.append(f"the time control {quoted(written_control)} was not understood; type it in")
    if all(round_.played for round_ in rounds):
        warnings.append("every round in the file already has results; export it again if a later one is paired")

    return Preview(
        format=pairing_format.name,
        name=_event_detail((game.event for game in parsed.games), default=parsed.event),
        site=_event_detail((game.site for game in parsed.games), default=parsed.site),
        time_control=time_control,
        rounds=tuple(rounds),
        likeliest=_likeliest_index(rounds),
        warnings=limit_warnings(warnings),
    )


def _event_detail(values_in_games: Iterable[str], default: str) -> str:
    """Return the value that the games agree on, or else the one given for the whole file."""
    value = common_value(values_in_games)
    return one_line(value if value else default)[:MAX_TEXT]


def _likeliest_index(rounds: Sequence[PreviewRound]) -> int:
    for index, round_ in enumerate(rounds):
        if not round_.played:
            return index
    return len(rounds) - 1
