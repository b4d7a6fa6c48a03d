"""The public broadcaster's process: a copy of the public view, its pages, and links to further broadcasters."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256

from ...broadcast.api.server import serve_app
from ..host.certificate import FILE_NAME as CERTIFICATE_FILE
from ..host.listener import Listener
from ..host.memory import manage_memory
from ..host.signals import on_stop_signal
from ..host.tasks import in_background, until_set, unwrap_exception_group
from ..host.token_file import load_or_create_token
from ..monitoring import Metrics, MonitoringRoutes
from ..monitoring.board_metrics import measure_boards, measure_viewers
from .receiver import RelayReceiver
from .replica import StoredReplica
from .replica_store import ReplicaStore
from .routes import public_app
from .sender import RelaySender
from .url import KEY_VARIABLE, RelayAddress, key_from_environment

KEY_FILE = "relay-key"

log = logging.getLogger(__name__)


class PublicBroadcaster:
    """The server behind `broadcast --public`. It holds its folder and its port for the length of a `with` block."""

    def __init__(self, data: Path, listener: Listener, relays: Sequence[RelayAddress]) -> None:
        self._data = data
        self._listener = listener
        self._relays = relays

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            key = key_from_environment()
            self.view = StoredReplica(stack.enter_context(closing(ReplicaStore(self._data))))
            if key is None:
                key = load_or_create_token(self._data, KEY_FILE)
            self._receiver = RelayReceiver(self.view, key)
            stack.enter_context(self._listener)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    async def run(self, stopping: threading.Event) -> None:
        """Serve until `stopping` is set."""
        view = self.view
        receiver = self._receiver
        metrics = Metrics("broadcast")
        app = public_app(view, receiver)
        monitored_app = MonitoringRoutes(metrics, app)
        loops = [view.run, view.send_heartbeats, metrics.run]

        metrics.link("hall", lambda: receiver.connected)
        metrics.gauge("storing", "Whether what the hall sends can be stored", lambda: view.storing)
        metrics.total("links_refused", "Links refused for their key, hall or version", lambda: receiver.refusals)
        measure_boards(metrics, view.hub)
        measure_viewers(metrics, {"public": view.hub})
        if self._relays:
            sender = RelaySender(self._relays, view, view, app, receiver.origin)
            loops.append(sender.run)
            metrics.link("relay", lambda: sender.connected)

        with unwrap_exception_group():
            async with (
                in_background(*(loop() for loop in loops), manage_memory()),
                serve_app(monitored_app, self._listener.server_socket, self._listener.tls),
            ):
                await until_set(stopping)


def serve_public(data: Path, listener: Listener, relays: Sequence[RelayAddress], *, is_certified: bool) -> None:
    """Run a public broadcaster until Ctrl-C or SIGTERM.

    Unless its certificate `is_certified` by an authority, the address that it logs includes the fingerprint.
    """
    stopping = threading.Event()
    with on_stop_signal(stopping.set), PublicBroadcaster(data, listener, relays) as broadcaster:
        url = listener.urls[0] if listener.urls else listener.url
        address = "wss://" + url.partition("://")[2]
        if not is_certified:
            certificate = x509.load_pem_x509_certificates((data / CERTIFICATE_FILE).read_bytes())[0]
            address += f"#sha256={certificate.fingerprint(SHA256()).hex()}"

        key_hint = "as it is here" if key_from_environment() else f"to the contents of {data / KEY_FILE}"
        log.info("Watch at %s", listener.url)
        log.info("At the hall, set %s %s, and add --relay '%s'", KEY_VARIABLE, key_hint, address)
        log.info("Games are kept in %s", data)
        asyncio.run(broadcaster.run(stopping))
