"""Rounds, from pairing to closing.

Each change reads the state of the boards, has the `assignment` package plan and check it, and then
carries the plan out.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from ...game.codes import ReasonCode
from ...game.editing.apply import describe_command
from ...game.editing.commands import Resume
from ...game.errors import BoardcastError
from ...game.game_assignment import is_in_play, is_untouched
from ...game.record import Record, Result
from ..schemas.documents import UPLOAD_BOARD, Document, Pairing, Round, Table
from ..schemas.requests import PairingAction, RoundForm
from ..slices import in_slices
from .assignment import changes
from .assignment.invariants import player_ids
from .assignment.state import (
    AssignmentState,
    BeginStep,
    BoardGames,
    BoardStep,
    GameKey,
    ReopenStep,
    ReplaceStep,
    RestartStep,
    RewriteStep,
    WithdrawStep,
    holds_board,
)
from .assignment.undo import document_versions, undo_entry
from .game_headers import GameHeaders
from .players.roster import Roster
from .ports import BoardControl
from .repository import GameEdit, Repository, StoredJournalEntry, UndoData

CHECK_INTERVAL_SECONDS = 0.25
RETRY_SECONDS = 1.0
HOLD_SECONDS = 6 * 3600
"""For this long after a round has closed, play on its boards counts as analysis, and is kept aside."""

T = TypeVar("T")
log = logging.getLogger(__name__)


def rounds_reserve_boards(repository: Repository, headers: GameHeaders) -> bool:
    """Whether the boards are reserved for rounds: one is armed or live, or has closed recently."""
    for round_ in headers.rounds(repository.tournament.id):
        if round_.state in ("armed", "live"):
            return True
        if round_.closed is not None and repository.now() - round_.closed < HOLD_SECONDS:
            return True
    return False


def sealed_games(
    repository: Repository, headers: GameHeaders, main_games: Mapping[int, Record | None]
) -> dict[int, int]:
    """Return, by board, the main games that nobody is expected to begin, which a warm-up must not fill.

    These are the games of a closed round, and a game with no round whose board awaits a pairing.
    """
    are_boards_reserved = rounds_reserve_boards(repository, headers)
    rounds = headers.rounds(repository.tournament.id)
    open_round_ids = [round_.id for round_ in rounds if round_.state in ("armed", "live")]
    waiting_boards = {
        pairing.board for round_id in open_round_ids for pairing in headers.pairings(round_id) if pairing.game is None
    }

    games: dict[int, int] = {}
    for board, main in main_games.items():
        if main is None:
            continue
        pairing = headers.pairing(board, main.game)
        if pairing is not None and pairing.round:
            is_expected = pairing.round in open_round_ids or (pairing.late and are_boards_reserved)
        else:
            is_expected = board not in waiting_boards
        if not is_expected:
            games[board] = main.game
    return games


@dataclass
class _ChangeOutcome:
    """What a change did to games, and the documents that must be stored to match."""

    put: list[Document] = field(default_factory=list)
    drop: list[Document] = field(default_factory=list)
    games: list[GameEdit] = field(default_factory=list)


class Rounds:
    """Carries out the changes to rounds and pairings, and hands boards from one round to the next.

    To make a change, hold the repository's lock. One that does not apply raises BoardcastError, and
    changes nothing.
    """

    def __init__(self, repository: Repository, headers: GameHeaders, roster: Roster, boards: BoardControl) -> None:
        self._repository = repository
        self._headers = headers
        self._roster = roster
        self._boards = boards

    async def run(self) -> None:
        """For ever, pass each board on when its game ends, and give it back if that game goes on."""
        # The server may have stopped in the middle of a change, so check every live board once.
        unchecked = {pairing.board for pairing in self._live_pairings()}
        while True:
            await asyncio.sleep(CHECK_INTERVAL_SECONDS)
            try:
                async with self._repository.lock:
                    await self._pass_boards_on(unchecked)
            except BoardcastError as error:
                log.error("%s", error)
                await asyncio.sleep(RETRY_SECONDS)
            else:
                unchecked = set[int]()

    def is_live(self) -> bool:
        """Whether a round's game may be in play, either on the board or still behind the delay."""
        public_time = self._repository.now() - self._repository.tournament.delay_minutes * 60
        for round_ in self._event_rounds():
            if round_.state == "live" or (round_.closed is not None and round_.closed > public_time):
                return True

        for table in self._repository.all(Table):
            game = self._boards.main_game(table.id)
            if game is not None and game.plies and self.occupant(table.id) is not None:
                return True
        return False

    def occupant(self, board: int) -> Round | None:
        """Return the round of the present event whose game holds a board."""
        game = self._boards.main_game(board)
        if game is None:
            return None
        pairing = self._headers.pairing(board, game.game)
        if pairing is None or not holds_board(pairing, game):
            return None
        return self._event_round_of(pairing)

    async def pair(self, who: str, form: RoundForm, existing: Round | None = None) -> Round:
        """Add a round, or replace an existing round's pairings. A board that stays paired keeps its game."""
        round_ = self._numbered_round(form, existing)
        old_pairings = self._headers.pairings(round_.id)
        seating = self._roster.plan(form.pairings, old_pairings)

        unused = {pairing.board: pairing for pairing in old_pairings}
        pairings: list[Pairing] = []
        for pairing_form, (white, black) in zip(form.pairings, seating.seats, strict=True):
            pairing = unused.pop(pairing_form.board, None)
            if pairing is None:
                pairing = Pairing(id=self._repository.new_id(Pairing), round=round_.id, board=pairing_form.board)
            pairings.append(pairing.model_copy(update={"white": white, "black": black}))

        change = partial(changes.pair_round, round_=round_, pairings=pairings)
        remedy = "keep that board as it is, and correct its names with Names on the game's screen"
        action = "Paired" if existing is None else "Changed the pairings of"
        async with self._applying(change, [*old_pairings, *pairings], remedy=remedy) as outcome:
            await self._repository.save_without_journal(seating.unjournaled)
            put = [*outcome.put, *seating.corrected]
            await self._repository.change(who, f"{action} round {round_.number}", put, outcome.drop)
        return round_

    async def delete(self, who: str, round_: Round) -> None:
        await self._change_round(who, "Deleted", round_, partial(changes.delete_round, round_=round_))

    async def arm(self, who: str, round_: Round) -> None:
        await self._change_round(who, "Armed", round_, partial(changes.arm_round, round_=round_))

    async def start(self, who: str, round_: Round) -> None:
        change = partial(changes.start_round, round_=round_, now=self._repository.now())
        await self._change_round(who, "Started", round_, change)

    async def close(self, who: str, round_: Round) -> None:
        change = partial(changes.close_round, round_=round_, now=self._repository.now())
        await self._change_round(who, "Closed", round_, change)

    async def act(self, who: str, pairing: Pairing, request: PairingAction) -> None:
        """Carry out an arbiter's action on one pairing."""
        round_ = self._headers.round_of(pairing)
        if round_ is None:
            raise BoardcastError("that game belongs to no round")

        text, change = _change_for(pairing, request)
        boards = [request.board] if request.action == "move" and request.board else []
        others = [other for other in self._headers.pairings(round_.id) if other.board in boards]
        games = [(pairing.board, request.game)] if request.action == "use" and request.game else []
        remedy = "moves stay with their board, so restart the game first if they were only a warm-up"
        async with self._applying(change, [pairing, *others], boards, games, remedy) as outcome:
            text = f"{text} in round {round_.number}"
            await self._repository.change(who, text, outcome.put, board=pairing.board, games=outcome.games)

    async def give_results(
        self, who: str, text: str, results: Sequence[tuple[Pairing, Result, ReasonCode]], put: Sequence[Document]
    ) -> None:
        """Finish some pairings' games and store documents, as one entry in the journal."""
        change = partial(changes.give_results, results=results)
        async with self._applying(change, [pairing for pairing, _, _ in results]) as outcome:
            await self._repository.change(who, text, [*outcome.put, *put], games=outcome.games)

    async def resume(self, who: str, board: int, game: int) -> None:
        """Let a game go on. It gets its board back if only empty games have followed it."""
        change = partial(changes.resume_game, board=board, game=game)
        async with self._applying(change, games=[(board, game)]) as outcome:
            text = describe_command(outcome.games[0].before, Resume())
            await self._repository.change(who, text, outcome.put, board=board, games=outcome.games)

    async def begin_casual_game(self, who: str, board: int) -> int:
        """Begin a game that belongs to no round, and return its number."""
        if board == UPLOAD_BOARD:
            raise BoardcastError("that number is for uploaded games, and is no board")
        change = partial(changes.begin_casual_game, board=board)
        async with self._applying(change, boards=[board]) as outcome:
            record = self._boards.main_game(board)
            assert record is not None
            await self._repository.change(who, f"Began game {record.game}", outcome.put, board=board, undoable=False)
        return record.game

    async def regroup(
        self, who: str, text: str, board: int, games: Sequence[int], change: changes.Change
    ) -> list[GameEdit]:
        """Carry out a split, a join or a removal of some of a board's games, with `text` in the journal."""
        async with self._applying(change, games=[(board, game) for game in games]) as outcome:
            await self._repository.change(who, text, outcome.put, outcome.drop, board=board, games=outcome.games)
        return outcome.games

    async def undo(self, who: str, entry_id: int, entry: StoredJournalEntry) -> None:
        """Undo a journal entry. The caller has checked that it is one that can be undone."""
        undo = entry.undo
        assert undo is not None
        plain_edits = [edit for edit in undo.edits if edit.kind not in (Round.kind, Pairing.kind)]
        self._repository.check_reversible(plain_edits)

        change = partial(undo_entry, undo=undo)
        games = [(edit.board, edit.after.game) for edit in undo.games]
        remedy = "undo the later changes first, or correct it by hand"
        async with self._applying(change, self._pairings_affected_by(undo), games=games, remedy=remedy) as outcome:
            await self._repository.save_undo(
                who, entry_id, entry, plain_edits, outcome.put, outcome.drop, outcome.games
            )

    def _numbered_round(self, form: RoundForm, existing: Round | None) -> Round:
        """Return the existing round, or a new one, with the number that the form asks for."""
        if existing is not None:
            return existing if form.number is None else existing.model_copy(update={"number": form.number})

        number = form.number
        if number is None:
            number = max((round_.number for round_ in self._event_rounds()), default=0) + 1
        return Round(id=self._repository.new_id(Round), tournament=self._repository.tournament.id, number=number)

    def _pairings_affected_by(self, undo: UndoData) -> list[Pairing]:
        """Return every version of the pairings that an entry changed, and those of its rounds."""
        pairings: list[Pairing] = []
        for versions in document_versions(undo, Pairing):
            pairings += [pairing for pairing in versions if pairing is not None]

        present = [self._repository.get(Pairing, pairing.id) for pairing in pairings]
        pairings += [pairing for pairing in present if pairing is not None]
        for edit in undo.edits:
            if edit.kind == Round.kind:
                pairings += self._headers.pairings(edit.id)
        return pairings

    async def _change_round(self, who: str, verb: str, round_: Round, change: changes.Change) -> None:
        pairings = [*self._headers.pairings(round_.id), *self._live_pairings()]
        async with self._applying(change, pairings) as outcome:
            await self._repository.change(who, f"{verb} round {round_.number}", outcome.put, outcome.drop)

    async def _pass_boards_on(self, unchecked: Iterable[int]) -> None:
        """Give free boards to the pairings that wait for them, and give displaced games theirs back."""
        waiting = [pairing.board for pairing in self._live_pairings() if pairing.game is None and not pairing.late]
        boards = [*unchecked, *(board for board in waiting if self.occupant(board) is None)]
        displaced = self._displaced_games()
        if not boards and not displaced:
            return

        def change(state: AssignmentState) -> None:
            for board, game in displaced:
                if changes.can_get_board_back(state, board, game) and is_in_play(state.record(board, game)):
                    changes.give_board_back(state, board, game)

        async with self._applying(change, boards=boards, games=displaced) as outcome:
            await self._repository.save_without_journal(outcome.put)

    def _displaced_games(self) -> list[GameKey]:
        """Return the rounds' games in which play went on after an empty game had got the board."""
        games: list[GameKey] = []
        for table in self._repository.all(Table):
            main = self._boards.main_game(table.id)
            followed = self._boards.followed_game(table.id)
            if main is None or followed is None or not is_untouched(main) or not is_in_play(followed):
                continue
            if self._event_round_of(self._headers.pairing(table.id, followed.game)) is not None:
                games.append((table.id, followed.game))
        return games

    @asynccontextmanager
    async def _applying(
        self,
        change: changes.Change,
        pairings: Sequence[Pairing] = (),
        boards: Sequence[int] = (),
        games: Sequence[GameKey] = (),
        remedy: str = "",
    ) -> AsyncIterator[_ChangeOutcome]:
        """Plan a change that concerns these pairings, boards and games, and carry it out on the boards.

        The block must store the outcome's documents. Until it ends, no source changes a game on
        those boards. `remedy` is as for `changes.plan_change`.
        """
        affected = {*boards, *(pairing.board for pairing in pairings), *(board for board, _ in games)}
        async with self._boards.frozen(sorted(affected)) as board_games:
            live = [pairing for pairing in self._live_pairings() if pairing.board in affected]
            paired_games = {(pairing.board, pairing.game) for pairing in (*pairings, *live) if pairing.game}
            records: dict[GameKey, Record] = {}
            for board, game in {*games, *paired_games}:
                with suppress(BoardcastError):  # If the plan needs a missing game, it says so itself.
                    records[board, game] = await self._boards.record(board, game)

            before = AssignmentState(
                event=self._repository.tournament,
                rounds=self._repository.all(Round),
                pairings=await self._pairings_in_reach(board_games, pairings, {*games, *paired_games}),
                boards=board_games,
                records=records,
            )
            after = changes.plan_change(before, change, remedy)
            yield await self._carry_out(before, after)

    async def _pairings_in_reach(
        self, boards: Mapping[int, BoardGames], named: Sequence[Pairing], games: set[GameKey]
    ) -> list[Pairing]:
        """Return the boards' pairings that a change can touch or clash with: all but those of past, unrelated games."""
        owners = [self._headers.pairing(board, game) for board, game in games]
        ids = {pairing.id for pairing in (*named, *owners) if pairing is not None}
        round_ids = {pairing.round for pairing in (*named, *owners) if pairing is not None and pairing.round}
        round_ids |= {round_.id for round_ in self._repository.all(Round) if round_.state != "closed"}

        found: list[Pairing] = []
        async for board, latest in in_slices(boards.items()):
            first_recent = latest.recent[0].game if latest.recent else latest.last + 1
            for pairing in self._headers.by_board.get(board):
                is_past = pairing.game is not None and pairing.game < first_recent
                if not is_past or pairing.id in ids or pairing.round in round_ids:
                    found.append(pairing)
        return sorted(found, key=lambda pairing: pairing.id)

    async def _carry_out(self, before: AssignmentState, after: AssignmentState) -> _ChangeOutcome:
        outcome = _ChangeOutcome()
        for old, new in ((before.rounds, after.rounds), (before.pairings, after.pairings)):
            outcome.put += [document for document in new.values() if old.get(document.id) != document]
            outcome.drop += [document for document in old.values() if document.id not in new]
        await self._repository.save_without_journal(self._missing_tables(before, after))

        steps_by_board: defaultdict[int, list[BoardStep]] = defaultdict(list)
        for step in after.steps:
            steps_by_board[step.board].append(step)
        edits: list[GameEdit] = []
        for board_edits in await asyncio.gather(*map(self._take_steps, steps_by_board.values())):
            edits += board_edits

        # A game that only changed players is recorded too, so that an undo can check its result.
        edited_games = {(edit.board, edit.after.game) for edit in edits}
        for board, game in after.may_change_players - edited_games:
            record = after.records.get((board, game))
            if record is not None:
                edits.append(GameEdit(board=board, before=record, after=record))

        for edit in edits:
            undo_facts = {
                "had_board": before.is_main(edit.board, edit.after.game),
                "players": player_ids(after.pairing_of(edit.board, edit.after.game)),
            }
            outcome.games.append(edit.model_copy(update=undo_facts))
        return outcome

    async def _take_steps(self, steps: Iterable[BoardStep]) -> list[GameEdit]:
        """Carry out one board's steps, in order."""
        edits: list[GameEdit] = []
        for step in steps:
            match step:
                case BeginStep():
                    game = await self._boards.begin(step.board, unclaimed=step.unclaimed, sealed=step.sealed)
                    assert game == step.game
                case WithdrawStep():
                    await self._boards.withdraw(step.board, step.game)
                case RewriteStep():
                    edits.append(await self._boards.rewrite(step.board, step.game, step.events))
                case RestartStep():
                    edits.append(await self._boards.restart(step.board, step.game, step.source))
                case ReplaceStep():
                    edits += await self._boards.replace_games(step.board, step.records)
                case ReopenStep():
                    edits.append(await self._boards.command(step.board, step.game, Resume()))
        return edits

    def _missing_tables(self, before: AssignmentState, after: AssignmentState) -> list[Table]:
        """Return a table for each board that has none, and that a change pairs or puts a game on."""
        boards = {step.board for step in after.steps if isinstance(step, BeginStep)}
        boards |= {board for board in after.boards if after.occupant(board) and not before.occupant(board)}
        for pairing in after.pairings.values():
            old = before.pairings.get(pairing.id)
            if pairing.round and (old is None or old.board != pairing.board):
                boards.add(pairing.board)

        tables = {board: self._repository.get(Table, board) for board in boards}
        return [Table(id=board) for board, table in tables.items() if table is None or table.removed]

    def _event_rounds(self) -> Sequence[Round]:
        return self._headers.rounds(self._repository.tournament.id)

    def _event_round_of(self, pairing: Pairing | None) -> Round | None:
        """Return a pairing's round, if that belongs to the present event."""
        round_ = self._headers.round_of(pairing)
        if round_ is None or round_.tournament != self._repository.tournament.id:
            return None
        return round_

    def _live_pairings(self) -> list[Pairing]:
        live_rounds = [round_ for round_ in self._event_rounds() if round_.state == "live"]
        return [pairing for round_ in live_rounds for pairing in self._headers.pairings(round_.id)]


def _change_for(pairing: Pairing, request: PairingAction) -> tuple[str, changes.Change]:
    """Return the journal's text for an action on a pairing, and the change that it makes."""
    match request.action:
        case "swap":
            return "Swapped the colours", partial(changes.swap_colours, pairing=pairing, result=request.result)
        case "late":
            return "Marked the game as late", partial(changes.mark_late, pairing=pairing)
        case "start":
            return "Started the game", partial(changes.start_game, pairing=pairing)
        case "restart":
            return "Restarted the game", partial(changes.restart_game, pairing=pairing, copy_from=None)
        case "use":
            game = _required(request.game, "game")
            text = f"Took game {game} of the board for the pairing's"
            return text, partial(changes.restart_game, pairing=pairing, copy_from=game)
        case "forfeit":
            result: changes.ForfeitResult = _required(request.result, "result")
            return f"Gave a forfeit, {result}", partial(changes.forfeit, pairing=pairing, result=result)
        case "move":
            board = _required(request.board, "board")
            return f"Moved the pairing to board {board}", partial(changes.move_pairing, pairing=pairing, board=board)


def _required(value: T | None, field_name: str) -> T:
    if value is None:
        raise BoardcastError(f"that action needs `{field_name}`")
    return value
