"""Runs all the checks, in order."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...game.errors import BoardcastError
from ...models.vision.config import VisionConfig
from ...models.vision.finding.locator import Locator
from ...models.vision.reading.onnx_reader import BoardReader, open_reader
from .cameras import check_cameras
from .engine import check_engine
from .findings import Finding
from .folder import check_folder
from .machine import check_device, check_speed
from .servers import check_servers

PARTS = ("data", "servers", "cameras", "engine", "device", "speed")


@dataclass
class DoctorChecks:
    """What to check, as given on the command line."""

    data: Path
    cameras: Sequence[str] = ()
    redis: str | None = None
    mqtt: str | None = None
    urls: Sequence[str] = ()
    relays: Sequence[str] = ()
    weights: Path | None = None
    engine: str | None = None
    device: str = "auto"
    precision: str = "auto"

    def findings(self, only: Collection[str] = ()) -> Iterator[Finding]:
        """Run the named parts, or all of them, and yield each result. Raises BoardcastError for an unknown part."""
        unknown = set(only) - set(PARTS)
        if unknown:
            raise BoardcastError(f"there is no check {min(unknown)!r}: choose from {', '.join(PARTS)}")

        parts = only if only else PARTS
        if "data" in parts:
            yield from check_folder(self.data)
        if "servers" in parts:
            # aiomqtt needs this loop on Windows.
            with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
                yield from runner.run(check_servers(self.redis, self.mqtt, self.urls, self.relays))
        try:
            if "cameras" in parts:
                yield from check_cameras(self.cameras, self.data, lambda: self._locator)
            if "engine" in parts:
                yield check_engine(self.engine)
            if "device" in parts:
                yield check_device(self._reader)
            if "speed" in parts:
                yield from check_speed(self._reader)
        except BoardcastError as error:
            yield Finding("device", "fail", str(error), "No board can be read until that is fixed.")

    @cached_property
    def _reader(self) -> BoardReader:
        reader_file = VisionConfig(weights=self.weights).custom_weights.reader
        return open_reader(reader_file, device=self.device, precision=self.precision)

    @cached_property
    def _locator(self) -> Locator:
        return VisionConfig(weights=self.weights).locator(self._reader)
