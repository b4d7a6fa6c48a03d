"""Rounds, pairings and games as a change sees them, and the steps that it asks of the boards."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

from ....game.errors import BoardcastError
from ....game.events import Event, apply
from ....game.game_assignment import is_untouched
from ....game.record import Record
from ...schemas.documents import Pairing, Round, Tournament

GameKey = tuple[int, int]
"""A board's number and a game's number."""


@dataclass(frozen=True)
class BoardGames:
    """A board's latest games."""

    recent: tuple[Record, ...] = ()
    """The games back to the latest that has a move or a result, in order. The last is the main game."""
    last: int = 0
    """The highest game number, games aside included."""


@dataclass(frozen=True)
class BeginStep:
    """Open a game on a board."""

    board: int
    game: int
    unclaimed: bool
    sealed: bool


@dataclass(frozen=True)
class WithdrawStep:
    """Take an empty game off its board."""

    board: int
    game: int


@dataclass(frozen=True)
class RewriteStep:
    """Change a game by these events."""

    board: int
    game: int
    events: tuple[Event, ...]


@dataclass(frozen=True)
class RestartStep:
    """Empty a game, or give it the moves of the game `source`."""

    board: int
    game: int
    source: int | None


@dataclass(frozen=True)
class ReopenStep:
    """Let a game that had ended go on."""

    board: int
    game: int


@dataclass(frozen=True)
class ReplaceStep:
    """Store the games that a split, a join or a removal has made, which come in the order of play."""

    board: int
    records: tuple[Record, ...]


BoardStep = BeginStep | WithdrawStep | RewriteStep | RestartStep | ReopenStep | ReplaceStep


def holds_board(pairing: Pairing, main_game: Record) -> bool:
    """Whether other pairings must wait for this one's game: it is in play, or was started by hand."""
    return main_game.is_open and (bool(main_game.plies) or pairing.late)


class AssignmentState:
    """Some boards with their latest games, and the rounds and pairings that concern them.

    A change edits the state through these methods. They list in `steps` what the real boards must
    do to match.
    """

    def __init__(
        self,
        event: Tournament,
        rounds: Iterable[Round],
        pairings: Iterable[Pairing],
        boards: Mapping[int, BoardGames],
        records: Mapping[GameKey, Record],
    ) -> None:
        """`records` are the earlier games that the change may concern."""
        self.event = event
        self.rounds = {round_.id: round_ for round_ in rounds}
        self.pairings: dict[int, Pairing] = {}
        self.records = dict(records)
        self.steps: list[BoardStep] = []
        self.may_change_players: set[GameKey] = set()
        """The games whose players may change, since the arbiter stated names and result together."""
        self.given_board_back: set[GameKey] = set()
        """The games that have been given their board back."""
        self._recent_numbers = {board: [record.game for record in games.recent] for board, games in boards.items()}
        self._last_number = {board: games.last for board, games in boards.items()}
        self._by_board: defaultdict[int, dict[int, Pairing]] = defaultdict(dict)
        self._ever_paired_games: defaultdict[int, set[int]] = defaultdict(set)
        for board, games in boards.items():
            self.records.update({(board, record.game): record for record in games.recent})
        for pairing in pairings:
            self.put(pairing)

    def copy(self) -> Self:
        boards = {board: BoardGames(tuple(self.recent_games(board)), self._last_number[board]) for board in self.boards}
        return type(self)(self.event, self.rounds.values(), self.pairings.values(), boards, self.records)

    @property
    def boards(self) -> list[int]:
        return sorted(self._recent_numbers)

    def round_of(self, pairing: Pairing | None) -> Round | None:
        if pairing is None or pairing.round is None:
            return None
        return self.rounds.get(pairing.round)

    def is_live(self, pairing: Pairing) -> bool:
        round_ = self.round_of(pairing)
        return round_ is not None and round_.state == "live"

    def pairings_of(self, round_: Round) -> list[Pairing]:
        return [pairing for pairing in self.pairings.values() if pairing.round == round_.id]

    def pairings_on(self, board: int) -> list[Pairing]:
        return list(self._by_board[board].values())

    def game_of(self, pairing: Pairing) -> Record | None:
        return None if pairing.game is None else self.records.get((pairing.board, pairing.game))

    def pairing_of(self, board: int, game: int) -> Pairing | None:
        for pairing in self._by_board[board].values():
            if pairing.game == game:
                return pairing
        return None

    def main_pairing(self, board: int) -> Pairing | None:
        """Return the pairing of a board's main game."""
        main = self.main_game(board)
        return None if main is None else self.pairing_of(board, main.game)

    def recent_games(self, board: int) -> list[Record]:
        return [self.records[board, game] for game in self._recent_numbers[board]]

    def main_game(self, board: int) -> Record | None:
        recent = self._recent_numbers.get(board)
        return self.records[board, recent[-1]] if recent else None

    def is_main(self, board: int, game: int | None) -> bool:
        main = self.main_game(board)
        return main is not None and main.game == game

    def occupant(self, board: int) -> Round | None:
        """Return the round of the present event whose game holds a board."""
        main = self.main_game(board)
        pairing = self.main_pairing(board)
        if main is None or pairing is None or not holds_board(pairing, main):
            return None

        round_ = self.round_of(pairing)
        if round_ is None or round_.tournament != self.event.id:
            return None
        return round_

    def put(self, pairing: Pairing, **changes: object) -> Pairing:
        """Add or replace a pairing, with these fields changed, and return it."""
        if changes:
            pairing = pairing.model_copy(update=changes)
        self.drop(pairing)
        self.pairings[pairing.id] = pairing
        self._by_board[pairing.board][pairing.id] = pairing
        if pairing.round and pairing.game:
            self._ever_paired_games[pairing.board].add(pairing.game)
        return pairing

    def drop(self, pairing: Pairing) -> None:
        old = self.pairings.pop(pairing.id, None)
        if old is not None:
            del self._by_board[old.board][old.id]

    def begin(self, board: int, *, unclaimed: bool, sealed: bool = False) -> int:
        """Open a game as `GameAssigner.begin` will, and return its number."""
        main = self.main_game(board)
        if unclaimed and main is not None and is_untouched(main):
            game = main.game
        else:
            self._last_number[board] += 1
            game = self._last_number[board]
            self.records[board, game] = Record(game=game)
            self._recent_numbers[board].append(game)
        self.steps.append(BeginStep(board, game, unclaimed, sealed))
        return game

    def withdraw(self, board: int, game: int) -> None:
        self.records[board, game] = Record(game=game, aside=True)
        if game in self._recent_numbers[board]:
            self._recent_numbers[board].remove(game)
        self.steps.append(WithdrawStep(board, game))

    def withdraw_unpaired(self, board: int) -> None:
        """Withdraw the empty games that lost their pairings, so that none is shown nameless or reused."""
        for game in sorted(self._ever_paired_games[board], reverse=True):
            record = self.records.get((board, game))
            if record is None or record.aside or not is_untouched(record):
                continue
            if self.pairing_of(board, game) is None:
                self.withdraw(board, game)

    def rewrite(self, board: int, game: int, events: Sequence[Event]) -> None:
        self.records[board, game] = reduce(apply, events, self.records[board, game])
        self.steps.append(RewriteStep(board, game, tuple(events)))

    def reopen(self, board: int, game: int) -> None:
        self.records[board, game] = self.records[board, game].with_status("playing")
        self.steps.append(ReopenStep(board, game))

    def restart(self, board: int, game: int, source: int | None) -> None:
        """Keep the main game's moves as a game aside. Then empty it, or fill it from the game `source`."""
        if self.records[board, game].plies:
            self._last_number[board] += 1
        wanted = Record(game=game) if source is None else self.record(board, source)
        self.records[board, game] = wanted.model_copy(update={"game": game, "aside": False, "sort_key": None})
        self.steps.append(RestartStep(board, game, source))

    def next_game(self, board: int) -> int:
        return self._last_number[board] + 1

    def replace_games(self, board: int, records: Sequence[Record]) -> None:
        recent = set(self._recent_numbers[board])
        for record in records:
            self.records[board, record.game] = record
            self._last_number[board] = max(self._last_number[board], record.game)
            recent.add(record.game)
        self._recent_numbers[board] = sorted(game for game in recent if self.records[board, game].takes_board)
        self.steps.append(ReplaceStep(board, tuple(records)))

    def record(self, board: int, game: int) -> Record:
        """Return a game's record. Raises BoardcastError if there is no such game."""
        if (board, game) not in self.records:
            raise BoardcastError(f"board {board} has no game {game}")
        return self.records[board, game]
