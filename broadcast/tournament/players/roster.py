"""The players: seating them, correcting and merging them, and hiding them in every output."""

import asyncio
from collections.abc import Sequence
from functools import partial
from itertools import count

from ....game.errors import BoardcastError
from ...schemas.documents import ImportedResult, Pairing, Player, Seat
from ...schemas.requests import PlayerForm, PlayersForm
from ...schemas.staff import Question
from ...schemas.stored_game import Archive
from ...slices import in_slices
from ..game_headers import GameHeaders, public_name
from ..repository import Repository
from .matching import PlayerIndex, SeatingContext, is_anonymised
from .name_digests import player_digests, stored_digests
from .names import matches_search, words_of
from .seating import Appearances, SeatingPlan, SeatingPlanner, hidden_look_alikes, with_digests, with_may_be, with_name


class Roster:
    """Finds and changes players.

    To change one, hold the repository's lock. A change that does not apply raises BoardcastError.
    """

    def __init__(self, repository: Repository, headers: GameHeaders, archive: Archive) -> None:
        self._repository = repository
        self._headers = headers
        self._appearances = Appearances(headers.by_player.get)
        self._archive = archive

    async def find(self, search: str) -> list[Player]:
        """Search by name, alias or FIDE id. Players who wait for a decision come first.

        Players who are in no game are found too, so that they can be erased.
        """
        found = [
            player
            async for player in in_slices(self._repository.all(Player))
            if matches_search(f"{player.name} {player.alias}", search) or str(player.fide_id) == search.strip()
        ]
        return sorted(found, key=lambda player: (not player.may_be, words_of(player.name)))

    def questions(
        self, forms: Sequence[PlayersForm], replaced: Sequence[Pairing] = (), remaining: Sequence[Pairing] = ()
    ) -> list[Question]:
        """List the entrants who may be known players. The arguments are those of `plan`."""
        return self._planner(forms, replaced, remaining).questions()

    def plan(
        self, forms: Sequence[PlayersForm], replaced: Sequence[Pairing] = (), remaining: Sequence[Pairing] = ()
    ) -> SeatingPlan:
        """Find or make each player of a round or a game, without storing anything.

        `replaced` are the pairings that the forms replace, and `remaining` the rest of their round.
        """
        planner = self._planner(forms, replaced, remaining)
        return planner.plan(partial(self._repository.new_id, Player), self._appearances)

    def preview(self, forms: Sequence[PlayersForm]) -> tuple[list[Question], SeatingPlan]:
        """Return both `questions` and a `plan` that must not be stored: its new players have ids below zero."""
        planner = self._planner(forms, (), ())
        return planner.questions(), planner.plan(partial(next, count(-1, -1)), self._appearances)

    async def edit(self, who: str, player: Player, form: PlayerForm) -> None:
        """Correct a player's details, or set or clear their alias."""
        if player.erased:
            raise BoardcastError("that player has been erased")

        changes = form.model_dump(exclude_unset=True)
        name = changes.pop("name", player.name)
        changed = with_name(player, name).model_copy(update=changes)
        if changed.alias:
            put = [changed.model_copy(update={"may_be": ()}), *self._hide_look_alikes_of(changed)]
        else:
            index = PlayerIndex(filter(is_anonymised, self._repository.all(Player)))
            look_alikes = hidden_look_alikes(changed, index, self._appearances)
            put = [with_may_be(changed, (other.id for other in look_alikes)), *self._replace_in_may_be(player, None)]

        action = "Changed the alias" if changed.alias != player.alias else "Corrected the details"
        await self._repository.change(who, f"{action} of player {player.id}", put)

    async def erase(self, who: str, player: Player) -> None:
        """Erase a player's name, ids, ratings and pictures, from the disk too. The moves stay."""
        erased = Player(id=player.id, name="", erased=True, distinct_from=player.distinct_from)
        erased = with_digests(erased, player_digests(player, typos=True))
        erased = erased.model_copy(update={"name": public_name(erased)})

        pairings = self._replace_in_pairings(player, erased)
        put = [erased, *self._hide_look_alikes_of(erased), *pairings]
        await self._repository.change(who, f"Erased player {player.id}", put, undoable=False)
        await self._erase_from_disk(player, pairings)

    async def merge(self, who: str, player: Player, target: Player) -> None:
        """Give a player's games to `target`, who is the same person, and drop the player."""
        if player.id == target.id:
            raise BoardcastError("a player cannot be merged with themselves")
        if player.erased or (player.alias and not is_anonymised(target)):
            raise BoardcastError("that would show a hidden player's games under a name; merge them the other way round")
        if self._appearances.appeared_together(player, target):
            raise BoardcastError("those two are in one round or game, so they are two people")

        merged = _merged_player(player, target)
        pairings = self._replace_in_pairings(player, merged)
        put = [*self._replace_in_may_be(player, merged), merged, *pairings]

        # Once the player is gone, the journal's copies of the name could not be found to be erased.
        await asyncio.to_thread(self._repository.storage.erase_history, player.kind, player.id)
        text = f"Merged player {player.id} into player {target.id}"
        await self._repository.change(who, text, put, [player], undoable=not target.erased)
        if target.erased:
            await self._erase_from_disk(player, pairings)

    async def mark_distinct(self, who: str, player: Player) -> None:
        """Record that a player is none of the hidden players whom they resemble, and show them."""
        if not player.may_be:
            raise BoardcastError("no decision waits for that player")

        distinct_from = tuple(sorted({*player.distinct_from, *player.may_be}))
        shown = player.model_copy(update={"may_be": (), "distinct_from": distinct_from})
        await self._repository.change(who, f"Confirmed that player {player.id} is not a hidden player", [shown])

    def erased_without_digests(self) -> list[Player]:
        """Return the erased players as they are kept after their event: with nothing to know them by."""
        return [player.model_copy(update={"marks": ()}) for player in self._repository.all(Player) if player.erased]

    def _planner(
        self, forms: Sequence[PlayersForm], replaced: Sequence[Pairing], remaining: Sequence[Pairing]
    ) -> SeatingPlanner:
        tournament = self._repository.tournament
        rounds = self._headers.rounds(tournament.id)
        event_pairings = [pairing for round_ in rounds for pairing in self._headers.pairings(round_.id)]

        # Imported games tell players' start numbers and ratings too.
        imported = [
            Pairing(id=-result.id, board=0, white=result.white, black=result.black)
            for result in self._repository.all(ImportedResult)
            if result.tournament == tournament.id
        ]
        context = SeatingContext([*imported, *event_pairings], replaced, remaining, tournament.short_names)
        return SeatingPlanner(PlayerIndex(self._repository.all(Player)), forms, context)

    def _hide_look_alikes_of(self, hidden: Player) -> list[Player]:
        """Return the players who may be this hidden one under another spelling, now hidden too."""
        index = PlayerIndex([hidden])
        return [
            with_may_be(player, [hidden.id])
            for player in self._repository.all(Player)
            if hidden_look_alikes(player, index, self._appearances)
        ]

    def _replace_in_may_be(self, old: Player, new: Player | None) -> list[Player]:
        """Update the players who may be `old`, who is no longer hidden or was merged into `new`."""
        updated: list[Player] = []
        for player in self._repository.all(Player):
            if old.id not in player.may_be:
                continue
            may_be = set(player.may_be) - {old.id}
            if new is not None:
                may_be.add(new.id)
            updated.append(player.model_copy(update={"may_be": tuple(sorted(may_be))}))
        return updated

    def _replace_in_pairings(self, old: Player, new: Player) -> list[Pairing | ImportedResult]:
        """Return the pairings and imported results of `old`, with `new` in that player's seat."""

        def new_seat(seat: Seat | None) -> Seat | None:
            if seat is None or seat.player != old.id:
                return seat
            if new.erased:
                return Seat(player=new.id)
            return seat.model_copy(update={"player": new.id})

        return [
            pairing.model_copy(update={"white": new_seat(pairing.white), "black": new_seat(pairing.black)})
            for pairing in (*self._headers.by_player.get(old.id), *self._headers.results_by_player.get(old.id))
        ]

    async def _erase_from_disk(self, player: Player, pairings: Sequence[Pairing | ImportedResult]) -> None:
        """Erase the earlier states of these documents, and the pictures of the games."""
        for document in (player, *pairings):
            await asyncio.to_thread(self._repository.storage.erase_history, document.kind, document.id)

        games = [(pairing.board, pairing.game) for pairing in pairings if isinstance(pairing, Pairing) and pairing.game]
        await asyncio.to_thread(self._archive.drop_pictures, games)


def _merged_player(player: Player, target: Player) -> Player:
    """Return `target`, recognised by the player's names too, and with any details that it lacked."""
    if target.erased:
        return with_digests(target, player_digests(player, typos=True))

    merged = with_digests(target, [*player.marks, *stored_digests(player.name)])
    missing = [name for name in ("title", "fide_id", "federation") if not getattr(target, name)]
    merged = merged.model_copy(update={name: getattr(player, name) for name in missing})
    if target.alias:
        return merged
    return with_may_be(merged, player.may_be)
