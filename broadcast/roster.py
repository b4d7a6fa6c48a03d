"""The players: knowing one again from round to round, and hiding one in every output."""

import asyncio
import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ..game.errors import BoardcastError
from .archive import Archive
from .documents import Pairing, Player, Seat
from .forms import Entrant, PlayerForm, PlayersForm
from .registry import Registry
from .sheets import public_name

Seats = tuple[Seat | None, Seat | None]

MAX_FOLDED = 20_000
"""Names kept ready to be searched, since a search looks at every player's."""


def words_of(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"\w+", plain) or plain.split()


def answers_to(name: str, search: str) -> bool:
    """Whether each word searched for is found in the name, in any order."""
    whole = _folded(name)
    return all(word in whole for word in _folded(search).split())


@lru_cache(MAX_FOLDED)
def _folded(text: str) -> str:
    return " ".join(words_of(text))


def _mark(text: str | int) -> str:
    """The same for `Family, Given` and `Given Family`."""
    key = f"fide {text}" if isinstance(text, int) else " ".join(sorted(words_of(text)))
    return hashlib.sha256(key.encode()).hexdigest()[:16]


def _marks(player: Player) -> set[str]:
    return {*player.marks, *(_mark(each) for each in (player.name, player.fide_id) if each)}


class Roster:
    def __init__(self, registry: Registry, archive: Archive) -> None:
        self._registry, self._archive = registry, archive

    def find(self, search: str) -> list[Player]:
        """With those who are in no game any more, such as a misspelling, so that they can be erased too."""
        found = (each for each in self._registry.all(Player) if answers_to(f"{each.name} {each.alias}", search))
        return sorted(found, key=lambda each: words_of(each.name))

    async def seat(self, forms: Sequence[PlayersForm]) -> list[Seats]:
        """Finds or makes each player. That is not journalled, so the journal holds no name to erase."""
        players = {player.id: player for player in self._registry.all(Player)}
        by_mark: dict[str, list[int]] = {}
        for player in players.values():
            for mark in _marks(player) | ({_mark(player.alias)} if player.alias else set()):
                by_mark.setdefault(mark, []).append(player.id)

        def seat_of(entrant: Entrant | None) -> Seat | None:
            if entrant is None:
                return None
            marks = [_mark(each) for each in (entrant.fide_id, entrant.name) if each]
            player = self._known(entrant, (players[number] for mark in marks for number in by_mark.get(mark, ())))
            players[player.id] = player
            for mark in marks:
                by_mark.setdefault(mark, []).append(player.id)
            return Seat(player=player.id, rating=None if player.erased else entrant.rating)

        seats = [(seat_of(form.white), seat_of(form.black)) for form in forms]
        await self._registry.note(players.values())
        return seats

    async def edit(self, who: str, player: Player, form: PlayerForm) -> None:
        if player.erased:
            raise BoardcastError("that player has been erased")
        changed = player.model_copy(update=form.model_dump(exclude_unset=True))
        changed = changed.model_copy(update={"marks": tuple(sorted({*player.marks, _mark(player.name)}))})
        deed = "Changed the alias" if changed.alias != player.alias else "Corrected the details"
        await self._registry.change(who, f"{deed} of player {player.id}", [changed])

    async def erase(self, who: str, player: Player) -> None:
        """The moves stay. Name, ids, ratings and pictures go, from the disk too."""
        erased = Player(id=player.id, name="", erased=True, marks=tuple(sorted(_marks(player))))
        theirs, seat = list[Pairing](), Seat(player=player.id)
        for pairing in self._registry.all(Pairing):
            sides = {"white": pairing.white, "black": pairing.black}
            if seats := {side: seat for side, taken in sides.items() if taken and taken.player == player.id}:
                theirs.append(pairing.model_copy(update=seats))
        put = [erased.model_copy(update={"name": public_name(erased)}), *theirs]
        await self._registry.change(who, f"Erased player {player.id}", put, undoable=False)
        for document in put:
            await asyncio.to_thread(self._registry.files.forget, document.kind, document.id)
        await asyncio.to_thread(self._archive.drop_pictures, [(each.board, each.game) for each in theirs if each.game])

    def without_marks(self) -> list[Player]:
        """The erased players as they are kept once their event is over: with nothing left to know them by."""
        return [each.model_copy(update={"marks": ()}) for each in self._registry.all(Player) if each.erased]

    def _known(self, entrant: Entrant, candidates: Iterable[Player]) -> Player:
        details = entrant.model_dump(exclude={"name", "rating"}, exclude_defaults=True)
        for player in candidates:
            if player.erased:
                return player
            if not (player.fide_id and entrant.fide_id and player.fide_id != entrant.fide_id):
                return player.model_copy(update=details)
        return Player(id=self._registry.new_id(Player), name=entrant.name, **details)
