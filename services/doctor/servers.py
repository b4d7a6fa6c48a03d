"""The servers that the user named, and no others."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Sequence
from contextlib import suppress

import aiomqtt
import httpx
from pydantic import BaseModel, ValidationError

from ...game.errors import BoardcastError
from ...stream.address import escape_login, redact
from ..relay.address import parse_relays
from ..relay.dialling import probe
from ..roles.connection import reach
from ..roles.crew import Roll, RollCall
from ..roles.exchange import STORE, Exchange, Unanswered
from ..tasks import first_failure, in_background
from ..venue.address import explain, parse_broker
from ..venue.link import HEALTH
from .findings import Finding

PATIENCE = 6.0
"""Seconds for each server. They are all asked at once."""
ROLL_PATIENCE, HEALTH_PATIENCE = 2.0, 0.5
MAX_ANSWER = 4096
"""Bytes of a health check."""
WITHOUT = {
    "ingest": "no camera is decoded",
    "worker": "no board is read",
    "broadcast": "nobody can watch",
    "advisor": "there are no suggestions",
}


class _Healthz(BaseModel):
    role: str
    healthy: bool
    causes: dict[str, str]


async def check_servers(
    redis: str | None, mqtt: str | None, urls: Sequence[str], relays: Sequence[str]
) -> list[Finding]:
    login = "Check its address and its password, and that it is running."
    checks = [
        *(_within("redis", _redis(url), login) for url in filter(None, [redis])),
        *(_within("mqtt", _mqtt(url), login) for url in filter(None, [mqtt])),
        *(_within("server", _boardcast(url), "Check the address, and its --host and --port.") for url in urls),
        *(_within("relay", _relay(url), "See the public broadcaster's log.") for url in relays if url.strip()),
    ]
    if not checks:
        return [Finding("server", "skip", "none is given", "Name them with --url, --redis, --mqtt or --relay.")]
    return [finding for findings in await asyncio.gather(*checks) for finding in findings]


async def _within(check: str, findings: Awaitable[list[Finding]], remedy: str) -> list[Finding]:
    try:
        with first_failure():
            async with asyncio.timeout(PATIENCE):
                return await findings
    except (BoardcastError, TimeoutError) as error:
        return [Finding(check, "fail", str(error) or f"no answer in {PATIENCE:g} seconds", remedy)]


async def _redis(url: str) -> list[Finding]:
    exchange = Exchange(url, "doctor")
    await reach(exchange.redis, url)
    began = time.perf_counter()
    await exchange.redis.time()
    trip = (time.perf_counter() - began) * 1e3
    answers = Finding("redis", "ok", f"{redact(url)} answers in {trip:.1f} ms", figures={"trip_ms": round(trip, 2)})
    async with in_background(exchange.run()):
        while exchange.trouble:
            await asyncio.sleep(0.01)
        with suppress(Unanswered):
            return [answers, _roles(await exchange.ask(STORE, RollCall(), Roll, ROLL_PATIENCE))]
    return [answers, Finding("roles", "fail", "no store answers", "Start `boardcast store` with this Redis.")]


def _roles(roll: Roll) -> Finding:
    alive = Counter(roll.roles.values())
    text = ", ".join(f"{count} {role}" for role, count in alive.items())
    if not (missing := [role for role in WITHOUT if role not in alive]):
        return Finding("roles", "ok", text, figures=dict(alive))
    text += "; " + ", ".join(WITHOUT[role] for role in missing)
    remedy = f"Start {', '.join(f'`boardcast {role}`' for role in missing)}."
    return Finding("roles", "warn" if missing == ["advisor"] else "fail", text, remedy, dict(alive))


async def _mqtt(url: str) -> list[Finding]:
    address, health = parse_broker(url), b""
    try:
        async with address.client() as client:
            await client.subscribe(f"{address.prefix}/{HEALTH}")
            with suppress(TimeoutError):
                health = (await asyncio.wait_for(anext(client.messages), HEALTH_PATIENCE)).payload
    except aiomqtt.MqttError as error:
        raise BoardcastError(f"{address.name}: {explain(error)}") from None
    online = b'"online":true' in health
    text = f"{address.name} takes the login; {'a' if online else 'no'} Boardcast is publishing under {address.prefix}/"
    return [Finding("mqtt", "ok", text, figures={"online": online})]


async def _boardcast(url: str) -> list[Finding]:
    try:
        # The console's link carries a token, which is neither sent nor shown.
        typed = httpx.URL(escape_login(url if "://" in url else f"http://{url}"))
        base = httpx.URL(scheme=typed.scheme, host=typed.host, port=typed.port)
        if base.scheme not in ("http", "https") or not base.host or (base.port or 0) > 65535:
            raise httpx.InvalidURL(url)
    except (httpx.InvalidURL, UnicodeError):
        raise BoardcastError("--url takes a Boardcast's address, such as http://192.168.1.10:8000") from None
    trusted = True
    try:
        try:
            health = await _health(base, verify=True)
        except httpx.ConnectError as error:
            if "CERTIFICATE_VERIFY_FAILED" not in str(error):
                raise
            health, trusted = await _health(base, verify=False), False
    except httpx.HTTPError as error:
        cause = "cannot connect" if isinstance(error, httpx.ConnectError) else "it gives no HTTP answer"
        raise BoardcastError(f"{base}: {cause}") from None
    if not health.healthy:
        return [
            Finding("server", "fail", f"{base} ({health.role}): {'; '.join(health.causes.values())}", "See its log.")
        ]
    if not trusted:
        remedy = "Browsers will warn once; --certificate gives it one of your own."
        return [
            Finding("server", "warn", f"{base} ({health.role}) is healthy, but its certificate is not trusted", remedy)
        ]
    return [Finding("server", "ok", f"{base} ({health.role}) is healthy")]


async def _health(base: httpx.URL, *, verify: bool) -> _Healthz:
    client, body = httpx.AsyncClient(base_url=base, verify=verify, trust_env=False, timeout=PATIENCE), b""
    async with client, client.stream("GET", "/healthz") as answer:
        async for part in answer.aiter_bytes(MAX_ANSWER):
            if len(body := body + part) >= MAX_ANSWER:
                break
    try:
        return _Healthz.model_validate_json(body)
    except ValidationError:
        raise BoardcastError(f"{base}: it answers (HTTP {answer.status_code}), but is no Boardcast") from None


async def _relay(url: str) -> list[Finding]:
    (relay,) = parse_relays([url])
    await probe(relay)
    return [Finding("relay", "ok", f"{relay.name} takes the key")]
