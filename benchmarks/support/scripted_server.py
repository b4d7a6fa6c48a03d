"""A real server without cameras, in a process of its own. Scripted games go in where the trackers' events would."""

import asyncio
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from unittest import mock

import httpx
from boardcast.broadcast.schemas.requests import RoundForm, SettingsForm
from boardcast.services.app import App, OutputConfig
from boardcast.services.cluster.store.main import run_store
from boardcast.services.host.tasks import BackgroundLoop
from boardcast.services.server import Server

from benchmarks.support.loop_probe import LongestStall, LoopProbe
from benchmarks.support.scripted_games import CannedAnalyzerPool, TimedSource, Workload, fill_archive
from tests.support.processes import BOARDCAST, Process, free_port, wait_for
from tests.support.redis_server import RedisServer

OPENING_ADVICE_SECONDS = 1.0
"""Time allowed for the advice on the opening positions to finish."""


@dataclass(frozen=True)
class ScriptedServer:
    """A running server whose boards wait for `play`."""

    port: int
    token: str
    pid: int
    """The process that viewers connect to."""
    store_pid: int
    pipe: Connection

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def staff(self, timeout: float | None = None) -> httpx.Client:
        """A new HTTP client, signed in as the organiser."""
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=timeout)

    def play(self) -> float:
        """Start the games. Returns the monotonic time from which moves are due."""
        start = time.monotonic() + 0.2
        self.pipe.send(start)
        return start

    def longest_stall(self) -> LongestStall:
        """The longest that the store's event loop was held since the last call. The first call must follow `play`."""
        self.pipe.send(None)
        return self.pipe.recv()


@contextmanager
def child_process(target: Callable[..., None], *arguments: object) -> Iterator[tuple[int, Connection]]:
    """Run a function in a new process. Yields the pid and a pipe, whose other end is the function's first argument."""
    context = multiprocessing.get_context("spawn")
    parent_end, child_end = context.Pipe()
    process = context.Process(target=target, args=(child_end, *arguments), daemon=True)
    process.start()
    child_end.close()
    try:
        assert process.pid
        yield process.pid, parent_end
    finally:
        process.kill()
        process.join()


@contextmanager
def scripted_server(workload: Workload, *, roles: bool = False, relays: Sequence[str] = ()) -> Iterator[ScriptedServer]:
    """Run the workload on `serve`, or with `roles` on `store`, Redis and `broadcast`."""
    with ExitStack() as stack:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        port = free_port()
        redis_url = stack.enter_context(RedisServer()).url if roles else None
        store_pid, pipe = stack.enter_context(child_process(_run_server, workload, data, port, redis_url, relays))
        token = pipe.recv()

        pid = store_pid
        if redis_url:
            command = [*BOARDCAST, "broadcast", "--redis", redis_url, "--port", port, "--data", data / "broadcaster"]
            broadcaster = stack.enter_context(Process(*command))
            broadcaster.expect("Watch at")
            wait_for(lambda: _is_healthy(port), "the broadcaster")
            pid = broadcaster.child.pid
        yield ScriptedServer(port, token, pid, store_pid, pipe)


def _is_healthy(port: int) -> bool:
    try:
        return httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).is_success
    except httpx.TransportError:
        return False


def _run_server(
    pipe: Connection, workload: Workload, data: Path, port: int, redis_url: str | None, relays: Sequence[str]
) -> None:
    """The child process: a real server, patched to use canned advice and to play the workload."""
    if workload.archived:
        fill_archive(data, workload)
    analyzers = CannedAnalyzerPool()
    real_add_services = App.add_services
    real_run = App.run

    async def run_with_workload(app: App, stopping: threading.Event, *loops: BackgroundLoop) -> None:
        await real_run(app, stopping, *loops, _play_workload(app, workload, pipe))

    with (
        mock.patch.object(App, "add_services", lambda app, cameras, _: real_add_services(app, cameras, analyzers)),
        mock.patch.object(App, "run", run_with_workload),
    ):
        if redis_url:
            outputs = OutputConfig(relays=relays)
            asyncio.run(run_store(threading.Event(), redis_url, data, outputs, host="127.0.0.1", port=None))
        else:
            with Server(port=port, data=data, model="none", relays=relays) as server:
                server.wait()


async def _play_workload(app: App, workload: Workload, pipe: Connection) -> None:
    """Start a round and play the openings. Then send the token, and play on from the time that comes back."""
    await _start_round(app, workload)
    sources = {board: TimedSource(workload, board) for board in range(1, workload.boards + 1)}
    for board, source in sources.items():
        await app.board_manager.attach(board, source)

    staff_boards = app.audiences.staff.hub.shown
    while any(not board.game or len(board.game.record.plies) < workload.played for board in staff_boards.values()):
        await asyncio.sleep(0.1)
    await asyncio.sleep(60 * workload.delay_minutes)
    while not all(board.advice for board in app.audiences.public.hub.shown.values()):
        await asyncio.sleep(0.1)
    await asyncio.sleep(OPENING_ADVICE_SECONDS)

    pipe.send(app.token)
    start = await asyncio.to_thread(pipe.recv)
    for source in sources.values():
        source.start_at(start)

    await asyncio.to_thread(pipe.recv)
    probe = LoopProbe()  # Only now, since it costs CPU that other benchmarks would count.
    while True:
        pipe.send(probe.take())
        await asyncio.to_thread(pipe.recv)


async def _start_round(app: App, workload: Workload) -> None:
    pairings = []
    for board in range(1, workload.boards + 1):
        players = {side: {"name": f"{side} player {board}", "rating": 1200 + 9 * board} for side in ("white", "black")}
        pairings.append({"board": board, **players})

    settings = SettingsForm(
        name="Benchmark Open",
        time_control="90+30",
        delay_minutes=workload.delay_minutes,
        live_advice=True,  # Advice is most of the load, and by default the public gets none during a round.
    )
    async with app.repository.lock:
        await app.api.admin.change_settings("Organiser", settings)
        new_round = await app.api.rounds.pair("Organiser", RoundForm.model_validate({"pairings": pairings}))
        await app.api.rounds.start("Organiser", new_round)
