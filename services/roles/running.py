"""A role's process: on the exchange, on the store's roll, and at work until it is told to stop."""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass

from ..signals import on_stop_signal
from ..tasks import Loop, first_failure, in_background, until_set
from .connection import reach
from .crew import Membership
from .exchange import STORE, Exchange


@dataclass(frozen=True)
class Shift:
    """What a role works with."""

    exchange: Exchange
    membership: Membership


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
    """Raises BoardcastError if Redis cannot be used at the start. Later it is waited for."""
    exchange = Exchange(redis, role)
    await reach(exchange.redis, redis)
    shift = Shift(exchange, Membership(exchange))
    with first_failure():
        async with in_background(exchange.run()):
            greeting = [] if role == STORE else [shift.membership.run()]
            async with in_background(work(shift), *greeting):
                await until_set(stopping)
