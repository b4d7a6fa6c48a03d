"""Reads the games in an uploaded PGN file, with their players, events and dates."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

from ...broadcast.pairings.parsed import ParsedGame
from ...broadcast.pairings.pgn import parse_game
from ...broadcast.pairings.rounds import make_entrant
from ...broadcast.schemas.dates import parse_date
from ...broadcast.schemas.documents import MAX_TEXT, OwnTags, one_line
from ...broadcast.schemas.requests import PlayersForm
from ...game import rules
from ...game.clock.time_control import parse_time_control
from ...game.editing.commands import MAX_GAME_PLIES
from ...game.errors import BoardcastError
from ...game.record import Record
from ...models.pgn_files import read_pgn_text
from ...models.pgn_records import TaggedRecord, read_records
from .schemas import ReadGame, ReadResult

MAX_GAMES = 1000
SPLIT_IT = "split it into smaller files"
NO_RESULT = "the PGN file gives none"


def read_pgn_upload(path: Path) -> ReadResult:
    """Read all of a file's games or none, so that the corrected file does not bring some of them twice."""
    try:
        tagged = read_records(read_pgn_text(path, SPLIT_IT), path.name)
    except BoardcastError as error:
        return ReadResult(problem=str(error).replace(str(path), path.name))

    played = [game for game in tagged if game.record.plies]
    if not played:
        return ReadResult(problem=f"{path.name}: its games have no moves; to bring in pairings, go to Rounds")
    if len(played) > MAX_GAMES:
        return ReadResult(problem=f"{path.name}: it has more than {MAX_GAMES:,} games; {SPLIT_IT}")
    if any(len(game.record.plies) > MAX_GAME_PLIES for game in played):
        return ReadResult(problem=f"{path.name}: a game may have at most {MAX_GAME_PLIES} half-moves")

    empty = len(tagged) - len(played)
    return ReadResult(
        fingerprint=hashlib.sha256(path.read_bytes()).hexdigest(),
        games=tuple(map(_read_game, played)),
        problem=f"{empty} of the {len(tagged)} games had no moves, and are left out" if empty else None,
    )


def _read_game(game: TaggedRecord) -> ReadGame:
    tags = {name.lower(): value for name, value in game.tags.items()}
    parsed = parse_game(0, tags)
    record = _closed(game.record)
    try:
        date = parse_date(tags.get("date") or tags.get("utcdate") or "")
    except BoardcastError as error:
        date = ""
        record = record.with_notice(f"the date {error}", doubt=True, ply=0)

    players = PlayersForm(white=make_entrant(parsed.white, "", []), black=make_entrant(parsed.black, "", []))
    return ReadGame(record=record, players=players, tags=_own_tags(parsed, date))


def _own_tags(parsed: ParsedGame, date: str) -> OwnTags:
    # Lichess names a game's event after its players. An alias or an erasure would not reach them there.
    names_players = parsed.white.name in parsed.event and parsed.black.name in parsed.event
    round_number = re.match(r"\d{1,3}\b", parsed.round.strip())
    time_control = ""
    with suppress(BoardcastError):
        time_control = parse_time_control(parsed.time_control)

    return OwnTags(
        date=date,
        event="" if names_players else one_line(parsed.event)[:MAX_TEXT],
        site=one_line(parsed.site)[:MAX_TEXT],
        round=None if round_number is None else int(round_number[0]),
        time_control=time_control,
    )


def _closed(record: Record) -> Record:
    """The game as one that is over, with a doubt if its last position rules its result out."""
    if record.status != "finished":
        return record.with_status("result_needed", NO_RESULT)
    contradiction = rules.contradiction(record, record.result)
    return record if contradiction is None else record.with_notice(contradiction, doubt=True)
