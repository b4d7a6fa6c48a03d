"""One board at an ingest: its frames are gated and rectified here, and only those worth reading leave."""

import asyncio
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator

from ...broadcast.messages import CameraState
from ...game.errors import BoardcastError
from ...models.vision.choice import Vision
from ...stream.frame import Frame
from ...stream.live import Live
from ...stream.source import Footage
from ..cameras.eye import Eye, cores
from ..lookout import Lookout
from ..resuming import CAMERA, opens_mid_game
from ..tasks import POLL_INTERVAL
from .letters import View
from .spool import MAX_VIEWS, WINDOW, Spool

log = logging.getLogger(__name__)


class Shipper(Eye):
    """Its thread looks; the event loop has its spool."""

    def __init__(
        self,
        board: int,
        source: Live | Footage,
        fen: str | None,
        vision: Vision,
        send: Callable[[str, View], None],
    ) -> None:
        super().__init__(board, source)
        self.fen, self.paused, self.shipped = fen, False, 0
        self.lookout, self.spool = Lookout(vision, viewpoint=time.time_ns() // 10**6), Spool(board, send)
        self.stint = source.fingerprint() if isinstance(source, Footage) else f"{CAMERA} {secrets.token_hex(8)}"
        self.mid_game = opens_mid_game(source, vision) if isinstance(source, Footage) else None
        self._vision, self._asked_for = vision, vision
        self._fault: str | None = None
        self._thread = threading.Thread(target=self._run, name=f"board {board}", daemon=True)

    @property
    def problem(self) -> str | None:
        return self.lookout.problem

    def state(self) -> CameraState:
        return CameraState(state="ended", problem=self._fault) if self._fault else super().state()

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._thread.start()

    async def part(self) -> None:
        """Stops it, and waits: a network that is running when Python exits aborts the process."""
        self.stop()
        await asyncio.to_thread(self._thread.join)

    def _run(self) -> None:
        """A board that fails says so, and leaves the others running."""
        try:
            if isinstance(self.source, Footage):
                self._play(self.source)
            else:
                for frame in self._newest_frames(self.source):
                    self._look(frame)
        except BoardcastError as error:
            self._fault = str(error).removeprefix(f"{self.source.name}: ")
            log.error("board %d: %s", self.board, error)
        except Exception:
            self._fault = "stopped by an internal error; restart the ingest"
            log.exception("board %d: %s", self.board, self._fault)

    def _newest_frames(self, camera: Live) -> Iterator[Frame]:
        while frame := camera.frame_after(self.frame, self._stopping.is_set):
            yield frame

    def _play(self, footage: Footage) -> None:
        """Once, from where the store has got to. A file drops nothing, so it waits when the spool is full."""
        while (route := self.spool.route) is None:
            if self._stopping.wait(POLL_INTERVAL):
                return
        was_shot = True
        try:
            for frame in () if route.ended else footage.play(route.after):
                was_shot = self._look(frame)
                while len(self.spool) > MAX_VIEWS - WINDOW and not self._stopping.wait(POLL_INTERVAL):
                    pass
        finally:
            if self.frame and not self._stopping.is_set():
                if not was_shot:
                    self._look(self.frame, regardless=True)
                self._ship(self.frame.time, b"")
        self.ended = True
        if self.frame and not self.shipped and not self._stopping.is_set():
            raise BoardcastError(f"{footage.name}: {self.problem or 'no board in view'}")

    def _look(self, frame: Frame, *, regardless: bool = False) -> bool:
        self.frame = frame
        if seat := self._new_seat():
            self.lookout.watch(*seat)
        asked_for = self._vision.with_finder((route := self.spool.route) and route.finder)
        if seat or asked_for != self._asked_for:
            self.lookout.watcher.layout.find_with(asked_for)
            self._asked_for = asked_for
        if self.paused or not (regardless or self.lookout.wants(frame)):
            return False
        with cores:
            shot = self.lookout.aim(frame, regardless)
        if shot:
            self.shipped += 1
            self._ship(shot.time, shot.to_bytes())
        return shot is not None

    def _ship(self, captured: float, shot: bytes) -> None:
        self._loop.call_soon_threadsafe(self.spool.add, captured, shot)
