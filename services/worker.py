"""One board's loop: frames in, numbered events out."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..broadcast.messages import CameraMessage, CameraState
from ..game.commands import Command, FillGap, SetResult
from ..game.errors import BoardcastError
from ..game.events import StatusChanged, Update
from ..game.gaps import filling
from ..stream.camera import Camera
from ..stream.frame import Frame
from ..stream.source import Footage
from .bus import Bus
from .follower import Follower
from .recording import nothing_seen
from .resuming import game_to_resume
from .store import Bookmark, Store
from .topics import NEWS, OBSERVED, Glimpse, Observed

REPORT_INTERVAL = 0.1

T = TypeVar("T")
log = logging.getLogger(__name__)


class Worker:
    """Goes on from what is stored of the board. With no source, it only takes commands."""

    def __init__(
        self,
        board: int,
        source: Footage | Camera | None,
        store: Store,
        bus: Bus,
        *,
        fen: str | None = None,
        weights: Path | None = None,
    ) -> None:
        self.board = board
        self.source = source
        self.fault: str | None = None
        """Why the source ended badly."""
        self._store, self._bus = store, bus
        self._bookmark: Bookmark | None = None
        if isinstance(source, Footage):
            self._bookmark = store.bookmark(board, footage := source.fingerprint()) or Bookmark(footage)
        self._ended = bool(self._bookmark and self._bookmark.ended)
        self._seq, self._game = store.last_seq(board), store.last_game(board)
        resume = game_to_resume(store, board, source, fen, weights)
        self._games_before = 0 if resume else self._game
        """The stored games that the follower knows nothing of: it counts its own from 1."""
        self._make_follower = partial(Follower, fen=fen, weights=weights, resume=resume)
        self._follower = source and self._make_follower()
        self._turn = asyncio.Lock()
        # One thread waits for frames while the other reads them, or takes a command.
        self._threads = ThreadPoolExecutor(2, f"board {board}")

    async def follow(self) -> None:
        """Until the source ends or is stopped. A board that fails says so, and leaves the others running."""
        if not (self.source and self._follower):
            return
        try:
            if self._ended:
                log.info(
                    "board %d: %s was played before; another --data would play it anew", self.board, self.source.name
                )
            else:
                await self._follow(self.source, self._follower)
        except BoardcastError as error:
            self.fault = str(error).replace(f"{self.source.name}: ", "", 1)
            log.error("board %d: %s", self.board, error)
        except Exception:
            self.fault = "stopped by an internal error; restart the server"
            log.exception("board %d: %s", self.board, self.fault)
            self.source.stop()
        self._ended = True

    async def command(self, game: int, command: Command) -> None:
        """Raises BoardcastError if it does not apply."""
        async with self._turn:
            if not 1 <= game <= self._game:
                raise BoardcastError(f"board {self.board} has no game {game}")
            if game == self._game > self._games_before:
                self._follower = self._follower or await self._in_thread(self._make_follower)
                update = await self._ask(self._follower.command, command)
            elif isinstance(command, SetResult):  # Players often set up the next game before the arbiter comes by.
                update = Update([StatusChanged(game=game, status="finished", result=command.result)])
            elif isinstance(command, FillGap) and (stored := await self._in_thread(self._store.game, self.board, game)):
                update = Update(filling(stored.record, command))
            else:
                raise BoardcastError(f"game {game} cannot go on: the board has moved on to another")
            await self._publish(update)

    async def report(self) -> None:
        """Tells viewers how the camera is and what it sees, for ever."""
        told, shown = None, None
        while True:
            if (state := self.camera_state()) != told:
                await self._bus.publish(NEWS, CameraMessage(board=self.board, camera=(told := state)))
            crop = self._follower and await asyncio.to_thread(getattr, self._follower, "crop")
            if crop and crop is not shown:
                await self._bus.publish(NEWS, Glimpse(self.board, shown := crop))
            await asyncio.sleep(REPORT_INTERVAL)

    def camera_state(self) -> CameraState:
        if not (self.source and self._follower):
            return CameraState(state="none")
        if self._ended:
            return CameraState(state="ended", problem=self.fault)
        if isinstance(self.source, Camera) and (outage := self.source.outage):
            return CameraState(state="lost", problem=outage)
        return CameraState(state="live", problem=self._follower.problem)

    def close(self) -> None:
        self._threads.shutdown()

    async def _follow(self, source: Footage | Camera, follower: Follower) -> None:
        start = self._bookmark.time if self._bookmark else 0.0
        frames: Iterator[Frame] = source.play(start) if isinstance(source, Footage) else iter(source)
        fault: BoardcastError | None = None
        try:
            while frame := await self._in_thread(lambda: next(frames, None)):
                async with self._turn:
                    update = await self._ask(follower.see, frame)
                    self._bookmark = self._bookmark and replace(self._bookmark, time=frame.time)
                    if update.events:
                        await self._publish(update)
        except BoardcastError as error:
            fault = error
        async with self._turn:
            # When the server stops the game is not over, so nothing is settled: a restart goes on from here.
            update = Update() if source.stopped else await self._ask(follower.finish)
            self._bookmark = self._bookmark and replace(self._bookmark, ended=not source.stopped)
            if update.events or self._saw_a_game(follower):  # Else the file counts as unplayed, and may be tried again.
                await self._publish(update)
            elif not source.stopped:
                fault = fault or nothing_seen(source.name, follower)
        if fault:
            raise fault

    def _saw_a_game(self, follower: Follower) -> bool:
        return follower.readings > 0 and self._game > self._games_before

    async def _publish(self, update: Update) -> None:
        await self._bus.publish(OBSERVED, Observed(self.board, self._seq + 1, update, self._bookmark))
        self._seq += len(update.events)
        self._game = max([self._game, *(event.game for event in update.events)])

    async def _ask(self, method: Callable[..., Update], *arguments: object) -> Update:
        """Calls the follower, and numbers its games as the store does."""
        update = await self._in_thread(method, *arguments)
        events = [event.model_copy(update={"game": event.game + self._games_before}) for event in update.events]
        return Update(events, update.pictures)

    async def _in_thread(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)
