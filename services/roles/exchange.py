"""Letters between processes. Each has one bounded Redis stream as its mailbox.

One sender's letters come in order, but any may be lost: Redis may be away, or wiped. So whoever needs a letter to
arrive says it again until it is acknowledged, and Redis holds nothing that matters.
"""

import asyncio
import logging
import secrets
import socket
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import msgpack
from pydantic import BaseModel
from redis.exceptions import RedisError

from ...game.errors import BoardcastError
from ...game.record import Frozen
from .connection import RETRY_DELAY, connect, explain, heed_cancellation

STORE = "store"
"""The one store's name. Other processes make theirs up."""
MAILBOX = "boardcast:mail:"
MAX_WAITING = 8192
"""Letters in a mailbox, and letters yet to be posted. Past this the oldest go."""
ABANDONED = 60
"""Seconds after its last letter at which Redis drops a mailbox."""
MAX_ANSWERING = 1024
AT_ONCE = 256
BLOCK_MILLISECONDS = 1000
PATIENCE = 5.0

L = TypeVar("L", bound=BaseModel)
A = TypeVar("A", bound=BaseModel)
log = logging.getLogger(__name__)


class Unanswered(BoardcastError):
    """No answer came in time. The question may have been acted on all the same."""


class _Envelope(Frozen):
    sender: str
    kind: str
    """The letter's class; empty for an answer."""
    body: Any = None
    question: int = 0
    patience: float = 0.0
    refusal: str | None = None


class Exchange:
    """A letter is any pydantic model, known by its class's name; bytes travel as they are. Only the loop touches it."""

    def __init__(self, url: str, role: str) -> None:
        """Raises BoardcastError unless `url` could be a Redis server's. Nothing is dialled yet."""
        self.role = role
        self.name = STORE if role == STORE else f"{role}-{socket.gethostname()[:32]}-{secrets.token_hex(3)}"
        self.redis = connect(url)
        self.trouble: str | None = "connecting"
        """Why Redis cannot be used at present."""
        self.sent = self.received = 0
        self._url, self._collected = url, 0.0
        self._outbox: deque[tuple[str, bytes]] = deque(maxlen=MAX_WAITING)
        self._to_post = asyncio.Event()
        self._handlers: dict[str, Callable[[_Envelope], None]] = {}
        self._asked: dict[int, asyncio.Future[_Envelope]] = {}
        self._last_question = secrets.randbits(48)  # The store keeps its name, and may get its forerunner's answers.
        self._answering: set[asyncio.Task[None]] = set()

    @property
    def is_current(self) -> bool:
        """Whether the mailbox has just been looked into. A Redis that hangs is not `trouble` until it times out."""
        return time.monotonic() - self._collected < 1.5 * BLOCK_MILLISECONDS / 1000

    def send(self, to: str, letter: BaseModel) -> None:
        self._post(to, kind=type(letter).__name__, body=letter.model_dump())

    def on(self, kind: type[L], take: Callable[[str, L], None]) -> None:
        """`take` gets the sender's name and the letter."""
        self._handlers[kind.__name__] = lambda envelope: take(envelope.sender, kind.model_validate(envelope.body))

    async def ask(self, to: str, question: BaseModel, answer: type[A], patience: float = PATIENCE) -> A:
        """Raises Unanswered, or the BoardcastError that the other side raised. A stale question is never acted on."""
        if self.trouble:
            raise Unanswered(f"Redis cannot be reached: {self.trouble}")
        self._last_question = number = self._last_question + 1
        self._asked[number] = coming = asyncio.get_running_loop().create_future()
        self._post(to, kind=type(question).__name__, body=question.model_dump(), question=number, patience=patience)
        try:
            async with asyncio.timeout(patience):
                envelope = await coming
        except TimeoutError:
            raise Unanswered(f"the {to.partition('-')[0]} does not answer") from None
        finally:
            del self._asked[number]
        if envelope.refusal is not None:
            raise BoardcastError(envelope.refusal)
        return answer.model_validate(envelope.body)

    def answer(self, kind: type[L], reply: Callable[[str, L], Awaitable[BaseModel]]) -> None:
        """Questions are answered side by side."""

        async def work(envelope: _Envelope) -> None:
            try:
                outcome = {"body": (await reply(envelope.sender, kind.model_validate(envelope.body))).model_dump()}
            except BoardcastError as error:
                outcome = {"refusal": str(error)}
            except Exception:
                log.exception("%s could not be answered", envelope.kind)
                outcome = {"refusal": f"an internal error in the {self.role}"}
            self._post(envelope.sender, kind="", question=envelope.question, **outcome)

        def begin(envelope: _Envelope) -> None:
            if len(self._answering) < MAX_ANSWERING:
                self._answering.add(task := asyncio.create_task(work(envelope)))
                task.add_done_callback(self._answering.discard)

        self._handlers[kind.__name__] = begin

    async def run(self) -> None:
        """For ever, however long Redis is away. When cancelled, it posts what is left."""
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_posting())
                await self._keep_collecting()
        finally:
            for task in self._answering:
                task.cancel()
            while self._outbox and not self.trouble:
                await self._post_some()
            await self.redis.aclose()

    def _post(self, to: str, **fields: object) -> None:
        if not self.trouble:
            self._outbox.append((MAILBOX + to, msgpack.Packer().pack({"sender": self.name, **fields})))
            self._to_post.set()

    async def _keep_posting(self) -> None:
        while await self._to_post.wait():
            self._to_post.clear()
            while self._outbox:
                await self._post_some()
                heed_cancellation()

    async def _post_some(self) -> None:
        letters = [self._outbox.popleft() for _ in range(min(len(self._outbox), AT_ONCE))]
        pipeline = self.redis.pipeline(transaction=False)
        for mailbox, letter in letters:
            pipeline.xadd(mailbox, {"letter": letter}, maxlen=MAX_WAITING, approximate=False)
        for mailbox in {mailbox for mailbox, _ in letters}:
            pipeline.expire(mailbox, ABANDONED)
        try:
            await pipeline.execute()
            self.sent += len(letters)
        except (RedisError, OSError) as error:
            self._lose(error)

    async def _keep_collecting(self) -> None:
        while True:
            heed_cancellation()
            try:
                if self.trouble:
                    await self.redis.delete(MAILBOX + self.name)  # What waited there is out of date.
                    if self.trouble != "connecting":
                        log.info("Redis is back")
                    self.trouble = None
                await self._collect()
            except (RedisError, OSError) as error:
                self._lose(error)
                await asyncio.sleep(RETRY_DELAY)

    async def _collect(self) -> None:
        """Always from the start, deleting what is taken: an id to go on from would mean nothing after a wipe."""
        mailbox = MAILBOX + self.name
        found: Any = await self.redis.xread({mailbox: 0}, count=AT_ONCE, block=BLOCK_MILLISECONDS)
        self._collected = time.monotonic()
        for _, entries in found or ():
            pipeline = self.redis.pipeline(transaction=False)
            pipeline.xdel(mailbox, *(entry for entry, _ in entries))
            pipeline.time()
            _, (seconds, microseconds) = await pipeline.execute()
            for entry, fields in entries:
                age = seconds + microseconds / 1e6 - int(entry.partition(b"-")[0]) / 1e3  # Both by Redis's clock.
                self._open(fields.get(b"letter", b""), age)

    def _open(self, letter: bytes, age: float) -> None:
        self.received += 1
        try:
            envelope = _Envelope.model_validate(msgpack.unpackb(letter, strict_map_key=False))
            if not envelope.kind:
                if (coming := self._asked.get(envelope.question)) and not coming.done():
                    coming.set_result(envelope)
            elif (handler := self._handlers.get(envelope.kind)) and not 0 < envelope.patience < age:
                handler(envelope)
        except Exception:  # One bad letter must not stop the rest.
            log.exception("a letter could not be dealt with")

    def _lose(self, error: Exception) -> None:
        if not self.trouble:
            log.warning("lost Redis: %s; trying again until it is back", explain(error, self._url))
        self.trouble = explain(error, self._url)
        self._outbox.clear()
