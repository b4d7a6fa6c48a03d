"""A real hall without its cameras, in a process of its own: scripted games go in where the trackers' events would."""

import asyncio
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from unittest import mock

import httpx
from boardcast.broadcast.forms import RoundForm, SettingsForm
from boardcast.services.core import Core, Outlets
from boardcast.services.roles.store import keep_store
from boardcast.services.server import Server
from boardcast.services.tasks import Loop
from rig import BOARDCAST, Process, free_port, wait_for
from script import CopyingPanel, Script, TimedFeed, fill_archive
from servers import RedisServer

SETTLING = 1.0
"""Seconds for the advice on the opening positions."""


@dataclass(frozen=True)
class Showroom:
    port: int
    token: str
    pid: int
    """Of the process that viewers connect to."""
    store_pid: int
    pipe: Connection

    def play(self) -> float:
        """Returns the monotonic time from which moves are due."""
        self.pipe.send(start := time.monotonic() + 0.2)
        return start


@contextmanager
def child(target: Callable[..., None], *arguments: object) -> Iterator[tuple[int, Connection]]:
    """A function in a fresh process. Its first argument is the other end of the pipe."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    (process := context.Process(target=target, args=(theirs, *arguments), daemon=True)).start()
    theirs.close()
    try:
        assert process.pid
        yield process.pid, ours
    finally:
        process.kill()
        process.join()


@contextmanager
def showroom(script: Script, *, edge: bool = False, relays: Sequence[str] = ()) -> Iterator[Showroom]:
    """`serve`; or with `edge`, `store`, Redis and `broadcast`."""
    with ExitStack() as stack:
        data, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        redis = stack.enter_context(RedisServer()).url if edge else None
        store_pid, pipe = stack.enter_context(child(_host, script, data, port, redis, relays))
        token, pid = pipe.recv(), store_pid
        if redis:
            command = [*BOARDCAST, "broadcast", "--redis", redis, "--port", port, "--data", data / "edge"]
            (process := stack.enter_context(Process(*command))).expect("Watch at")
            pid = process.child.pid
            _wait_until_healthy(port)
        yield Showroom(port, token, pid, store_pid, pipe)


def _wait_until_healthy(port: int) -> None:
    def is_healthy() -> bool:
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).is_success
        return False

    wait_for(is_healthy, "the broadcaster")


def _host(pipe: Connection, script: Script, data: Path, port: int, redis: str | None, relays: Sequence[str]) -> None:
    if script.archived:
        fill_archive(data, script.archived, script.boards)
    panel, equip, run = CopyingPanel(), Core.equip, Core.run

    async def run_with_script(core: Core, stopping: threading.Event, *loops: Loop) -> None:
        await run(core, stopping, *loops, _direct(core, script, pipe))

    with (
        mock.patch.object(Core, "equip", lambda core, room, _: equip(core, room, panel)),
        mock.patch.object(Core, "run", run_with_script),
    ):
        if redis:
            asyncio.run(keep_store(threading.Event(), redis, data, Outlets(relays=relays), host="127.0.0.1", port=None))
        else:
            with Server(port=port, data=data, model="none", relays=relays) as server:
                server.wait()


async def _direct(core: Core, script: Script, pipe: Connection) -> None:
    boards, studio, staff = range(1, script.boards + 1), core.studio, core.audiences.staff
    pairings = [
        {"board": n} | {side: {"name": f"{side} player {n}", "rating": 1200 + 9 * n} for side in ("white", "black")}
        for n in boards
    ]
    async with core.registry.turn:
        settings = SettingsForm(name="Benchmark Open", time_control="90+30", delay_minutes=script.delay_minutes)
        await studio.office.set_up("Organiser", settings)
        its_round = await studio.rounds.pair("Organiser", RoundForm.model_validate({"pairings": pairings}))
        await studio.rounds.start("Organiser", its_round)
    for board, feed in (feeds := {board: TimedFeed(script, board) for board in boards}).items():
        await core.hall.plug(board, feed)
    while any(not shown.game or len(shown.game.record.plies) < script.played for shown in staff.hub.shown.values()):
        await asyncio.sleep(0.1)
    await asyncio.sleep(60 * script.delay_minutes)
    while not all(shown.advice for shown in core.audiences.public.hub.shown.values()):
        await asyncio.sleep(0.1)
    await asyncio.sleep(SETTLING)
    pipe.send(core.token)
    start = await asyncio.to_thread(pipe.recv)
    for feed in feeds.values():
        feed.start_at(start)
    await asyncio.Future()
