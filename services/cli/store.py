"""`boardcast store`."""

from .options import (
    DataOption,
    FinderOption,
    LichessOption,
    MonitoringHostOption,
    MonitoringPortOption,
    MqttOption,
    ReaderOption,
    RedisOption,
    RelayOption,
    WeightsOption,
)


def store(
    redis: RedisOption,
    data: DataOption = None,
    lichess: LichessOption = "https://lichess.org",
    mqtt: MqttOption = None,
    relay: RelayOption = None,
    finder: FinderOption = None,
    reader: ReaderOption = None,
    weights: WeightsOption = None,
    host: MonitoringHostOption = "127.0.0.1",
    port: MonitoringPortOption = None,
) -> None:
    """Store the games, read uploads, and assign cameras and boards to the other roles. Start exactly one."""
    import asyncio
    import threading

    from ...models.vision.config import DEFAULT_VISION, VisionConfig
    from ..app import OutputConfig
    from ..cluster.store.main import run_store
    from ..host.signals import on_stop_signal
    from ..storage.database import data_folder

    stopping = threading.Event()
    outlets = OutputConfig(lichess, mqtt, relay or ())
    vision = VisionConfig.checked(finder, reader, weights) if finder or reader or weights else DEFAULT_VISION
    with on_stop_signal(stopping.set):
        asyncio.run(run_store(stopping, redis, data_folder(data), outlets, host=host, port=port, vision=vision))
