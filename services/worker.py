"""One board's loop: frames in, numbered events out."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from ..broadcast.messages import CameraMessage, CameraState
from ..game.commands import Command, SetResult
from ..game.errors import BoardcastError
from ..game.events import StatusChanged, Update
from ..stream.camera import Camera
from ..stream.frame import Frame
from ..stream.source import Footage
from .bus import Bus
from .follower import Follower
from .recording import nothing_seen
from .store import Store
from .topics import NEWS, OBSERVED, Glimpse, Observed

REPORT_INTERVAL = 0.1

T = TypeVar("T")
log = logging.getLogger(__name__)


class Worker:
    """Goes on from the board's last stored game. With no source, it only takes commands."""

    def __init__(
        self,
        board: int,
        source: Footage | Camera | None,
        store: Store,
        bus: Bus,
        make_follower: Callable[..., Follower],
    ) -> None:
        self.board = board
        self.source = source
        self.fault: str | None = None
        """Why the source ended badly."""
        self._bus = bus
        self._seq, self._game = store.last_seq(board), store.last_game(board)
        last = store.game(board, self._game)
        self._make_follower = lambda: make_follower(resume=last and last.record)
        self._follower = source and self._make_follower()
        self._bookmark = store.bookmark(board, source.fingerprint()) if isinstance(source, Footage) else None
        self._ended = False
        self._turn = asyncio.Lock()
        # One thread waits for frames while the other reads them, or takes a command.
        self._threads = ThreadPoolExecutor(2, f"board {board}")

    async def follow(self) -> None:
        """Until the source ends or is stopped. A board that fails says so, and leaves the others running."""
        if not (self.source and self._follower):
            return
        try:
            if self._bookmark and self._bookmark.ended:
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
            if game == self._game:
                self._follower = self._follower or await self._in_thread(self._make_follower)
                update = await self._in_thread(self._follower.command, command)
            elif isinstance(command, SetResult):  # Players often set up the next game before the arbiter comes by.
                update = Update([StatusChanged(game=game, status="finished", result=command.result)])
            else:
                raise BoardcastError(f"game {game} cannot go on: a later one has begun")
            await self._publish(update)

    async def report(self) -> None:
        """Tells viewers how the camera is and what it sees, for ever."""
        told, shown = None, None
        while True:
            if (state := self.camera_state()) != told:
                await self._bus.publish(NEWS, CameraMessage(board=self.board, camera=(told := state)))
            if self._follower and (crop := self._follower.crop) and crop is not shown:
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
                    update = await self._in_thread(follower.see, frame)
                    self._bookmark = self._bookmark and replace(self._bookmark, time=frame.time)
                    if update.events:
                        await self._publish(update)
        except BoardcastError as error:
            fault = error
        async with self._turn:
            if source.stopped:  # The game is not over, so nothing is settled: a restart goes on from here.
                await self._publish(Update())
            else:
                update = await self._in_thread(follower.finish)
                # Footage that showed nothing may be tried again, with other weights for instance.
                self._bookmark = replace(self._bookmark, ended=True) if self._bookmark and follower.readings else None
                await self._publish(update)
                if not (follower.readings and self._game):
                    fault = fault or nothing_seen(source.name, follower)
        if fault:
            raise fault

    async def _publish(self, update: Update) -> None:
        await self._bus.publish(OBSERVED, Observed(self.board, self._seq + 1, update, self._bookmark))
        self._seq += len(update.events)
        self._game = max([self._game, *(event.game for event in update.events)])

    async def _in_thread(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)
