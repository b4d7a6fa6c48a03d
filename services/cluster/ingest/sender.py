"""One board at an ingest: its frames are gated and rectified here, and only the images worth reading are sent."""

import asyncio
import logging
import secrets
import threading
import time
from collections.abc import Callable

from ....broadcast.schemas.messages import CameraState
from ....game.errors import BoardcastError
from ....models.vision.config import VisionConfig
from ....models.vision.reading.board_image import BoardImage
from ....stream.latest_frame import LiveSource
from ....stream.source import Footage
from ...boards.resume import LIVE_SOURCE_ID, opens_mid_game
from ...cameras.board_feed import BoardFeed
from ...cameras.cpu_shares import cpu_scheduler
from ...host.tasks import POLL_INTERVAL
from ...pipeline.capture import BoardCapture
from ..messages import WINDOW, BoardRoute, ImageMessage
from .resend_buffer import MAX_IMAGES, ResendBuffer

log = logging.getLogger(__name__)


class ImageSender(BoardFeed):
    """Captures a board's images in a thread of its own, and adds them to its `ResendBuffer` on the event loop."""

    def __init__(
        self,
        board: int,
        source: LiveSource | Footage,
        fen: str | None,
        vision: VisionConfig,
        send: Callable[[str, ImageMessage], None],
    ) -> None:
        # Viewpoints start at the time in milliseconds, which is beyond any that an earlier ingest has used.
        super().__init__(board, source, BoardCapture(vision, viewpoint=time.time_ns() // 10**6))
        self.fen = fen
        self.buffer = ResendBuffer(board, send)
        self.captured = 0
        """How many images it has made."""
        self.mid_game: bool | None = None
        if isinstance(source, Footage):
            self.source_id = source.fingerprint()
            self.mid_game = opens_mid_game(source, vision)
        else:
            self.source_id = f"{LIVE_SOURCE_ID} {secrets.token_hex(8)}"

        self._vision = vision
        self._finder_config = vision
        """The configuration that the board is being searched for with."""
        self._fault: str | None = None
        self._thread = threading.Thread(target=self._run, name=f"board {board}", daemon=True)

    def state(self) -> CameraState:
        return CameraState(state="ended", problem=self._fault) if self._fault else super().state()

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._thread.start()

    async def close(self) -> None:
        """Stop, and wait for the thread: a network that is running when Python exits aborts the process."""
        self.stop()
        await asyncio.to_thread(self._thread.join)

    def _run(self) -> None:
        """Capture until the source ends or is stopped. A failure ends this board alone."""
        try:
            if isinstance(self.source, Footage):
                self._play(self.source)
            else:
                for frame in self._newest_frames(self.source):
                    self._send(self._take_frame(frame))
        except BoardcastError as error:
            self._fault = str(error).removeprefix(f"{self.source.name}: ")
            log.error("board %d: %s", self.board, error)
        except Exception:
            self._fault = "stopped by an internal error; restart the ingest"
            log.exception("board %d: %s", self.board, self._fault)

    def _play(self, footage: Footage) -> None:
        """Play a file once, from where the store has got to. Raises BoardcastError if it shows no board."""
        route = self._wait_for_route()
        if route is None:
            return

        try:
            if not route.ended:
                for frame in footage.play(route.after):
                    self._send(self._take_frame(frame))
                    self._wait_for_room()
        finally:
            self._send_end()

        self.ended = True
        if self.frame is not None and not self.captured and not self._stopping.is_set():
            problem = "no board in view" if self.problem is None else self.problem
            raise BoardcastError(f"{footage.name}: {problem}")

    def _wait_for_route(self) -> BoardRoute | None:
        """None if the feed is stopped first."""
        while True:
            route = self.buffer.route
            if route is not None or self._stopping.wait(POLL_INTERVAL):
                return route

    def _wait_for_room(self) -> None:
        """No image of a file may be dropped, so the file waits while the buffer is nearly full."""
        while len(self.buffer) > MAX_IMAGES - WINDOW:
            if self._stopping.wait(POLL_INTERVAL):
                return

    def _send_end(self) -> None:
        """Send a file's last frame, and the mark of its end. A file that was stopped has not ended."""
        if self.frame is None or self._stopping.is_set():
            return

        if not self.paused:
            with cpu_scheduler.turn(self._cpu_use):
                self._send(self.board_capture.capture_last_frame())
        self._loop.call_soon_threadsafe(self.buffer.add, self.frame.time, b"")

    def _send(self, image: BoardImage | None) -> None:
        if image is not None:
            self.captured += 1
            self._loop.call_soon_threadsafe(self.buffer.add, image.time, image.to_bytes())

    def _update_capture(self) -> bool:
        """Also switch to the board finder that the board's worker asks for."""
        has_new_slot = super()._update_capture()
        route = self.buffer.route
        config = self._vision.with_default_finder(None if route is None else route.finder)
        if has_new_slot or config != self._finder_config:
            layout = self.board_capture.corner_tracker.layout
            layout.use_locator(config.locator(layout.reader))
            self._finder_config = config
        return has_new_slot
