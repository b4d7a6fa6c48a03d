"""A role's process: on the exchange, on the store's roll, and at work until it is told to stop."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from ...broadcast.webserver import serve_app
from ..listener import listen, url_of
from ..signals import on_stop_signal
from ..tasks import Loop, first_failure, in_background, until_set
from ..vitals import Vitals, VitalsRoutes
from .connection import reach
from .crew import Membership
from .exchange import STORE, Exchange

START_PATIENCE = 10.0
"""Seconds for which a Redis that is still starting is waited for."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shift:
    """What a role works with."""

    exchange: Exchange
    membership: Membership
    vitals: Vitals


Work = Callable[[Shift], Loop]
"""Runs until it is cancelled. The store hears of it after its first `await`, so it must be listening by then."""


def run_role(role: str, redis: str, work: Work, *, host: str = "127.0.0.1", port: int | None = None) -> None:
    """Blocks until Ctrl-C or SIGTERM. With a `port`, it serves /healthz and /metrics there."""
    stopping = threading.Event()
    with on_stop_signal(stopping.set):
        asyncio.run(work_until(stopping, role, redis, work, host=host, port=port))


async def work_until(
    stopping: threading.Event, role: str, redis: str, work: Work, *, host: str = "127.0.0.1", port: int | None = None
) -> None:
    async with on_shift(role, redis, host, port) as shift, in_background(work(shift), shift.membership.run()):
        await until_set(stopping)


@asynccontextmanager
async def on_shift(role: str, redis: str, host: str, port: int | None, *, joined: bool = True) -> AsyncIterator[Shift]:
    """Raises BoardcastError if Redis cannot be used at the start. Later it is waited for, however long.

    Unless `joined`, the caller runs the exchange: a second store must not touch the first one's mailbox.
    """
    exchange, vitals = Exchange(redis, role), Vitals(role)
    shift, routes = Shift(exchange, Membership(exchange), vitals), VitalsRoutes(vitals)
    vitals.check("redis", "Redis cannot be reached", lambda: not exchange.trouble)
    if role != STORE:
        vitals.check("store", "the store is away, or runs another release", lambda: not shift.membership.trouble)
    vitals.total(
        "letters", "Letters through Redis", lambda: {"sent": exchange.sent, "received": exchange.received}, by="way"
    )
    with first_failure():
        async with AsyncExitStack() as stack:
            if port is not None:
                listener = stack.enter_context(listen(host, port))
                await stack.enter_async_context(serve_app(routes, listener))
                log.info("Health and metrics at %s", url_of(listener))
            await reach(exchange.redis, redis, START_PATIENCE)
            stack.push_async_callback(exchange.redis.aclose)
            await stack.enter_async_context(in_background(vitals.run(), *([exchange.run()] if joined else [])))
            yield shift
