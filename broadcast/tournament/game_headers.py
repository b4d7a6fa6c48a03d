"""Who played which game, and in which event. This is the only place where games get their names."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from datetime import datetime

from cachetools import LRUCache

from ...game.pgn import to_pgn
from ...game.record import Record
from ..schemas.documents import ImportedResult, OwnTags, Pairing, Player, Round, Seat, Tournament
from ..schemas.messages import Person, Sheet
from ..schemas.stored_game import DatedRecord
from .document_cache import DocumentCache
from .document_index import DocumentIndex
from .pgn_tags import GameMetadata, tags_of
from .players.names import matches_search, short_name

MAX_CACHED_GAMES = 4000
"""Twice what is needed for every board's game, for both audiences."""
UNKNOWN_DATE = "????.??.??"
_NO_TAGS = OwnTags()


def public_name(player: Player, *, short: bool = False) -> str:
    """Return the name that outputs show for a player. `short` is the event's `short_names`."""
    if player.erased or player.may_be:
        return f"Player {player.id}"
    if player.alias:
        return player.alias
    return short_name(player.name) if short else player.name


def is_hidden(player: Player) -> bool:
    """Whether a player is aliased or erased, or may be the same person as one who is."""
    return player.erased or bool(player.alias) or bool(player.may_be)


def seats_of(pairings: Iterable[Pairing | ImportedResult]) -> list[Seat]:
    """Return the seats of these pairings that have a player."""
    return [seat for pairing in pairings for seat in (pairing.white, pairing.black) if seat]


def own_tags_of(pairing: Pairing | None) -> OwnTags:
    return _NO_TAGS if pairing is None else pairing.own_tags


def pairings_by_round(documents: DocumentCache) -> DocumentIndex[int, Pairing]:
    """Make an index of each round's pairings, in board order."""
    return DocumentIndex(documents, Pairing, _round_keys, order="board")


class GameHeaders:
    """Looks up a game's pairing, round and event, and builds its scoresheet head and PGN tags."""

    def __init__(self, documents: DocumentCache) -> None:
        self._documents = documents
        self._cache: LRUCache[tuple[int, int, float, float], GameMetadata] = LRUCache(MAX_CACHED_GAMES)
        self._tournaments = documents.all(Tournament)
        self._rounds = DocumentIndex(documents, Round, lambda round_: [round_.tournament], order="number")
        self._by_game = DocumentIndex(documents, Pairing, _game_keys)
        self._by_round = pairings_by_round(documents)
        self.by_board = DocumentIndex(documents, Pairing, lambda pairing: [pairing.board])
        self.by_player = DocumentIndex(documents, Pairing, _player_keys)
        self.by_own_date = DocumentIndex(documents, Pairing, _own_date_keys)
        """The pairings of the games that have a date of their own, by that date in PGN's form."""
        self.results_by_player = DocumentIndex(documents, ImportedResult, _player_keys)
        documents.watch(self._documents_changed)

    def pairing(self, board: int, game: int | None) -> Pairing | None:
        pairings = self._by_game.get((board, game))
        return pairings[-1] if pairings else None

    def pairings(self, round_id: int) -> Sequence[Pairing]:
        """Return a round's pairings, in board order."""
        return self._by_round.get(round_id)

    def has_player(self, pairing: Pairing | None, started: float, search: str, *, real_names: bool) -> bool:
        """Whether a search by name or FIDE id finds a game.

        Without `real_names`, the search sees only what the public is shown.
        """
        short = self.tournament_of(pairing, started).short_names
        players = self.players(pairing)
        return any(search_finds(player, search, real_names=real_names, short=short) for player in players)

    def rounds(self, tournament: int) -> Sequence[Round]:
        """Return an event's rounds, in order of number."""
        return self._rounds.get(tournament)

    def round_of(self, pairing: Pairing | None) -> Round | None:
        if pairing is None:
            return None
        return self._documents.get(Round, pairing.round)

    def tournament_of(self, pairing: Pairing | None, started: float) -> Tournament:
        """Return the event whose settings apply to a game.

        It is that of its round, or the one that staff have put it in, or else the one that was open when it began.
        """
        round_ = self.round_of(pairing)
        chosen = own_tags_of(pairing).tournament if round_ is None else round_.tournament
        tournament = self._documents.get(Tournament, chosen)
        if tournament is not None:
            return tournament

        opened_before = bisect_right(self._tournaments, started, key=lambda event: event.opened)
        return self._tournaments[max(opened_before - 1, 0)]

    def is_in_event(self, pairing: Pairing | None, started: float, event: int) -> bool:
        return own_tags_of(pairing).event is None and self.tournament_of(pairing, started).id == event

    def pgn_date(self, pairing: Pairing | None, started: float) -> str:
        """Return the day of a game in PGN's form, in the hall's time zone. It is "" before the game has begun."""
        own_date = own_tags_of(pairing).date
        if own_date is not None:
            return own_date or UNKNOWN_DATE
        return f"{datetime.fromtimestamp(self.date_of(started)):%Y.%m.%d}" if started else ""

    def date_of(self, started: float) -> float:
        """Return the Unix time to show for a time by the log's clock."""
        return self._documents.date_of(started)

    def players(self, pairing: Pairing | None) -> list[Player]:
        if pairing is None:
            return []
        players = (self._documents.get(Player, seat.player) for seat in seats_of([pairing]))
        return [player for player in players if player is not None]

    def person(self, seat: Seat | None, tournament: Tournament | None = None) -> Person | None:
        """Return a player as an event's outputs show them. The default event is the present one."""
        if seat is None:
            return None
        player = self._documents.get(Player, seat.player)
        if player is None:
            return None
        if is_hidden(player):  # A rating or a FIDE id would give the name away.
            return Person(name=public_name(player))

        if tournament is None:
            tournament = self._tournaments[-1]
        return Person(
            name=public_name(player, short=tournament.short_names),
            title=player.title,
            rating=seat.rating,
            fide_id=None if tournament.short_names else player.fide_id,
            federation=player.federation,
            team=seat.team,
        )

    def sheet(self, pairing: Pairing | None, started: float) -> Sheet:
        tournament = self.tournament_of(pairing, started)
        round_ = self.round_of(pairing)
        own_tags = own_tags_of(pairing)
        sheet = Sheet(
            event=tournament.name,
            site=tournament.site,
            date=None if own_tags.date is None else self.pgn_date(pairing, started),
            round=None if round_ is None else round_.number,
            time_control=tournament.time_control,
            rating_scale=tournament.rating_scale,
            white=None if pairing is None else self.person(pairing.white, tournament),
            black=None if pairing is None else self.person(pairing.black, tournament),
        )
        if own_tags.event is None:
            return sheet
        return sheet.model_copy(update=own_tags.model_dump(include={"event", "site", "round", "time_control"}))

    def sheet_of(self, board: int, game: DatedRecord) -> Sheet:
        return self.metadata(board, game).sheet

    def metadata(self, board: int, game: DatedRecord, delay: float = 0.0) -> GameMetadata:
        """Return a game's metadata. It stays the same object until a document changes."""
        key = (board, game.record.game, game.started, delay)
        cached = self._cache.get(key)
        if cached is None:
            cached = self._build_metadata(self.pairing(board, game.record.game), game.started, delay)
            self._cache[key] = cached
        return cached

    def tags(self, board: int, game: DatedRecord, pairing: Pairing | None = None) -> dict[str, str]:
        """Return a game's PGN tags. Pass `pairing` if it has no game of its own yet."""
        if pairing is None:
            pairing = self.pairing(board, game.record.game)
        return tags_of(board, game.record, self._build_metadata(pairing, game.started, 0.0))

    def pgn(self, board: int, game: DatedRecord) -> str:
        return to_pgn(game.record, self.tags(board, game))

    def _build_metadata(self, pairing: Pairing | None, started: float, delay: float) -> GameMetadata:
        date = self.pgn_date(pairing, started)
        # The pairing's id survives changes of name and board, so Lichess recognises the game by it.
        game_id = f"bc{pairing.id:06d}" if pairing and pairing.round else ""
        return GameMetadata(sheet=self.sheet(pairing, started), date=date, game_id=game_id, delay=delay)

    def _documents_changed(self, kinds: set[str]) -> None:
        self._cache.clear()
        if Tournament.kind in kinds:
            self._tournaments = self._documents.all(Tournament)


def _game_keys(pairing: Pairing) -> list[tuple[int, int | None]]:
    return [(pairing.board, pairing.game)] if pairing.game else []


def _round_keys(pairing: Pairing) -> list[int]:
    return [] if pairing.round is None else [pairing.round]


def _player_keys(pairing: Pairing | ImportedResult) -> list[int]:
    return [seat.player for seat in seats_of([pairing])]


def _own_date_keys(pairing: Pairing) -> list[str]:
    return [pairing.own_tags.date] if pairing.game and pairing.own_tags.date else []


def search_finds(player: Player, search: str, *, real_names: bool, short: bool) -> bool:
    """Whether a search by name or FIDE id finds a player, in an event that has `short` names or not."""
    if not real_names and (short or is_hidden(player)):
        return matches_search(public_name(player, short=short), search)
    if str(player.fide_id) == search.strip():
        return True
    return matches_search(f"{public_name(player)} {player.name}", search)


def settled_part(record: Record) -> Record:
    """Return a game without its provisional plies.

    The result is left out with them, so that it never stands on the wrong position.
    """
    if record.settled >= len(record.plies):
        return record
    settled = record.model_copy(update={"plies": record.plies[: record.settled]})
    return settled.with_status("playing")
