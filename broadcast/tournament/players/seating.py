"""Turns the entrants of a round or a game into seats and players, and into questions for staff."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ...schemas.documents import Pairing, Player, Seat
from ...schemas.requests import Entrant, PairingForm, PlayersForm
from ...schemas.staff import Question, SeatColour
from ..game_headers import is_hidden, seats_of
from .matching import (
    EntrantMatch,
    PlayerIndex,
    PlayerMatcher,
    SeatingContext,
    is_anonymised,
    is_known_spelling,
    names_overlap,
)
from .name_digests import are_similar, fide_digest, normalised_spelling, stored_digests
from .names import words_of

MAX_CANDIDATES = 8
"""One question offers at most this many players."""

_COLOURS: tuple[SeatColour, SeatColour] = ("white", "black")


@dataclass(frozen=True)
class SeatingPlan:
    """The seats of a round or a game, and the players that must be stored with them."""

    seats: list[tuple[Seat | None, Seat | None]]
    """White's seat and Black's, for each pairing of the request."""
    unjournaled: list[Player]
    """New players, and known ones with added details. Store them with no entry in the journal."""
    corrected: list[Player]
    """Players whose details were corrected. Store them with the change, so that Undo covers them."""


class SeatingPlanner:
    """Works out the seating of one round or game. It stores nothing."""

    def __init__(self, index: PlayerIndex, forms: Sequence[PlayersForm], context: SeatingContext) -> None:
        """Match the entrants to players. Raises BoardcastError if one person is entered twice."""
        self._context = context
        self._index = index
        self._forms = forms
        self._old_seats = {seat.player: seat for seat in seats_of(context.replaced)}
        self._matches: list[EntrantMatch] = []

        replaced_by_board = {pairing.board: pairing for pairing in context.replaced}
        for row, form in enumerate(forms):
            if isinstance(form, PairingForm):
                old_pairing = replaced_by_board.get(form.board)
            else:
                old_pairing = context.replaced[0] if context.replaced else None
            for colour in _COLOURS:
                entrant: Entrant | None = getattr(form, colour)
                if entrant is not None:
                    self._matches.append(EntrantMatch(row, colour, entrant, self._player_in(old_pairing, colour)))
        PlayerMatcher(index, context).resolve(self._matches)

    def questions(self) -> list[Question]:
        """Return a question for each entrant who may or may not be a known player."""
        questions: list[Question] = []
        for match in self._matches:
            candidates = self._players_in_question(match)
            if not candidates:
                continue

            form = self._forms[match.row]
            hidden_first = sorted(candidates, key=lambda player: not is_hidden(player))
            offered = [player.model_copy(update={"marks": ()}) for player in hidden_first[:MAX_CANDIDATES]]
            question = Question(
                row=match.row,
                board=form.board if isinstance(form, PairingForm) else None,
                colour=match.colour,
                name=match.entrant.name,
                candidates=tuple(offered),
                hidden=any(map(is_hidden, candidates)),
            )
            questions.append(question)
        return questions

    def plan(self, new_id: Callable[[], int], appearances: "Appearances") -> SeatingPlan:
        """Seat every entrant. One who could not be matched becomes a new player."""
        seats: dict[tuple[int, SeatColour], Seat] = {}
        unjournaled: list[Player] = []
        corrected: list[Player] = []
        ids_in_round = {match.player.id for match in self._matches if match.player is not None}

        for match in self._matches:
            if match.player is None:
                player = _new_player(new_id(), match)
                unjournaled.append(player)
            else:
                player = self._updated_player(match.player, match.entrant)
                look_alikes = hidden_look_alikes(player, self._index, appearances)
                player = with_may_be(player, (other.id for other in look_alikes if other.id not in ids_in_round))
                if player.id in self._old_seats or player.name != match.player.name:
                    corrected.append(player)
                else:
                    unjournaled.append(player)
            seats[match.row, match.colour] = self._seat(player, match.entrant)

        pairs = [(seats.get((row, "white")), seats.get((row, "black"))) for row in range(len(self._forms))]
        return SeatingPlan(pairs, unjournaled, corrected)

    def _player_in(self, pairing: Pairing | None, colour: SeatColour) -> Player | None:
        seat: Seat | None = None if pairing is None else getattr(pairing, colour)
        return None if seat is None else self._index.players.get(seat.player)

    def _players_in_question(self, match: EntrantMatch) -> list[Player]:
        entrant = match.entrant
        player = match.player
        if entrant.player is not None:
            return []
        if player is None:
            return match.candidates
        if player.erased or self._is_recognised(player, entrant.name):
            return []

        # An id decided, but it may have been mistyped, or left in the form when the name was replaced.
        gets_new_name = self._should_rename(player, entrant) and words_of(player.name) != words_of(entrant.name)
        if gets_new_name or not names_overlap(player.name, entrant.name):
            return [player]
        return []

    def _should_rename(self, player: Player, entrant: Entrant) -> bool:
        if entrant.rename is not None:
            return entrant.rename
        return player.id in self._old_seats and not self._context.is_public_name(player, entrant.name)

    def _is_recognised(self, player: Player, name: str) -> bool:
        return self._context.is_public_name(player, name) or is_known_spelling(player, name)

    def _updated_player(self, player: Player, entrant: Entrant) -> Player:
        """Return a known player with what the entrant's details add or correct."""
        new_digests = set[str]()
        is_confirmed = entrant.player is not None or are_similar(player.name, entrant.name)
        if is_confirmed and not self._is_recognised(player, entrant.name):
            new_digests |= stored_digests(entrant.name)

        if player.erased:
            if entrant.fide_id:
                new_digests.add(fide_digest(entrant.fide_id))
            return with_digests(player, new_digests)

        details = entrant.model_dump(include={"title", "fide_id", "federation"}, exclude_unset=True)
        may_clear = entrant.player is not None and entrant.rename is not False and player.id in self._old_seats
        updated = player.model_copy(update={name: value for name, value in details.items() if value or may_clear})
        if self._should_rename(player, entrant):
            return with_name(updated, entrant.name)
        return with_digests(updated, new_digests)

    def _seat(self, player: Player, entrant: Entrant) -> Seat:
        """Return a player's seat. Details that the entrant leaves out stay as they were."""
        if player.erased:
            return Seat(player=player.id)

        details = entrant.model_dump(include={"rating", "team", "start_number"}, exclude_unset=True)
        return self._old_seats.get(player.id, Seat(player=player.id)).model_copy(update=details)


class Appearances:
    """The rounds and club games that each player has been in. Two who share one are two people."""

    def __init__(self, pairings_of: Callable[[int], Iterable[Pairing]]) -> None:
        """`pairings_of` takes a player's id."""
        self._pairings_of = pairings_of

    def appeared_together(self, first: Player, second: Player) -> bool:
        return not self._of(first).isdisjoint(self._of(second))

    def _of(self, player: Player) -> set[tuple[str, int]]:
        pairings = self._pairings_of(player.id)
        return {("round", pairing.round) if pairing.round else ("game", pairing.id) for pairing in pairings}


def hidden_look_alikes(player: Player, index: PlayerIndex, appearances: Appearances) -> list[Player]:
    """Return the aliased or erased players who may be the same person as this player."""
    if is_anonymised(player):
        return []
    return [
        other
        for other in index.similar_to(player.name, player.fide_id)
        if is_anonymised(other)
        and other.id != player.id
        and other.id not in player.distinct_from
        and player.id not in other.distinct_from
        and not appearances.appeared_together(player, other)
    ]


def with_may_be(player: Player, hidden_ids: Iterable[int]) -> Player:
    """Return the player, hidden until staff say whether they are one of these hidden players."""
    return player.model_copy(update={"may_be": tuple(sorted({*player.may_be, *hidden_ids}))})


def with_name(player: Player, name: str) -> Player:
    """Rename a player. The former spelling stays known, since the next round's file will have it."""
    if normalised_spelling(name) != normalised_spelling(player.name):
        player = with_digests(player, stored_digests(player.name))
    return player.model_copy(update={"name": name})


def with_digests(player: Player, digests: Iterable[str]) -> Player:
    """Return the player, recognised by these digests too."""
    return player.model_copy(update={"marks": tuple(sorted({*player.marks, *digests}))})


def _new_player(player_id: int, match: EntrantMatch) -> Player:
    details = match.entrant.model_dump(include={"name", "title", "fide_id", "federation"})
    player = Player(id=player_id, **details)
    if match.entrant.player == "new":
        return player.model_copy(update={"distinct_from": tuple(other.id for other in match.candidates)})

    hidden_ids = {other.id for other in match.candidates if is_anonymised(other)}
    for other in match.candidates:
        hidden_ids.update(other.may_be)
    return with_may_be(player, hidden_ids)
