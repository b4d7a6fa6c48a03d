"""The server's socket and its arbiter's token: what must be in hand before it starts."""

import errno
import os
import secrets
import socket
from pathlib import Path

from ..game.errors import BoardcastError

MIN_TOKEN_LENGTH = 16


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
        listener = socket.create_server(address[:2], family=family)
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
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host) or host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def arbiter_token(folder: Path) -> str:
    """Made at first start, and readable by its owner alone."""
    path = folder / "token"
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
