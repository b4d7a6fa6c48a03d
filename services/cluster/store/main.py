"""The store role: the one process that owns the data folder, and assigns the work to the others."""

import asyncio
import hashlib
import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from redis.exceptions import RedisError

from ....game.errors import BoardcastError
from ....models.vision.config import DEFAULT_VISION, VisionConfig
from ...app import App, OutputConfig
from ...host.awake import stay_awake_while_recording
from ..advisor import ADVISOR, RemoteAnalyzerPool
from ..membership import Members
from ..messages import INGEST, WORKER
from ..redis_connection import raise_if_cancelled
from ..redis_rpc import STORE, RedisRpc
from ..role import open_role
from .broadcasters import Broadcasters
from .camera_assignment import CameraAssigner
from .remote_cameras import RemoteCameraManager

CLAIM_KEY = "boardcast:store"
"""The Redis key that says which data folder's store uses this Redis."""
CLAIM_SECONDS = 10
ROLES = (INGEST, WORKER, ADVISOR, "broadcast")

log = logging.getLogger(__name__)


async def run_store(
    stopping: threading.Event,
    redis: str,
    data: Path,
    outputs: OutputConfig,
    *,
    host: str,
    port: int | None,
    vision: VisionConfig = DEFAULT_VISION,
) -> None:
    """Run the store until `stopping` is set and every event is stored. `vision` reads the uploads."""
    async with open_role(STORE, redis, host, port, run_rpc=False) as context:
        rpc = context.rpc
        metrics = context.metrics
        with App(data, outputs, metrics) as app:
            owner = hashlib.sha256(app.token.encode()).hexdigest()
            await _claim_redis(rpc, owner)

            def phone_urls() -> Sequence[str]:
                return broadcasters.phone_urls()

            members = Members(rpc)
            assigner = CameraAssigner(rpc, members, app, phone_urls)
            app.add_services(
                RemoteCameraManager(rpc, app.repository, assigner, phone_urls), RemoteAnalyzerPool(rpc, members)
            )
            app.add_uploads(vision)
            broadcasters = Broadcasters(rpc, app.api, app.web_app)

            metrics.gauge("crew", "Live processes", lambda: _count_members(members), by="role")
            metrics.total("stale_letters", "Updates refused for their epoch", lambda: assigner.leases.stale_batches)
            log.info("Games are kept in %s, and the organiser's token in the file `token` there", data)

            stay_awake = stay_awake_while_recording(app.audiences.staff)
            await app.run(stopping, rpc.run(), members.run(), broadcasters.run(), _renew_claim(rpc, owner), stay_awake)


def _count_members(members: Members) -> dict[str, int]:
    return {role: len(members.members(role)) for role in ROLES}


async def _claim_redis(rpc: RedisRpc, owner: str) -> None:
    """Raise BoardcastError if another folder's store uses this Redis: each would get half of the messages.

    The same folder's store may come back at once.
    """
    with suppress(RedisError, OSError):  # Redis is down, which `rpc` reports.
        holder = await rpc.redis.set(CLAIM_KEY, owner, ex=CLAIM_SECONDS, nx=True, get=True)
        if holder not in (None, owner.encode()):
            raise BoardcastError("another store uses this Redis: stop it, or give each store a database, as in .../1")
        await rpc.redis.expire(CLAIM_KEY, CLAIM_SECONDS)


async def _renew_claim(rpc: RedisRpc, owner: str) -> None:
    while True:
        await asyncio.sleep(1)
        await _claim_redis(rpc, owner)
        raise_if_cancelled()
