"""Gathers who played whom in an event, and with what result, as far as one audience has seen it."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

from ...game.codes import FORFEITS
from ...game.record import Record, Result
from ..live.archive_view import ArchiveView
from ..live.hub_events import ArchiveChanged, EventShown, HubEvent
from ..schemas.documents import ImportedResult, Pairing, Seat, Tournament
from ..schemas.messages import EventView, Person
from ..schemas.standings import RoundGame, StandingsRound, mirrored
from ..schemas.stored_game import IndexQuery, IndexRow
from ..tournament.assignment.invariants import player_ids
from ..tournament.assignment.state import GameKey
from ..tournament.game_headers import seats_of

PLIES_OF_A_PLAYED_GAME = 2
"""FIDE counts a game as played once both players have moved, even if one of them then forfeits it."""


class GameOutcome(NamedTuple):
    """What the standings need to know of a game."""

    result: Result = "*"
    plies: int = 0
    is_forfeit: bool = False

    @classmethod
    def of(cls, record: Record) -> Self:
        plies = len(record.plies)
        return cls(record.result, plies, record.reason_code in FORFEITS and plies < PLIES_OF_A_PLAYED_GAME)


@dataclass(frozen=True)
class Crosstable:
    """An event's rounds and players. A player has at most one game or bye in a round."""

    tournament: Tournament
    event: EventView
    rounds: list[StandingsRound]
    people: dict[int, Person]
    """By the player's id, as outputs show them."""
    start_numbers: dict[int, int]
    """Those that are known. They could identify a hidden player, so they are not for the public."""


class CrosstableReader:
    """Reads crosstables for one audience. Use it on the event loop."""

    def __init__(self, view: ArchiveView) -> None:
        self._view = view
        self._short_games: dict[GameKey, tuple[IndexRow, GameOutcome]] = {}
        """Games with a result and hardly a move. The index does not say if one is a forfeit, so each is read once."""
        view.hub.subscribe(self._forget_changed_game)

    async def read(self, tournament: Tournament) -> Crosstable:
        view = self._view
        event = view.event_view(tournament)
        shown_rounds = [round_ for round_ in event.rounds if round_.state != "draft"]
        pairings = {round_.number: view.game_headers.pairings(round_.id) for round_ in shown_rounds}
        imported = current_results(result for result in view.imported_results() if result.tournament == tournament.id)
        every_pairing = [pairing for in_round in pairings.values() for pairing in in_round]
        outcomes = await self.outcomes({(pairing.board, pairing.game) for pairing in every_pairing if pairing.game})

        games = {
            number: _round_games(pairings.get(number, ()), outcomes, imported.get(number, ()))
            for number in sorted({*pairings, *imported})
        }
        begun = {round_.number for round_ in shown_rounds if round_.state != "armed"}
        begun |= {number for number, results in imported.items() if any(result.is_played for result in results)}
        rounds = [
            StandingsRound(
                number=number,
                has_begun=number in begun,
                is_over=number in begun and (number < max(begun) or all(game.result != "*" for game in in_round)),
                games=tuple(in_round),
            )
            for number, in_round in games.items()
        ]

        every_result = [result for in_round in imported.values() for result in in_round]
        seats = _merged_seats(seats_of([*every_result, *every_pairing]))
        players = {player for round_ in rounds for game in round_.games for player in game.players}
        people = {
            player: view.game_headers.person(seats[player], tournament) or Person(name=f"Player {player}")
            for player in sorted(players)
        }
        start_numbers = {player: seat.start_number for player, seat in seats.items() if seat.start_number}
        return Crosstable(tournament, event, rounds, people, start_numbers)

    async def outcomes(self, games: Collection[GameKey]) -> dict[GameKey, GameOutcome]:
        """How these games stand for the audience. Those that it has not seen begin are left out."""
        view = self._view
        query = IndexQuery(0, math.inf, len(games), games=games)
        rows = await view.pacer.run(lambda: asyncio.to_thread(view.archive.page, query)) if games else []

        outcomes: dict[GameKey, GameOutcome] = {}
        for row in rows:
            if view.game_on_wall(row.board, row.game) is None:
                outcomes[row.board, row.game] = await self._outcome_of(row)
        for board, number in games:
            game = view.game_on_wall(board, number)
            if game is not None:
                outcomes[board, number] = GameOutcome.of(game.record)
        return outcomes

    async def _outcome_of(self, row: IndexRow) -> GameOutcome:
        summary = row.summary
        is_released = row.seq <= self._view.seq(row.board)  # The index is ahead of a delayed audience.
        if is_released and (summary.result == "*" or summary.plies >= PLIES_OF_A_PLAYED_GAME):
            return GameOutcome(summary.result, summary.plies)

        key = (row.board, row.game)
        cached_row, outcome = self._short_games.get(key, (None, GameOutcome()))
        if is_released and cached_row == row:
            return outcome

        game = await self._view.pacer.run(partial(self._view.game, *key))
        outcome = GameOutcome() if game is None else GameOutcome.of(game.record)
        if is_released:
            self._short_games[key] = row, outcome
        return outcome

    def _forget_changed_game(self, change: HubEvent) -> None:
        if isinstance(change, ArchiveChanged):
            self._short_games.pop((change.board, change.game), None)
        elif isinstance(change, EventShown) and change.shown is not None:
            self._short_games.pop((change.board, change.shown[0].game), None)


def current_results(results: Iterable[ImportedResult]) -> dict[int, list[ImportedResult]]:
    """One event's imported results by round number, without those that later ones have replaced."""
    by_round: defaultdict[int, list[ImportedResult]] = defaultdict(list)
    seated: set[tuple[int, int]] = set()
    for result in reversed(list(results)):
        places = {(result.round, seat.player) for seat in seats_of([result])}
        is_against_self = result.black is not None and len(places) == 1  # Two players were merged.
        if places.isdisjoint(seated) and not is_against_self:
            by_round[result.round].append(result)
        seated |= places
    return {number: in_round[::-1] for number, in_round in by_round.items()}


def game_of_pairing(pairing: Pairing, outcome: GameOutcome) -> RoundGame:
    """A pairing with one player that has a result and no moves is a bye."""
    white, black = player_ids(pairing)
    if (white is None) != (black is None) and outcome.result != "*" and not outcome.plies:
        result = outcome.result if black is None else mirrored(outcome.result)
        bye_type = "allocated_bye" if result == "1-0" else "bye"
        return RoundGame(board=None, white=black if white is None else white, black=None, result=result, type=bye_type)

    return RoundGame(
        board=pairing.board,
        game=pairing.game if outcome.plies else None,
        white=white,
        black=black,
        result=outcome.result,
        type="forfeit" if outcome.is_forfeit else "game",
    )


def game_of_result(result: ImportedResult) -> RoundGame:
    black = None if result.black is None else result.black.player
    return RoundGame(board=result.board, white=result.white.player, black=black, result=result.result, type=result.type)


def _round_games(
    pairings: Sequence[Pairing], outcomes: dict[GameKey, GameOutcome], imported: Sequence[ImportedResult]
) -> list[RoundGame]:
    """A round's games in board order, and then its byes. Our own game outranks an imported one once it has a result."""
    others = {frozenset(game.players): game for game in map(game_of_result, imported)}
    games: list[RoundGame] = []
    for pairing in pairings:
        game = game_of_pairing(pairing, outcomes.get((pairing.board, pairing.game or 0), GameOutcome()))
        other = others.pop(frozenset(game.players), None)
        if other is not None and game.result == "*" and other.result != "*":
            game = other if other.black is None else other.model_copy(update={"board": game.board, "game": game.game})
        if game.players:
            games.append(game)

    seated = {player for game in games for player in game.players}
    games += [game for game in others.values() if seated.isdisjoint(game.players)]
    return sorted(games, key=lambda game: (game.type in ("bye", "allocated_bye"), game.board or math.inf))


def _merged_seats(seats: Iterable[Seat]) -> dict[int, Seat]:
    """Each player's details. A later seat's replace an earlier one's, where it has them."""
    merged: dict[int, Seat] = {}
    for seat in seats:
        earlier = merged.get(seat.player)
        if earlier is None or earlier == seat:
            merged[seat.player] = seat
        else:
            merged[seat.player] = earlier.model_copy(update={name: value for name, value in seat if value})
    return merged
