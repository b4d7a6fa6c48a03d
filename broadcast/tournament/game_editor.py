"""The changes that staff make to a game as a whole: its date and event, and splitting, joining or removing it."""

import asyncio
from functools import partial
from itertools import takewhile

from ...game.errors import BoardcastError
from ..schemas.dates import parse_date
from ..schemas.documents import UPLOAD_BOARD, OwnTags, Pairing, Tournament
from ..schemas.requests import GameTagsForm, SplitForm
from ..schemas.stored_game import Archive, GamePlace
from .assignment.regrouping import join_games, remove_game, split_game
from .document_cache import DocumentCache
from .game_headers import GameHeaders, own_tags_of
from .ports import BoardControl
from .repository import Repository
from .rounds import Rounds


def with_event(tags: OwnTags, name: str, documents: DocumentCache) -> OwnTags:
    """Put a game in the latest of the server's events that has this name, or else give it the name as its own."""
    for tournament in reversed(documents.all(Tournament)):
        if name and tournament.name.casefold() == name.casefold():
            return tags.model_copy(update={"tournament": tournament.id, "event": None})
    return tags.model_copy(update={"event": name})


class GameEditor:
    """Carries out those changes, and enters each in the journal.

    Callers must hold the repository's lock. A change that does not apply raises BoardcastError.
    """

    def __init__(
        self, repository: Repository, headers: GameHeaders, archive: Archive, rounds: Rounds, boards: BoardControl
    ) -> None:
        self._repository = repository
        self._headers = headers
        self._archive = archive
        self._rounds = rounds
        self._boards = boards

    async def set_tags(self, who: str, board: int, game: int, form: GameTagsForm) -> None:
        """Set a game's date, its event, or both."""
        pairing = self._headers.pairing(board, game)
        if pairing is None:
            pairing = Pairing(id=self._repository.new_id(Pairing), board=board, game=game)

        tags = pairing.own_tags
        if form.date is not None:
            tags = tags.model_copy(update={"date": parse_date(form.date)})
        if form.event is not None:
            if pairing.round:
                raise BoardcastError("that game belongs to a round, and so to the round's event")
            tags = with_event(tags, form.event, self._repository)
        if tags == pairing.own_tags:
            return

        text = f"Set the {' and the '.join(form.model_dump(exclude_none=True))} of game {game}"
        await self._repository.change(who, text, [pairing.model_copy(update={"own_tags": tags})], board=board)

    async def split(self, who: str, board: int, game: int, form: SplitForm) -> int:
        """Split a game in two, and return the new game's number."""
        self._check_no_sensor(board, game)
        earlier, place, later = await self._places_around(board, game)
        if form.keep == "first":
            neighbour = later[0].sort_key if later else place.sort_key // 1 + 1
        else:
            neighbour = earlier[0].sort_key if earlier else 0.0

        sort_key = (place.sort_key + neighbour) / 2
        pairing = await self._pairing_for_part_of(board, game)
        change = partial(split_game, board=board, game=game, form=form, sort_key=sort_key, pairing=pairing)
        text = f"Split game {game} in two, after {form.index} half-moves"
        edits = await self._rounds.regroup(who, text, board, [game], change)
        return next(edit.after.game for edit in edits if edit.after.game != game)

    async def neighbours(self, board: int, game: int) -> tuple[list[int], list[int]]:
        """Return the earlier and the later games that a game can be joined with, the nearest first.

        On each side, they are the next game and any games aside before it.
        """
        earlier, _, later = await self._places_around(board, game)
        return _up_to_first_not_aside(earlier), _up_to_first_not_aside(later)

    async def join(self, who: str, board: int, game: int, other: int) -> int:
        """Join two consecutive games, and return the number of the joined one."""
        earlier, later = await self.neighbours(board, game)
        if other not in (*earlier, *later):
            raise BoardcastError(f"game {other} was not played straight before or after game {game}")
        first, second = (other, game) if other in earlier else (game, other)
        self._check_no_sensor(board, first, second)

        pairing_id = self._repository.new_id(Pairing)
        change = partial(join_games, board=board, earlier=first, later=second, spare_pairing_id=pairing_id)
        edits = await self._rounds.regroup(who, f"Joined games {first} and {second}", board, [first, second], change)
        return next((edit.after.game for edit in edits if edit.after.plies), first)

    async def remove(self, who: str, board: int, game: int) -> None:
        """Take an uploaded game out of the archive."""
        if board != UPLOAD_BOARD:
            raise BoardcastError("only an uploaded game can be removed")
        change = partial(remove_game, board=board, game=game)
        await self._rounds.regroup(who, f"Removed game {game}", board, [game], change)

    async def _places_around(self, board: int, game: int) -> tuple[list[GamePlace], GamePlace, list[GamePlace]]:
        """Return the board's earlier games, the game itself, and the later games. Both lists begin with the nearest."""
        places = await asyncio.to_thread(self._archive.order_of_play, board)
        for index, place in enumerate(places):
            if place.game == game:
                return places[:index][::-1], place, places[index + 1 :]
        raise BoardcastError("that game has been removed, or joined to another")

    async def _pairing_for_part_of(self, board: int, game: int) -> Pairing | None:
        """Return a pairing that gives a new game the date and the event of this one. None if it gets them anyway."""
        (row,) = await asyncio.to_thread(self._archive.indexed, [(board, game)])
        pairing = self._headers.pairing(board, game)
        tags = own_tags_of(pairing)

        date = self._headers.pgn_date(pairing, row.started)
        if date != self._headers.pgn_date(None, self._repository.now()):
            tags = tags.model_copy(update={"date": date})
        tournament = self._headers.tournament_of(pairing, row.started)
        if tournament != self._repository.tournament:
            tags = tags.model_copy(update={"tournament": tournament.id})

        if tags == OwnTags():
            return None
        return Pairing(id=self._repository.new_id(Pairing), board=board, own_tags=tags)

    def _check_no_sensor(self, board: int, *games: int) -> None:
        followed = self._boards.followed_game(board)
        if self._boards.feed_kind(board) == "sensor" and followed is not None and followed.game in games:
            raise BoardcastError(f"game {followed.game} follows a sensor board's file; wait until its next game begins")


def _up_to_first_not_aside(places: list[GamePlace]) -> list[int]:
    count = len(list(takewhile(lambda place: place.aside, places))) + 1
    return [place.game for place in places[:count]]
