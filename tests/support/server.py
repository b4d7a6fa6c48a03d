"""A real server with no cameras, and short ways to run a tournament on it."""

import asyncio
import queue
import time
from contextlib import ExitStack, contextmanager

import httpx
from boardcast.broadcast.schemas.messages import CameraState
from boardcast.game.events import GameStarted, StatusChanged, Update
from boardcast.services.boards.move_source import SourceThreads
from boardcast.services.server import Server

from tests.support.processes import WAIT_TIMEOUT

NOWHERE = "http://127.0.0.1:9"
"""Stands for Lichess unless a test has its own, so that none can reach the real one."""


def eventually(check, timeout=WAIT_TIMEOUT):
    """Call `check` until it returns something true, and return that."""
    started = time.monotonic()
    while True:
        result = check()
        if result:
            return result

        waited = time.monotonic() - started
        assert waited < timeout, f"still {result!r}"
        time.sleep(min(0.02 + waited / 20, 0.2))  # Checking costs CPU too.


def ok(response):
    """Assert that a request succeeded. Returns its JSON, or the response itself if it has none."""
    assert response.is_success, f"{response.status_code} {response.text}"
    has_json = "json" in response.headers.get("Content-Type", "") and response.content
    return response.json() if has_json else response


class ScriptedSource:
    """A `MoveSource` that stands in for a camera: it gives the events that the test makes up."""

    kind = "camera"
    name = "script"

    def __init__(self):
        self.updates = queue.Queue()
        self.adopted = []
        self.recovered = []
        self.picture = None
        self.camera = CameraState(state="live")
        self._game = None  # Its own number for its latest game.
        self._threads = SourceThreads(0)

    async def start(self, last):
        self._go_on_from(last)
        return last is not None

    async def wait(self):
        self._next = await self._threads.run(self.updates.get)
        self.updates.task_done()
        return self._next is not None

    async def read(self):
        for event in self._next.events:
            if isinstance(event, GameStarted):
                self._game = event.game
        return self._next

    async def finish(self):
        return Update()

    async def reopen(self):
        """As a tracker does, it says that its latest game is being played again."""
        return Update([StatusChanged(game=self._game, status="playing")])

    async def adopt(self, record):
        self._go_on_from(record)
        self.adopted.append(record)

    async def recover(self, record):
        self._go_on_from(record)
        self.recovered.append(record)

    async def crop(self, *, as_video):
        return self.picture

    def state(self):
        return self.camera

    def bookmark(self):
        return None

    def stop(self):
        self.updates.put(None)

    def close(self):
        self._threads.close()

    def _go_on_from(self, record):
        self._game = None if record is None else record.game


class RunningServer:
    """A real `Server`, with an HTTP client for the staff and one for the public."""

    def __init__(self, data, cameras=(), **options):
        self.data = data
        self._cameras = cameras
        self._options = {"port": 0, "engine": "none", "lichess": NOWHERE, **options}

    def start(self):
        self._stack = ExitStack()
        self.server = self._stack.enter_context(Server(self._cameras, data=self.data, **self._options))
        self.url = self.server.url
        self.token = self.server.token
        self._options["port"] = int(self.url.rpartition(":")[2])
        self.staff = self.client(self.token)
        self.public = self.client()
        self.feeds = {}
        ok(self.public.get("/api/event"))

    def stop(self):
        self._stack.close()

    @contextmanager
    def down(self):
        """Stop the server for the length of a block, then start it again on the same port and data."""
        self.stop()
        try:
            yield
        finally:
            self.start()

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=WAIT_TIMEOUT, verify=False)
        return self._stack.enter_context(client)

    def set_up(self, **settings):
        ok(self.staff.patch("/api/event", json=settings))

    def console(self):
        return ok(self.staff.get("/api/console"))

    def board(self, number, client=None):
        """A board's state, as staff see it unless another client is given."""
        return next(state for state in ok((client or self.staff).get("/api/boards")) if state["board"] == number)

    def round(self, pairs, start=True):
        """Pair a round on boards 1, 2 and so on. A player is a name or a dict. Returns the console's view of it."""
        sides = [[{"name": side} if isinstance(side, str) else side for side in pair] for pair in pairs]
        pairings = [{"board": n, "white": white, "black": black} for n, (white, black) in enumerate(sides, 1)]
        made = ok(self.staff.post("/api/rounds", json={"pairings": pairings}))
        if start:
            ok(self.staff.post(f"/api/rounds/{made['id']}/start"))
        return next(listed for listed in self.console()["rounds"] if listed["id"] == made["id"])

    def command(self, board, game=None, **command):
        game = game or self.board(board)["record"]["game"]
        return ok(self.staff.post(f"/api/boards/{board}/commands", json={"game": game, "command": command}))

    def play(self, board, moves):
        """Type moves in, first making the board and a game if need be."""
        ok(self.staff.put(f"/api/boards/{board}", json={}))
        if self.board(board)["record"] is None:
            ok(self.staff.post(f"/api/boards/{board}/games"))
        return self.command(board, type="play", index=len(self.board(board)["record"]["plies"]), moves=moves)

    def feed(self, board):
        """The board's `ScriptedSource`, which is attached on first use. Set its `picture` and `camera` as you like."""
        if board not in self.feeds:
            self.feeds[board] = ScriptedSource()
            ok(self.staff.put(f"/api/boards/{board}", json={}))
            attaching = self.server._board_manager.attach(board, self.feeds[board])
            asyncio.run_coroutine_threadsafe(attaching, self.server._loop).result(WAIT_TIMEOUT)
        return self.feeds[board]

    def inject_events(self, board, *events, pictures=None):
        """Log events as if the board's camera had seen them. They go on with its game, or begin another."""
        feed = self.feed(board)
        for update in (Update(list(events), pictures or {}), Update()):  # The second is taken once the first is done.
            feed.updates.put(update)
        feed.updates.join()
        eventually(lambda: self.board(board)["seq"] >= self.server._board_manager.sessions[board].seq)


@contextmanager
def running_server(tmp_path, cameras=(), **options):
    """Run a server for a block. `options` are `Server`'s. It has no engine unless asked for, with `engine=None`.

    Advice starts a process, which costs a second: give `model="none"` where it does not matter.
    """
    running = RunningServer(tmp_path / "data", cameras, **options)
    running.start()
    try:
        yield running
    finally:
        running.stop()
