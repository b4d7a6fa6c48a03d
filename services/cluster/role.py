"""Running a role's process: connect to Redis, join the store, serve metrics, and work until told to stop."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from ...broadcast.api.server import serve_app
from ..host.listener import listen, url_of
from ..host.memory import manage_memory
from ..host.signals import on_stop_signal
from ..host.tasks import BackgroundLoop, in_background, until_set, unwrap_exception_group
from ..monitoring import Metrics, MonitoringRoutes
from .membership import Membership
from .redis_connection import wait_for_redis
from .redis_rpc import STORE, RedisRpc

START_TIMEOUT = 10.0
"""Seconds to wait for a Redis that is still starting."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RoleContext:
    """What every role works with."""

    rpc: RedisRpc
    membership: Membership
    metrics: Metrics


RoleMain = Callable[[RoleContext], BackgroundLoop]
"""A role's work, which runs until cancelled.

It must register its handlers before its first `await`: the store hears of the process after that.
"""


def run_role(role: str, redis: str, work: RoleMain, *, host: str = "127.0.0.1", port: int | None = None) -> None:
    """Run a role until Ctrl-C or SIGTERM. With a `port`, serve /healthz and /metrics there."""
    stopping = threading.Event()
    with on_stop_signal(stopping.set):
        asyncio.run(run_role_until(stopping, role, redis, work, host=host, port=port))


async def run_role_until(
    stopping: threading.Event,
    role: str,
    redis: str,
    work: RoleMain,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
) -> None:
    """Run a role until `stopping` is set."""
    async with (
        open_role(role, redis, host, port) as context,
        in_background(work(context), context.membership.run(), manage_memory()),
    ):
        await until_set(stopping)


@asynccontextmanager
async def open_role(
    role: str, redis: str, host: str, port: int | None, *, run_rpc: bool = True
) -> AsyncIterator[RoleContext]:
    """Connect a role to Redis for the length of a block.

    Raises BoardcastError if Redis cannot be used at the start. Later it is waited for, however long.
    Without `run_rpc`, the caller runs the messaging: a second store must not touch the first one's mailbox.
    """
    rpc = RedisRpc(redis, role)
    membership = Membership(rpc)
    metrics = Metrics(role)
    routes = MonitoringRoutes(metrics)
    metrics.check("redis", "Redis cannot be reached", lambda: not rpc.trouble)
    if role != STORE:
        metrics.check("store", "the store is away, or runs another release", lambda: not membership.trouble)
    metrics.total("letters", "Messages through Redis", lambda: {"sent": rpc.sent, "received": rpc.received}, by="way")

    with unwrap_exception_group():
        async with AsyncExitStack() as stack:
            if port is not None:
                listener = stack.enter_context(listen(host, port))
                await stack.enter_async_context(serve_app(routes, listener))
                log.info("Health and metrics at %s", url_of(listener))

            await wait_for_redis(rpc.redis, redis, START_TIMEOUT)
            stack.push_async_callback(rpc.redis.aclose)
            loops = [metrics.run(), rpc.run()] if run_rpc else [metrics.run()]
            await stack.enter_async_context(in_background(*loops))
            yield RoleContext(rpc, membership, metrics)
