"""Which processes are alive. Each greets the store every second, and the store keeps the roll."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable

from ...game.record import Frozen
from .exchange import STORE, Exchange

PROTOCOL = 1
"""Of the letters. They are not public: all of a hall's roles are upgraded together."""
BEAT = 1.0
TICK = 0.25
SILENCE = 5.0
"""Seconds without a greeting after which a process counts as dead."""

log = logging.getLogger(__name__)


class Hello(Frozen):
    role: str
    protocol: int = PROTOCOL
    leaving: bool = False


class Welcome(Frozen):
    life: str
    """Differs each time that the store is started."""
    protocol: int = PROTOCOL


class RollCall(Frozen):
    """Anyone may ask the store."""


class Roll(Frozen):
    roles: dict[str, str]
    """Each live process's name, and its role."""


class Crew:
    """The store's side."""

    def __init__(self, exchange: Exchange) -> None:
        self.life = secrets.token_hex(8)
        self._exchange = exchange
        self._roles: dict[str, str] = {}
        self._silences: dict[str, float] = {}
        self._watchers: list[Callable[[], None]] = []
        exchange.on(Hello, self._greeted)
        exchange.answer(RollCall, self._call_the_roll)

    def members(self, role: str) -> list[str]:
        return sorted(name for name, its_role in self._roles.items() if its_role == role)

    def watch(self, changed: Callable[[], None]) -> None:
        """It is called whenever a process has joined or gone."""
        self._watchers.append(changed)

    async def run(self) -> None:
        """Silence is counted in ticks, so that nobody is blamed for the time that the store or Redis was away."""
        while True:
            await asyncio.sleep(TICK)
            for name in list(self._silences):
                self._silences[name] = self._silences[name] + TICK if self._exchange.is_current else 0.0
                if self._silences[name] >= SILENCE:
                    self._drop(name, "has fallen silent")

    def _greeted(self, name: str, hello: Hello) -> None:
        if hello.leaving:
            return self._drop(name, "has left")
        self._exchange.send(name, Welcome(life=self.life))
        if hello.protocol == PROTOCOL:
            self._silences[name] = 0.0
            if name not in self._roles:
                self._roles[name] = hello.role
                self._tell(name, "has joined")

    def _drop(self, name: str, why: str) -> None:
        if self._roles.pop(name, None):
            del self._silences[name]
            self._tell(name, why)

    def _tell(self, name: str, news: str) -> None:
        log.info("%s %s", name, news)
        for changed in self._watchers:
            changed()

    async def _call_the_roll(self, _: str, __: RollCall) -> Roll:
        return Roll(roles={STORE: STORE, **self._roles})


class Membership:
    """Every other role's side."""

    def __init__(self, exchange: Exchange) -> None:
        self.life: str | None = None
        """The store's, as last heard."""
        self._exchange = exchange
        self._heard = -SILENCE
        self._protocol = PROTOCOL
        exchange.on(Welcome, self._welcomed)

    @property
    def trouble(self) -> str | None:
        """Why the store cannot be worked for at present."""
        if self._protocol != PROTOCOL:
            return "the store runs another release of Boardcast"
        return None if self.life and time.monotonic() - self._heard < SILENCE else "the store does not answer"

    async def run(self) -> None:
        try:
            while True:
                self._exchange.send(STORE, Hello(role=self._exchange.role))
                await asyncio.sleep(TICK if self.trouble else BEAT)
        finally:
            self._exchange.send(STORE, Hello(role=self._exchange.role, leaving=True))

    def _welcomed(self, _: str, welcome: Welcome) -> None:
        if welcome.life != self.life:
            if welcome.protocol == PROTOCOL:
                log.info("%s has joined the store", self._exchange.name)
            else:
                log.error("the store runs another release of Boardcast: upgrade all roles together")
        self.life, self._protocol, self._heard = welcome.life, welcome.protocol, time.monotonic()
