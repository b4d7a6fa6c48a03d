"""One board's session: its source's events and the arbiter's commands go in, and numbered events go to the store."""

import asyncio
import copy
import logging
from collections.abc import Sequence
from functools import reduce

from ...broadcast.schemas.messages import CameraState
from ...broadcast.tournament.ports import EventPlanner
from ...broadcast.tournament.repository import GameEdit
from ...game.diff import events_between
from ...game.editing.apply import amend
from ...game.editing.commands import Command, Resume
from ...game.editing.regroup import events_replacing, removed_game
from ...game.errors import BoardcastError
from ...game.events import Event, Update, apply
from ...game.game_assignment import GameAssigner, is_in_play, is_untouched
from ...game.record import Record
from ...stream.clock import capture_time
from ..pipeline.retries import Retries, missed_moves_notice
from ..storage.event_store import BoardUpdate, Bookmark, EventStore
from ..storage.writer import EventWriter
from .move_source import MoveSource

FAILING = "tracking has failed and will be tried again; see the server's log"
INTERNAL_ERROR = "stopped by an internal error; see the server's log"
PAUSE_AFTER_FAILURE = 0.1
"""Seconds, so that a source whose every `wait` fails does not take a whole core."""

log = logging.getLogger(__name__)


class BoardSession:
    """The only writer of one board's log. It goes on from what is stored. With no source, it only takes commands.

    Use it only on the event loop. A change returns once its events are queued for the store.
    """

    def __init__(self, board: int, store: EventStore, writer: EventWriter) -> None:
        self.board = board
        self.source: MoveSource | None = None
        self.fault: str | None = None
        """Why the source ended badly."""
        self.paused = False
        self.seq = store.last_seq(board)
        """The number of the latest event, which may not be on disk yet."""
        main = store.game(board, store.main_game(board))
        self.assigner = GameAssigner(store.last_game(board), None if main is None else main.record)

        self._store = store
        self._writer = writer
        self._started_source: MoveSource | None = None
        """The source, once its `start` has returned."""
        self._is_stopping = False
        self._source_task: asyncio.Task[None] | None = None
        self._retries = Retries(board)
        self._lock = asyncio.Lock()
        """Held for each change, so that the source's tracker, the assigner and the log all see one order."""
        self._unfrozen = asyncio.Event()
        self._unfrozen.set()

    async def set_source(self, source: MoveSource | None) -> None:
        """Stop the present source, and take moves from this one."""
        while self._source_task is not None and not self._source_task.done():  # Another may be set meanwhile.
            await self.stop()

        self.close()
        self.assigner.connect(None)
        self.source = source
        self.fault = None
        self._started_source = None
        self._is_stopping = False
        self._retries = Retries(self.board)
        self._source_task = None if source is None else asyncio.create_task(self._run_source(source))

    async def stop(self) -> None:
        """Stop the source, and return once all its events are queued for the store."""
        if self.source is not None and self._source_task is not None:
            self._is_stopping = True
            self.source.stop()
            await asyncio.shield(self._source_task)

    def close(self) -> None:
        """Release the source, which must have been stopped."""
        if self.source is not None:
            self.source.close()

    def freeze(self) -> None:
        """Take nothing more from the source until `unfreeze`."""
        self._unfrozen.clear()

    def unfreeze(self) -> None:
        self._unfrozen.set()

    async def flush(self) -> None:
        """Return once the events of a read that is under way are queued for the store."""
        async with self._lock:
            return

    def state(self) -> CameraState:
        if self.fault:
            return CameraState(state="ended", problem=self.fault)
        if self._retries.is_waiting:
            return CameraState(state="live", problem=FAILING)
        if self.source is None:
            return CameraState(state="none")
        return self.source.state()

    async def record(self, game: int) -> Record:
        """Return one of the board's games. Raises BoardcastError if there is no such game."""
        record = self.assigner.known(game)
        if record is not None:
            return record

        stored = await asyncio.to_thread(self._store.game, self.board, game)
        if stored is None:
            raise BoardcastError(f"board {self.board} has no game {game}")
        return stored.record

    async def recent_games(self) -> list[Record]:
        """The main game, preceded by the games that it replaced, back to the first that has a move or a result."""
        async with self._lock:
            games: list[Record] = []
            game = self.assigner.main
            while game is not None:
                games.insert(0, game)
                game = await self._main_game_before(game.game) if is_untouched(game) else None
            return games

    async def begin(self, *, unclaimed: bool, sealed: bool) -> int:
        """Open a new main game, and return its number."""
        async with self._lock:
            await self._log_events(self.assigner.begin(unclaimed=unclaimed, sealed=sealed))
            assert self.assigner.main is not None
            return self.assigner.main.game

    async def withdraw(self, game: int) -> None:
        """Take an empty game off the board. If the game before it is in play, the source goes on with that."""
        async with self._lock:
            previous = await self._main_game_before(game)
            await self._log_events(self.assigner.withdraw(game, previous))

            is_back_in_play = previous is not None and previous is self.assigner.main and is_in_play(previous)
            if is_back_in_play and self._started_source is not None:
                await self._tell_source(self.assigner.follow_main())

    async def command(self, game: int, command: Command) -> GameEdit:
        """Carry out an arbiter's command. Raises BoardcastError, with nothing changed, if it does not apply."""
        async with self._lock:
            before = await self.record(game)
            events = amend(before, command, capture_time())

            followed = self.assigner.followed
            is_tracked = followed is not None and followed.game == game and not self._retries.is_failing
            if not (isinstance(command, Resume) and self.source is not None and is_tracked):
                return await self._edit(before, events)

            # Only the source knows what is on the board now, so it says how the game goes on.
            events = await self._log_update(await self.source.reopen())
            after = reduce(apply, (event for event in events if event.game == game), before)
            return GameEdit(board=self.board, before=before, after=after)

    async def rewrite(self, game: int, events: Sequence[Event]) -> GameEdit:
        """Change a game by these events, as a person's edit."""
        async with self._lock:
            return await self._edit(await self.record(game), list(events))

    async def annotate(self, plan: EventPlanner) -> None:
        """Add events to the main game that the source need not know of, such as clock times."""
        async with self._lock:
            main = self.assigner.main
            events = [] if main is None else plan(main)
            if events:
                await self._log_events(self.assigner.write(events))

    async def restart(self, game: int, copy_from: int | None) -> GameEdit:
        """Keep the main game's moves as a game aside. Then empty it, or fill it from the game `copy_from`."""
        async with self._lock:
            before = await self.record(game)
            target = await self.record(copy_from) if copy_from else Record(game=game)
            if self.assigner.main is None or self.assigner.main.game != game:
                raise BoardcastError(f"board {self.board} has moved on to another game")

            if before.plies:
                await self._log_events(self.assigner.set_aside())
            emptied = await self.record(game)
            edit = await self._edit(emptied, events_between(emptied, target, by_hand=True))
            return edit.model_copy(update={"before": before})

    async def replace_games(self, records: Sequence[Record]) -> list[GameEdit]:
        """Store the games that a split, a join or a removal has made, all or none. They come in the order of play."""
        async with self._lock:
            events: list[Event] = []
            edits: list[GameEdit] = []
            for record in records:
                before = await self.record(record.game) if record.game <= self.assigner.last else None
                events += events_replacing(before, record)
                before = removed_game(record.game) if before is None else before
                edits.append(GameEdit(board=self.board, before=before, after=record, is_regrouping=True))

            followed = self.assigner.replace_games(records, await self._main_game_with(records))
            await self._log_events(events)
            await self._tell_source(followed)
            return edits

    async def add_game(self, record: Record, pictures: dict[str, bytes], bookmark: Bookmark) -> None:
        """Store a whole game that does not take the board, in one transaction. It must have the next number."""
        async with self._lock:
            self.assigner.replace_games([record], self.assigner.main)
            await self._log_events(events_replacing(None, record), pictures, bookmark)

    async def _run_source(self, source: MoveSource) -> None:
        """Take the source's events until it ends or is stopped. A failure ends this board alone."""
        try:
            await self._start(source)
            try:
                while await self._wait(source):
                    await self._read(source)
            except BoardcastError:
                await self._finish(source)
                raise
            await self._finish(source)
        except BoardcastError as error:
            self.fault = str(error).removeprefix(f"{source.name}: ")
            log.error("board %d: %s", self.board, error)
        except Exception:
            self.fault = INTERNAL_ERROR
            log.exception("board %d: %s", self.board, self.fault)
            source.stop()

    async def _start(self, source: MoveSource) -> None:
        async with self._lock:
            last = await self._game_on_the_board()
            try:
                is_resumed = await source.start(last)
            except BoardcastError:
                raise
            except Exception:
                self._retries.fail()
                is_resumed = True

            self.assigner.connect(last if is_resumed else None, trusted=source.kind == "sensor")
            self._started_source = source

    async def _wait(self, source: MoveSource) -> bool:
        """Call `MoveSource.wait`. An unexpected error counts as a failure of the tracker."""
        try:
            return await source.wait()
        except BoardcastError:
            raise
        except Exception:
            self._retries.fail()
            await asyncio.sleep(PAUSE_AFTER_FAILURE)
            return not self._is_stopping

    async def _read(self, source: MoveSource) -> None:
        await self._unfrozen.wait()
        async with self._lock:
            if self.paused or not self._retries.may_track():
                return

            try:
                if self._retries.is_failing:
                    await self._log_missed_moves(source)
                    await source.recover(self.assigner.source_record)
                    self._retries.recover()

                update = await source.read()
                if update.events:
                    await self._log_update(update)
            except Exception:
                self._retries.fail()

    async def _finish(self, source: MoveSource) -> None:
        await self._unfrozen.wait()
        async with self._lock:
            if not self._retries.is_failing:
                await self._log_update(await source.finish())
                return

            await self._log_missed_moves(source)
            if not self._is_stopping:
                self.fault = INTERNAL_ERROR

    async def _game_on_the_board(self) -> Record | None:
        """The game that a new source may go on with."""
        main = self.assigner.main
        number = await asyncio.to_thread(self._store.game_on_the_board, self.board)
        if main is not None:
            number = max(number, main.game)  # The main game may not be stored yet.
        if number == 0:
            return None

        last = await self.record(number)
        if main is not None and is_untouched(last) and (is_in_play(main) or not self.assigner.held):
            return main  # `last` was withdrawn in its favour, or joined to it.
        return last

    async def _main_game_before(self, game: int) -> Record | None:
        for number in range(game - 1, 0, -1):
            record = await self.record(number)
            if record.takes_board:
                return record
        return None

    async def _main_game_with(self, records: Sequence[Record]) -> Record | None:
        """The game that will be the main one once these records are stored."""
        replaced = {record.game: record for record in records}
        main = self.assigner.main
        latest = max([0 if main is None else main.game, *(record.game for record in records if record.takes_board)])
        for number in range(latest, 0, -1):
            record = replaced[number] if number in replaced else await self.record(number)
            if record.takes_board:
                return record
        return None

    async def _edit(self, before: Record, events: list[Event]) -> GameEdit:
        """Log a person's change, and have the source go on from it."""
        after = reduce(apply, events, before)
        await self._log_events(self.assigner.write(events))
        if self._started_source is not None:
            await self._tell_source(self.assigner.hand_over(before, after))
        return GameEdit(board=self.board, before=before, after=after)

    async def _tell_source(self, record: Record | None) -> None:
        """Have the source adopt a changed game. The change stands even if the tracker fails on it."""
        if record is None or self._started_source is None:
            return

        try:
            await self._started_source.adopt(record)
        except Exception:
            self._retries.fail()

    async def _log_missed_moves(self, source: MoveSource) -> None:
        if source.kind == "camera":  # A sensor board's file still holds all the moves.
            await self._log_events(self.assigner.write(missed_moves_notice(self.assigner.followed)))

    async def _log_update(self, update: Update) -> list[Event]:
        """Give the source's events the log's game numbers, queue them, and return them."""
        # All or none: an assigner that failed halfway would be ahead of the log.
        assigner = copy.copy(self.assigner)
        events = assigner.take(update.events)
        self.assigner = assigner
        await self._log_events(events, update.pictures)
        return events

    async def _log_events(
        self, events: list[Event], pictures: dict[str, bytes] | None = None, bookmark: Bookmark | None = None
    ) -> None:
        """Number the events, and queue them for the store with a bookmark: by default, the source's."""
        if bookmark is None and self._started_source is not None:
            bookmark = self._started_source.bookmark()
        if not events and bookmark is None:
            return

        first_seq = self.seq + 1
        self.seq += len(events)
        update = Update(events, {} if pictures is None else pictures)
        await self._writer.put(BoardUpdate(self.board, first_seq, update, bookmark))
