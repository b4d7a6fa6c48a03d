"""Dialling Redis, and saying what went wrong without the password."""

import asyncio
import time

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, RedisError, ResponseError
from redis.exceptions import TimeoutError as RedisTimeout

from ...game.errors import BoardcastError
from ...stream.address import escape_login, redact

RETRY_DELAY = 0.25
TIMEOUT = 5.0
"""Seconds. It must exceed the longest wait for a letter."""


def connect(url: str) -> Redis:
    """Raises BoardcastError unless it is a redis://, rediss:// or unix:// address."""
    try:
        return Redis.from_url(
            escape_login(url.strip()),
            protocol=2,
            socket_timeout=TIMEOUT,
            socket_connect_timeout=TIMEOUT,
            retry=Retry(NoBackoff(), 0),  # A command said twice could deliver a question twice.
        )
    except (ValueError, TypeError):
        raise BoardcastError(f"{redact(url)}: not a Redis address, such as redis://:password@host:6379") from None


def explain(error: Exception, url: str) -> str:
    match error:
        case AuthenticationError():
            return "the password is missing or was refused"
        case RedisTimeout() | TimeoutError():
            return "it does not answer"
        case ResponseError():
            return str(error)
        case _:
            return f"no Redis at {redact(url)}"


def heed_cancellation() -> None:
    """For loops that talk to Redis: the client uses `wait_for`, which in Python 3.11 may swallow a cancellation."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


async def reach(redis: Redis, url: str, patience: float = 0.0) -> None:
    """Raises BoardcastError unless Redis answers. It is tried for so many seconds, unless it refuses."""
    deadline = time.monotonic() + patience
    while True:
        try:
            await redis.time()
            return
        except (RedisError, OSError, TypeError) as error:
            if isinstance(error, AuthenticationError | ResponseError | TypeError) or time.monotonic() >= deadline:
                await redis.aclose()
                raise BoardcastError(f"cannot use Redis: {explain(error, url)}") from None
        await asyncio.sleep(RETRY_DELAY)
