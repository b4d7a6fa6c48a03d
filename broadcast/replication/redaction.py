"""Cuts the documents down to what an audience's outputs show. Tables, cameras, tokens and links never leave."""

import math
from collections.abc import Iterable, Sequence

from ..live.archive_view import ArchiveView
from ..schemas.documents import Document, EventLogo, ImportedResult, Pairing, Player, Round, Seat, Tournament
from ..schemas.stored_game import IndexQuery
from ..tournament.document_cache import ClockStep, StoredDocument
from ..tournament.game_headers import is_hidden, public_name, seats_of
from .replay import ViewHistory

REPLICATED_KINDS: dict[str, type[Document]] = {
    kind.kind: kind for kind in (Tournament, EventLogo, Round, Pairing, ImportedResult, Player, ClockStep)
}


class DocumentRedactor:
    """Remembers the redacted documents that it has given out, and gives only those that have changed.

    Pairings, results and players grow with the archive, so it redacts again only those that a change may affect.
    """

    def __init__(self, view: ArchiveView, history: ViewHistory) -> None:
        self._view = view
        self._documents = view.documents
        self._headers = view.game_headers
        self._history = history
        self._sent: dict[str, dict[int, tuple[Document, str]]] = {kind: {} for kind in REPLICATED_KINDS}
        """Each document with its JSON, by kind and id."""
        self._last_version: object = None
        self._stale: dict[str, set[int]] = {kind.kind: set() for kind in (Pairing, ImportedResult, Player)}
        """The ids of the documents that the next `changes` must redact again, by kind."""
        self._in_full: dict[str, set[int]] = {Pairing.kind: set(), ImportedResult.kind: set()}
        """The ids of the games given out that show full names. No other player's surname is given out."""
        self._start_times: dict[tuple[int, int], float] = {}

        self._documents.watch_versions(Pairing, self._games_changed)
        self._documents.watch_versions(ImportedResult, self._games_changed)
        self._documents.watch_versions(Player, self._players_changed)
        self._documents.watch_versions(Round, self._rounds_changed)
        self._documents.watch_versions(Tournament, self._events_changed)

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

        rounds = [  # Their times are left out, since they would reveal the present.
            Round(
                id=round_.id, tournament=round_.tournament, number=round_.number, state=self._view.round_state(round_)
            )
            for round_ in documents.all(Round)
            if self._view.round(round_.id)
        ]
        return [
            *self._give_only(Tournament, documents.all(Tournament)),
            *self._give_only(EventLogo, documents.all(EventLogo)),
            *self._give_only(Round, rounds),
            *self._give_pairings(self._take_stale(Pairing)),
            *self._give_results(),
            *self._give_players(self._take_stale(Player)),
            *self._give_only(ClockStep, documents.all(ClockStep)),
        ]

    def reveal_players(self, board: int, game: int) -> list[StoredDocument]:
        """The pairing and the players of a game whose start has just been shown, unless they were given out before."""
        pairing = self._headers.pairing(board, game)
        if pairing is None:
            return []
        return self._give_pairings([pairing.id]) + self._give_players(seat.player for seat in seats_of([pairing]))

    def _games_changed(self, old: Sequence[Pairing | ImportedResult], new: Sequence[Pairing | ImportedResult]) -> None:
        self._mark_stale([*old, *new])
        self._stale[Player.kind].update(seat.player for seat in seats_of([*old, *new]))

    def _players_changed(self, old: Sequence[Player], new: Sequence[Player]) -> None:
        self._mark_stale([*old, *new])
        hidden_before = {player.id for player in old if is_hidden(player)}
        for number in hidden_before ^ {player.id for player in new if is_hidden(player)}:
            self._mark_stale(self._games_of(number))

    def _rounds_changed(self, old: Sequence[Round], new: Sequence[Round]) -> None:
        for round_ in (*old, *new):
            self._mark_stale(self._headers.pairings(round_.id))

    def _events_changed(self, old: Sequence[Tournament], new: Sequence[Tournament]) -> None:
        """Only which events there are, and whether they have short names, bears on the games."""
        before, after = ({(event.id, event.opened, event.short_names) for event in events} for events in (old, new))
        changed = {number for number, _, _ in before ^ after}
        if not changed:
            return

        other_events = {event.id for event in self._documents.all(Tournament)} - changed
        other_rounds = {round_.id for round_ in self._documents.all(Round) if round_.tournament in other_events}
        self._mark_stale(pairing for pairing in self._documents.all(Pairing) if pairing.round not in other_rounds)
        self._mark_stale(result for result in self._documents.all(ImportedResult) if result.tournament in changed)

    def _mark_stale(self, documents: Iterable[Document]) -> None:
        for document in documents:
            self._stale[document.kind].add(document.id)

    def _take_stale(self, kind: type[Document]) -> list[int]:
        numbers = sorted(self._stale[kind.kind])
        self._stale[kind.kind] = set()
        return numbers

    def _games_of(self, player: int) -> list[Pairing | ImportedResult]:
        return [*self._headers.by_player.get(player), *self._headers.results_by_player.get(player)]

    def _give(self, kind: type[Document], number: int, document: Document | None) -> list[StoredDocument]:
        """Mark a document as given out, or with None as taken back. Returns the change, if it is one."""
        sent = self._sent[kind.kind]
        earlier, _ = sent.get(number, (None, ""))
        if earlier is document or earlier == document:
            return []
        if document is None:
            del sent[number]
            return [(kind.kind, number, None)]

        text = document.model_dump_json()
        sent[number] = document, text
        return [(kind.kind, number, text)]

    def _give_only(self, kind: type[Document], documents: Iterable[Document]) -> list[StoredDocument]:
        """Give out these documents, and take back all others of their kind."""
        wanted = dict.fromkeys(self._sent[kind.kind]) | {document.id: document for document in documents}
        return [change for number, document in wanted.items() for change in self._give(kind, number, document)]

    def _give_game(self, game: Pairing | ImportedResult, *, is_shown: bool, short: bool) -> list[StoredDocument]:
        """Give out a pairing or a result with its seats redacted, or take it back."""
        in_full = self._in_full[game.kind]
        before = game.id in self._sent[game.kind], game.id in in_full
        if is_shown and not short:
            in_full.add(game.id)
        else:
            in_full.discard(game.id)
        if before != (is_shown, game.id in in_full):
            self._stale[Player.kind].update(seat.player for seat in seats_of([game]))

        return self._give(type(game), game.id, self._with_redacted_seats(game, short=short) if is_shown else None)

    def _give_pairings(self, numbers: Iterable[int]) -> list[StoredDocument]:
        """Give out those of these pairings that have begun or whose round is shown. Most need no change, nor a copy."""
        pairings = {number: self._documents.get(Pairing, number) for number in numbers}
        with_short_names = self._with_short_names([pairing for pairing in pairings.values() if pairing])
        changes: list[StoredDocument] = []
        for number, pairing in pairings.items():
            if pairing is None:
                changes += self._give(Pairing, number, None)
                continue

            has_begun = bool(pairing.game and self._history.has_begun(pairing.board, pairing.game))
            if pairing.game and not self._history.is_past_any_delay(pairing.board, pairing.game):
                self._mark_stale([pairing])
            if pairing.late or (pairing.game and not has_begun):
                pairing = pairing.model_copy(update={"late": False, "game": pairing.game if has_begun else None})
            is_shown = has_begun or (pairing.round is not None and self._view.round(pairing.round) is not None)
            changes += self._give_game(pairing, is_shown=is_shown, short=number in with_short_names)
        return changes

    def _give_results(self) -> list[StoredDocument]:
        """Give out the imported results that are due. Each loses its time, so that no replica delays it again."""
        due = {result.id for result in self._view.imported_results()}
        self._stale[ImportedResult.kind] |= due ^ self._sent[ImportedResult.kind].keys()
        changes: list[StoredDocument] = []
        for number in self._take_stale(ImportedResult):
            result = self._documents.get(ImportedResult, number)
            if result is None:
                changes += self._give(ImportedResult, number, None)
                continue

            tournament = self._documents.get(Tournament, result.tournament)
            short = tournament is None or tournament.short_names
            changes += self._give_game(result.model_copy(update={"imported": 0.0}), is_shown=number in due, short=short)
        return changes

    def _give_players(self, numbers: Iterable[int]) -> list[StoredDocument]:
        """Give out those of these players who are in a game that has been given out."""
        changes: list[StoredDocument] = []
        for number in numbers:
            player = self._documents.get(Player, number)
            games = self._games_of(number)
            if player is None or not any(game.id in self._sent[game.kind] for game in games):
                changes += self._give(Player, number, None)
                continue

            short = not any(game.id in self._in_full[game.kind] for game in games)
            changes += self._give(Player, number, _redact_player(player, short=short))
        return changes

    def _with_redacted_seats(self, game: Pairing | ImportedResult, *, short: bool) -> Pairing | ImportedResult:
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
        return game.model_copy(update=changes) if changes else game

    def _with_short_names(self, pairings: list[Pairing]) -> set[int]:
        """The ids of the pairings whose event shows short names. A game outside any round is dated by the archive."""
        if not any(tournament.short_names for tournament in self._documents.all(Tournament)):
            return set()

        casual_games = {(pairing.board, pairing.game) for pairing in pairings if pairing.game and pairing.round is None}
        undated = casual_games - self._start_times.keys()
        if undated:
            rows = self._view.archive.page(IndexQuery(0, math.inf, len(undated), games=undated))
            self._start_times |= {(row.board, row.game): row.started for row in rows}
            undated -= self._start_times.keys()
            self._mark_stale(pairing for pairing in pairings if (pairing.board, pairing.game) in undated)

        def is_short(pairing: Pairing) -> bool:
            started = math.inf
            if pairing.round is None:
                started = self._start_times.get((pairing.board, pairing.game or 0), math.inf)
            return self._headers.tournament_of(pairing, started).short_names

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
