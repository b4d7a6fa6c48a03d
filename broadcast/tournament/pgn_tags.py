"""A game's PGN tags, and the other details that viewers get, from its record and its metadata."""

from typing import Any

from ...game.clock.estimate import Clocks, clocks_of
from ...game.codes import ReasonCode
from ...game.openings import opening_of
from ...game.pgn import to_pgn
from ...game.record import Frozen, Record
from ..schemas.documents import UPLOAD_BOARD
from ..schemas.messages import GameDetails, Person, Sheet
from ..schemas.stored_game import DatedRecord

_TERMINATIONS: dict[ReasonCode, str] = {
    "resignation": "normal",
    "agreement": "normal",
    "claim": "normal",
    "time": "time forfeit",
    "forfeit": "rules infraction",
    "double_forfeit": "rules infraction",
}
"""The values that the PGN standard allows. The exact reason is in the game's last comment."""


class GameMetadata(Frozen):
    """The facts about a game that are not in its record. No move changes them."""

    sheet: Sheet
    date: str = ""
    """The date as PGN writes it, in the hall's time zone."""
    game_id: str = ""
    delay: float = 0.0
    """How many seconds the audience is behind the hall."""


def tags_of(board: int, record: Record, metadata: GameMetadata) -> dict[str, str]:
    """Return a game's PGN tags. Those with no value are left out."""
    sheet = metadata.sheet
    round_number = record.game if sheet.round is None else sheet.round
    tags: dict[str, object] = {
        "Event": sheet.event,
        "Site": sheet.site,
        "Date": metadata.date,
        "Round": f"{round_number}.{board}",
        "Board": board,
        "GameId": metadata.game_id,
        "TimeControl": sheet.time_control,
    }
    if board == UPLOAD_BOARD:
        tags |= {"Round": sheet.round, "Board": None}
    if record.reason_code is not None:
        tags["Termination"] = _TERMINATIONS.get(record.reason_code)

    opening = opening_of(record)
    if opening is not None:
        tags["ECO"] = opening.eco
        tags["Opening"] = opening.name

    tags |= _player_tags("White", sheet.white)
    tags |= _player_tags("Black", sheet.black)
    return {name: str(value) for name, value in tags.items() if value}


def _player_tags(colour: str, person: Person | None) -> dict[str, object]:
    if person is None:
        return {}
    return {
        colour: person.name,
        f"{colour}Title": person.title,
        f"{colour}Elo": person.rating,
        f"{colour}FideId": person.fide_id,
        f"{colour}Fed": person.federation,
        f"{colour}Team": person.team,
    }


def game_details(board: int, game: DatedRecord, metadata: GameMetadata) -> GameDetails:
    """Work out all the details that viewers get of a game."""
    pgn = to_pgn(game.record, tags_of(board, game.record, metadata))
    clocks = clocks_of(game.record, metadata.sheet.time_control)
    return GameDetails(**game_details_fields(game, metadata, pgn, clocks))


def game_details_fields(game: DatedRecord, metadata: GameMetadata, pgn: str, clocks: Clocks | None) -> dict[str, Any]:
    """Return the fields of `GameDetails`, for a caller that has the PGN and the clocks already."""
    record = game.record
    return {
        "fen": record.fen,
        "san": record.plies[-1].san if record.plies else "",
        "pgn": pgn,
        "sheet": metadata.sheet,
        "opening": opening_of(record),
        "clocks": clocks,
        "since": game.moved + metadata.delay,
    }
