"""`boardcast store`."""

from .options import Data, Lichess, Mqtt, Redis, Relay, VitalsHost, VitalsPort


def store(
    redis: Redis,
    data: Data = None,
    lichess: Lichess = "https://lichess.org",
    mqtt: Mqtt = None,
    relay: Relay = None,
    host: VitalsHost = "127.0.0.1",
    port: VitalsPort = None,
) -> None:
    """Keep a hall's games, and deal its cameras and boards to the other roles. Start exactly one."""
    import asyncio
    import threading

    from ..core import Outlets
    from ..database import data_folder
    from ..roles.store import keep_store
    from ..signals import on_stop_signal

    stopping, outlets = threading.Event(), Outlets(lichess, mqtt, relay or ())
    with on_stop_signal(stopping.set):
        asyncio.run(keep_store(stopping, redis, data_folder(data), outlets, host=host, port=port))
