"""Reaching a public broadcaster, and saying why it cannot be reached."""

import asyncio
import hashlib
import logging
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from pydantic import ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidStatus, WebSocketException

from ...broadcast.webserver import MAX_INCOMING_MESSAGE
from ...game.errors import BoardcastError
from .address import RelayAddress
from .link import REFUSED, SILENCE, VERSION, Broken, Greeting

log = logging.getLogger(__name__)


class _Direct(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """The key goes only where the organiser said."""
        return exc


@asynccontextmanager
async def dial(relay: RelayAddress) -> AsyncIterator[ClientConnection]:
    """A socket on which the key may be sent."""
    async with _Direct(
        relay.url,
        ssl=await asyncio.to_thread(_trust, relay),
        proxy=True if relay.is_encrypted and not relay.is_local else None,
        compression=None,
        ping_interval=None,
        close_timeout=1,
        max_size=MAX_INCOMING_MESSAGE,
    ) as socket:
        _check_certificate(socket, relay)
        yield socket


async def probe(relay: RelayAddress) -> None:
    """Has the key and the version checked, and disturbs no link. Raises BoardcastError."""
    try:
        async with dial(relay) as socket, asyncio.timeout(SILENCE):
            await socket.send(Greeting(version=VERSION, key=relay.key).model_dump_json())
            with suppress(ConnectionClosedOK):
                await socket.recv()
    except Exception as error:
        raise BoardcastError(f"{relay.name}: {explain(error)}") from None


def _trust(relay: RelayAddress) -> ssl.SSLContext | None:
    if not relay.is_encrypted:
        return None
    if relay.fingerprint is None:
        return ssl.create_default_context()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # `_check_certificate` does that.
    return context


def _check_certificate(socket: ClientConnection, relay: RelayAddress) -> None:
    if relay.fingerprint:
        certificate = socket.transport.get_extra_info("ssl_object").getpeercert(binary_form=True)
        if hashlib.sha256(certificate).hexdigest() != relay.fingerprint:
            raise Broken("its certificate is not the one with that fingerprint")


def explain(error: Exception) -> str:
    match error:
        case ConnectionClosed(rcvd=close) if close and close.code == REFUSED:
            return f"refused: {''.join(filter(str.isprintable, close.reason))}"
        case ConnectionClosed():
            return "the link was lost"
        case ssl.SSLCertVerificationError():
            return f"its certificate is not trusted ({error.verify_message}); add the #sha256=... that it prints"
        case InvalidStatus():
            return f"not a public broadcaster (HTTP {error.response.status_code}); start it with `broadcast --public`"
        case ValidationError():
            return "it runs another release of Boardcast"
        case TimeoutError():
            return "it does not answer"
        case OSError() | WebSocketException() | EOFError():
            return f"cannot connect ({getattr(error, 'strerror', None) or error})"
        case BoardcastError():
            return str(error)
    log.error("the link failed", exc_info=error)
    return "an internal error"
