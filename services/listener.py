"""The server's socket, its certificate and its arbiter's token: what must be in hand before it starts."""

import errno
import os
import secrets
import socket
import ssl
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from ..broadcast.webserver import MAX_CONNECTIONS
from ..game.errors import BoardcastError
from ..stream.network import EVERYWHERE, outward_addresses
from .certificate import generated_certificate, load_certificate

MIN_TOKEN_LENGTH = 16
OPEN_FILES = 2 * MAX_CONNECTIONS


class Doors:
    """One port for HTTP and HTTPS, open for the length of a `with` block. The data folder must exist by then."""

    listener: socket.socket
    url: str
    """An address that works from this machine."""
    urls: list[str]
    """The HTTPS addresses that work from other devices, the likeliest first. There are none on loopback."""

    def __init__(
        self, host: str, port: int, data: Path, certificate: Path | None = None, key: Path | None = None
    ) -> None:
        if key and not certificate:
            raise BoardcastError("--key needs --certificate")
        self._host, self._port, self._data = host, port, data
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self._own_names = load_certificate(self.tls, certificate, key) if certificate else None
        self._addresses: list[str] | None = None

    def __enter__(self) -> Self:
        _allow_open_files()
        with ExitStack() as stack:
            self.listener = stack.enter_context(listen(self._host, self._port))
            self._host, self._port = self.listener.getsockname()[:2]
            self.url = url_of(self.listener)
            self._follow_addresses()
            stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.close()

    def current_urls(self) -> list[str]:
        """`urls`, brought up to date with the certificate: a laptop may join the hall's Wi-Fi after it has started."""
        with suppress(BoardcastError):  # The old certificate still serves.
            self._follow_addresses()
        return self.urls

    def _follow_addresses(self) -> None:
        if (addresses := outward_addresses(self._host)) == self._addresses:
            return
        self._addresses = addresses
        hosts = [*(self._own_names or ()), *addresses] if addresses else []
        self.urls = [_url("https", host, self._port) for host in hosts]
        if self._own_names is None:
            covered = {EVERYWHERE.get(self._host, self._host), *addresses}
            load_certificate(self.tls, generated_certificate(self._data, covered))


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
        listener = socket.create_server(address[:2], family=family, backlog=MAX_CONNECTIONS)
    except (socket.gaierror, UnicodeError) as error:
        raise BoardcastError(f"cannot listen on {host}: no such address") from error
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise BoardcastError(f"port {port} is in use; choose another with --port") from error
        raise BoardcastError(f"cannot listen on {host} port {port}: {os.strerror(error.errno or 0)}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # A move must not wait for more to send.
    return listener


def url_of(listener: socket.socket) -> str:
    """An address that works from this machine."""
    host, port = listener.getsockname()[:2]
    return _url("http", EVERYWHERE.get(host) or host, port)


def _url(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def _allow_open_files() -> None:
    """macOS starts a program with 256, and Linux with 1024: too few for a hall of phones and viewers."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < OPEN_FILES:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 < hard < OPEN_FILES else OPEN_FILES, hard))


def arbiter_token(folder: Path, name: str = "token") -> str:
    """Made at first start, and readable by its owner alone."""
    path = folder / name
    try:
        token = path.read_text("utf-8-sig", "replace").strip() if path.exists() else ""
        if not token:
            path.touch(mode=0o600)
            path.write_text(f"{(token := secrets.token_urlsafe(24))}\n", "ascii")
    except OSError as error:
        raise BoardcastError(f"{path}: {error.strerror}") from error
    if len(token) < MIN_TOKEN_LENGTH or not (token.isascii() and token.isprintable()):
        raise BoardcastError(f"{path}: a token needs {MIN_TOKEN_LENGTH} ASCII characters; delete it to get a new one")
    return token
