"""The documents as far as an audience's outputs show them. Tables, cameras, tokens and links are never among them."""

from collections.abc import Callable, Iterable, Iterator

from ..catalogue import Filed
from ..documents import Document, Pairing, Player, Round, Seat, Tournament
from ..sheets import is_hidden, public_name
from ..vantage import Vantage

KINDS: dict[str, type[Document]] = {kind.kind: kind for kind in (Tournament, Round, Pairing, Player)}


class Disclosure:
    """Remembers what it has told, and tells the differences."""

    def __init__(self, vantage: Vantage, has_begun: Callable[[int, int], bool]) -> None:
        """`has_begun` says whether the audience has been shown the start of a board's game."""
        self._vantage, self._catalogue, self._has_begun = vantage, vantage.catalogue, has_begun
        self._told: dict[tuple[str, int], tuple[Document, str]] = {}
        self._reviewed: object = None

    def texts(self) -> list[tuple[str, int, str]]:
        return [(kind, number, text) for (kind, number), (_, text) in self._told.items()]

    def review(self) -> list[Filed]:
        """All that has changed since it was last told."""
        occasion = self._catalogue.changes, self._vantage.event_view()  # Behind a delay, time changes a round.
        if occasion == self._reviewed:
            return []
        self._reviewed, documents = occasion, list(self._all())
        dropped = self._told.keys() - {(each.kind, each.id) for each in documents}
        for key in dropped:
            del self._told[key]
        return [*((kind, number, None) for kind, number in dropped), *self._tell(documents)]

    def reveal(self, board: int, game: int) -> list[Filed]:
        """Who plays a game whose start has just been shown."""
        pairing = self._vantage.sheets.pairing(board, game)
        return list(self._tell(self._with_players(pairing))) if pairing else []

    def _tell(self, documents: Iterable[Document]) -> Iterator[Filed]:
        for document in documents:
            told, _ = self._told.get(key := (document.kind, document.id), (None, ""))
            if told is not document and told != document:
                self._told[key] = document, (text := document.model_dump_json())
                yield *key, text

    def _all(self) -> Iterator[Document]:
        yield from self._catalogue.all(Tournament)
        for each in self._catalogue.all(Round):
            if self._vantage.round(each.id):  # Its times would tell of the present.
                state = self._vantage.round_state(each)
                yield Round(id=each.id, tournament=each.tournament, number=each.number, state=state)
        players = set[int]()
        for pairing in self._catalogue.all(Pairing):
            yield from self._with_players(pairing, players)

    def _with_players(self, pairing: Pairing, done: set[int] | None = None) -> Iterator[Document]:
        """The players in `done` are left out, and the others added to it."""
        game = pairing.game if pairing.game and self._has_begun(pairing.board, pairing.game) else None
        if not (game or (pairing.round and self._vantage.round(pairing.round))):
            return
        white, black = self._seat(pairing.white), self._seat(pairing.black)
        is_plain = white is pairing.white and black is pairing.black and game == pairing.game and not pairing.late
        changes = {"white": white, "black": black, "game": game, "late": False}
        yield pairing if is_plain else pairing.model_copy(update=changes)
        done = set() if done is None else done
        for player in self._vantage.sheets.players(pairing):
            if player.id not in done:
                done.add(player.id)
                yield _as_named(player)

    def _seat(self, seat: Seat | None) -> Seat | None:
        player = seat and self._catalogue.get(Player, seat.player)
        return Seat(player=player.id) if player and is_hidden(player) else seat


def _as_named(player: Player) -> Player:
    if is_hidden(player):
        return Player(id=player.id, name=public_name(player), alias=public_name(player))
    return player.model_copy(update={"marks": ()}) if player.marks else player
