"""The public broadcaster: a copy of a hall's public view, its pages, and links to further broadcasters."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256

from ...broadcast.webserver import serve_app
from ..certificate import FILE_NAME as CERTIFICATE
from ..listener import Doors, arbiter_token
from ..signals import on_stop_signal
from ..tasks import first_failure, in_background, until_set
from ..vitals import Vitals, VitalsRoutes
from ..vitals.boards import measure_boards, measure_viewers
from .address import KEY_VARIABLE, RelayAddress, key_from_environment
from .copy import Copy
from .landing import Landing
from .ledger import Ledger
from .routes import public_app
from .uplink import Uplinks

KEY_FILE = "relay-key"

log = logging.getLogger(__name__)


class PublicBroadcaster:
    """Holds its folder and its port for the length of a `with` block."""

    def __init__(self, data: Path, doors: Doors, relays: Sequence[RelayAddress]) -> None:
        self._data, self._doors, self._relays = data, doors, relays

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            key = key_from_environment()
            self.copy = Copy(stack.enter_context(closing(Ledger(self._data))))
            self._landing = Landing(self.copy, key or arbiter_token(self._data, KEY_FILE))
            stack.enter_context(self._doors)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    async def run(self, stopping: threading.Event) -> None:
        copy, landing, doors, vitals = self.copy, self._landing, self._doors, Vitals("broadcast")
        app = public_app(copy, landing)
        routes, parts = VitalsRoutes(vitals, app), [copy.run, copy.keep_time, vitals.run]
        vitals.link("hall", lambda: landing.connected)
        vitals.gauge("storing", "Whether what the hall sends can be stored", lambda: copy.storing)
        vitals.total("links_refused", "Links refused for their key, hall or version", lambda: landing.refusals)
        measure_boards(vitals, copy.hub)
        measure_viewers(vitals, {"public": copy.hub})
        if self._relays:
            uplinks = Uplinks(self._relays, copy, copy, app, landing.origin)
            parts.append(uplinks.run)
            vitals.link("relay", lambda: uplinks.connected)
        with first_failure():
            async with in_background(*(run() for run in parts)), serve_app(routes, doors.listener, doors.tls):
                await until_set(stopping)


def serve_public(data: Path, doors: Doors, relays: Sequence[RelayAddress], *, is_certified: bool) -> None:
    """Blocks until Ctrl-C or SIGTERM. Unless it `is_certified` by someone, halls need its certificate's fingerprint."""
    stopping = threading.Event()
    with on_stop_signal(stopping.set), PublicBroadcaster(data, doors, relays) as broadcaster:
        address = "wss://" + (doors.urls or [doors.url])[0].partition("://")[2]
        if not is_certified:
            certificate = x509.load_pem_x509_certificates((data / CERTIFICATE).read_bytes())[0]
            address += f"#sha256={certificate.fingerprint(SHA256()).hex()}"
        key = "as it is here" if key_from_environment() else f"to the contents of {data / KEY_FILE}"
        log.info("Watch at %s", doors.url)
        log.info("At the hall, set %s %s, and add --relay '%s'", KEY_VARIABLE, key, address)
        log.info("Games are kept in %s", data)
        asyncio.run(broadcaster.run(stopping))
