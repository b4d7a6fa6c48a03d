import asyncio
import threading
from contextlib import closing, contextmanager

import pytest
from boardcast.broadcast.app import create_app
from boardcast.broadcast.hub import Hub
from boardcast.broadcast.messages import CameraState
from boardcast.broadcast.webserver import serve_app
from boardcast.game.errors import BoardcastError
from boardcast.game.events import Update
from boardcast.services.listener import listen, url_of
from boardcast.services.store import Store


class Stage:
    """The real web server and store, with two boards whose events the test makes up."""

    token = "a-token-for-the-tests"

    def __init__(self, store):
        self.store, self.hub, self.commands, self._port = store, Hub(), [], 0
        for board in (1, 2):
            self.hub.add_board(board, 0, None, CameraState(state="live"))

    def start(self):
        listener = listen("127.0.0.1", self._port)
        self.url, self._port = url_of(listener), listener.getsockname()[1]
        self._loop, self._done = asyncio.new_event_loop(), asyncio.Event()

        async def serve():
            async with serve_app(create_app(self.hub, self.store, self._command, self.token), listener):
                await self._done.wait()

        self._thread = threading.Thread(target=self._loop.run_until_complete, args=(serve(),))
        self._thread.start()

    def stop(self):
        self._loop.call_soon_threadsafe(self._done.set)
        self._thread.join()
        self._loop.close()

    @contextmanager
    def down(self):
        self.stop()
        yield
        self.start()

    def call(self, function, *arguments):
        async def on_the_loop():
            function(*arguments)

        if self._loop.is_closed():
            function(*arguments)
        else:
            asyncio.run_coroutine_threadsafe(on_the_loop(), self._loop).result()

    def play(self, *events, board=1, pictures=None):
        for event in events:
            self.store.append(board, seq := self.store.last_seq(board) + 1, Update([event], pictures or {}))
            self.call(self.hub.show_event, board, seq, event, self.store.game(board, event.game))

    def tell(self, news):
        self.call(self.hub.show_news, news)

    async def _command(self, board, game, command):
        if game > self.store.last_game(board):
            raise BoardcastError("no such game")
        self.commands.append((board, game, command.model_dump()))


@pytest.fixture
def stage(tmp_path):
    with closing(Store(tmp_path)) as store:
        (stage := Stage(store)).start()
        yield stage
        stage.stop()
