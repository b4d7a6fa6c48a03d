"""How the server's loops talk to one another."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Topic(Generic[T]):
    name: str
    limit: int
    """How many messages may wait for one subscriber."""


class Bus(Protocol):
    def subscribe(self, topic: Topic[T]) -> AsyncIterator[T]:
        """Every message published from this call on, in order, until the topic is closed."""
        ...

    async def publish(self, topic: Topic[T], message: T) -> None:
        """Drops nothing: it waits while a subscriber's queue is full."""
        ...

    async def close(self, topic: Topic[Any]) -> None:
        """Each subscription ends once it has had all that was published."""
        ...


class MemoryBus:
    """A bus within one event loop."""

    _END = object()

    def __init__(self) -> None:
        self._queues: defaultdict[str, list[asyncio.Queue[Any]]] = defaultdict(list)

    def subscribe(self, topic: Topic[T]) -> AsyncIterator[T]:
        queue: asyncio.Queue[T] = asyncio.Queue(topic.limit)
        self._queues[topic.name].append(queue)
        return self._drain(queue)

    async def publish(self, topic: Topic[T], message: T) -> None:
        for queue in self._queues[topic.name]:
            await queue.put(message)

    async def close(self, topic: Topic[Any]) -> None:
        await self.publish(topic, self._END)

    async def _drain(self, queue: asyncio.Queue[T]) -> AsyncIterator[T]:
        while (message := await queue.get()) is not self._END:
            yield message
