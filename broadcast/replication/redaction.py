"""Cuts the documents down to what an audience's outputs show. Tables, cameras, tokens and links never leave."""

import math
from collections.abc import Callable, Container, Iterable

from ..live.archive_view import ArchiveView
from ..schemas.documents import Document, EventLogo, ImportedResult, Pairing, Player, Round, Seat, Tournament
from ..schemas.stored_game import IndexQuery
from ..tournament.document_cache import ClockStep, StoredDocument
from ..tournament.game_headers import is_hidden, public_name, seats_of

REPLICATED_KINDS: dict[str, type[Document]] = {
    kind.kind: kind for kind in (Tournament, EventLogo, Round, Pairing, ImportedResult, Player, ClockStep)
}


class DocumentRedactor:
    """Remembers the redacted documents that it has given out, and gives only those that have changed."""

    def __init__(self, view: ArchiveView, has_begun: Callable[[int, int], bool]) -> None:
        """`has_begun` says whether the audience has been shown the start of a board's game."""
        self._view = view
        self._documents = view.documents
        self._has_begun = has_begun
        self._sent: dict[str, dict[int, tuple[Document, str]]] = {kind: {} for kind in REPLICATED_KINDS}
        """Each document with its JSON, by kind and id."""
        self._last_version: object = None
        self._named_in_full: set[int] = set()
        """The players whom some game shows by their full name. No other player's surname is given out."""
        self._start_times: dict[tuple[int, int], float] = {}

    def texts(self) -> list[tuple[str, int, str]]:
        """The kind, id and JSON of every document given out."""
        return [(kind, number, text) for kind, sent in self._sent.items() for number, (_, text) in sent.items()]

    def changes(self) -> list[StoredDocument]:
        """The documents that have changed since they were last given out. A removed one has None for its JSON."""
        documents = self._documents
        version = documents.changes, self._view.timed_state()
        if version == self._last_version:
            return []
        self._last_version = version
        self._named_in_full.clear()

        rounds = [  # Their times are left out, since they would reveal the present.
            Round(
                id=round_.id, tournament=round_.tournament, number=round_.number, state=self._view.round_state(round_)
            )
            for round_ in documents.all(Round)
            if self._view.round(round_.id)
        ]
        round_ids = {round_.id for round_ in rounds}
        pairings = self._redact_pairings(documents.all(Pairing), round_ids)
        results = [self._redact_result(result) for result in self._view.imported_results()]
        visible = {
            Tournament.kind: documents.all(Tournament),
            EventLogo.kind: documents.all(EventLogo),
            Round.kind: rounds,
            Pairing.kind: pairings,
            ImportedResult.kind: results,
            Player.kind: self._redact_players(seats_of([*pairings, *results])),
            ClockStep.kind: documents.all(ClockStep),
        }

        changes: list[StoredDocument] = []
        for kind, current in visible.items():
            for number in self._sent[kind].keys() - {document.id for document in current}:
                del self._sent[kind][number]
                changes.append((kind, number, None))
            changes += self._record_changed(kind, current)
        return changes

    def reveal_players(self, board: int, game: int) -> list[StoredDocument]:
        """The pairing and the players of a game whose start has just been shown, unless they were given out before."""
        pairing = self._view.game_headers.pairing(board, game)
        pairings = self._redact_pairings([pairing] if pairing else [], ())
        players = self._redact_players(seats_of(pairings))
        return self._record_changed(Pairing.kind, pairings) + self._record_changed(Player.kind, players)

    def _record_changed(self, kind: str, documents: Iterable[Document]) -> list[StoredDocument]:
        """Mark documents as given out. Returns those that are new or different."""
        sent = self._sent[kind]
        changed: list[StoredDocument] = []
        for document in documents:
            earlier, _ = sent.get(document.id, (None, ""))
            if earlier is document or earlier == document:
                continue
            text = document.model_dump_json()
            sent[document.id] = document, text
            changed.append((kind, document.id, text))
        return changed

    def _redact_pairings(self, pairings: list[Pairing], rounds: Container[int | None]) -> list[Pairing]:
        """The pairings that are in those rounds or have begun. Most need no change, nor a copy."""
        with_short_names = self._with_short_names(pairings)
        shown: list[Pairing] = []
        for pairing in pairings:
            has_begun = bool(pairing.game and self._has_begun(pairing.board, pairing.game))
            if not (has_begun or pairing.round in rounds):
                continue

            changes = self._redact_seats(pairing, short=pairing.id in with_short_names)
            if pairing.late:
                changes["late"] = False
            if pairing.game and not has_begun:
                changes["game"] = None
            shown.append(pairing.model_copy(update=changes) if changes else pairing)
        return shown

    def _redact_result(self, result: ImportedResult) -> ImportedResult:
        """An imported result that is due. It loses its time, so that a replica does not delay it again."""
        tournament = self._documents.get(Tournament, result.tournament)
        changes = self._redact_seats(result, short=tournament is None or tournament.short_names)
        return result.model_copy(update=changes | {"imported": 0.0})

    def _redact_seats(self, game: Pairing | ImportedResult, *, short: bool) -> dict[str, object]:
        """The seats that must be replaced, by field."""
        changes: dict[str, object] = {}
        for side, seat in (("white", game.white), ("black", game.black)):
            if seat is None:
                continue
            player = self._documents.get(Player, seat.player)
            if player is not None and is_hidden(player):
                changes[side] = Seat(player=seat.player)
            elif short:
                # A start number would lead to the name on the event's results page.
                changes[side] = seat.model_copy(update={"start_number": None})
            else:
                self._named_in_full.add(seat.player)
        return changes

    def _redact_players(self, seats: Iterable[Seat]) -> list[Player]:
        players = (self._documents.get(Player, number) for number in sorted({seat.player for seat in seats}))
        return [_redact_player(player, short=player.id not in self._named_in_full) for player in players if player]

    def _with_short_names(self, pairings: list[Pairing]) -> set[int]:
        """The ids of the pairings whose event shows short names. A game outside any round is dated by the archive."""
        if not any(tournament.short_names for tournament in self._documents.all(Tournament)):
            return set()

        casual_games = {(pairing.board, pairing.game) for pairing in pairings if pairing.game and pairing.round is None}
        undated = casual_games - self._start_times.keys()
        if undated:
            rows = self._view.archive.page(IndexQuery(0, math.inf, len(undated), games=undated))
            self._start_times |= {(row.board, row.game): row.started for row in rows}

        def is_short(pairing: Pairing) -> bool:
            started = self._start_times.get((pairing.board, pairing.game or 0), math.inf)
            return self._view.game_headers.tournament_of(pairing, started).short_names

        return {pairing.id for pairing in pairings if is_short(pairing)}


def _redact_player(player: Player, *, short: bool) -> Player:
    if is_hidden(player):
        return Player(id=player.id, name=public_name(player), alias=public_name(player))
    if short:
        name = public_name(player, short=True)
        return Player(id=player.id, name=name, title=player.title, federation=player.federation)
    if player.marks or player.distinct_from:
        return player.model_copy(update={"marks": (), "distinct_from": ()})
    return player
