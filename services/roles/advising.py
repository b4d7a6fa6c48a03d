"""Advice from other processes: the advisor's role, and the store's view of all that are alive."""

import asyncio
import secrets
import time
from collections.abc import Collection

from ...game.errors import BoardcastError
from ...game.record import Frozen
from ...models.moves.panel import HUNG_SECONDS, Panel, Unanswered
from .crew import Crew
from .exchange import Exchange
from .exchange import Unanswered as Silence
from .running import Shift

ADVISOR = "advisor"
ASK_AGAIN = 2.0
"""Seconds. A lost letter and a slow advisor look alike, so a call is repeated for as long as its advisor lives."""


class Consultation(Frozen):
    ticket: str
    """The same in every repeat."""
    call: bytes


class Opinion(Frozen):
    reply: bytes = b""
    failure: str | None = None


class RemotePanel:
    """The store's side."""

    def __init__(self, exchange: Exchange, crew: Crew) -> None:
        self._exchange, self._crew = exchange, crew

    def members(self) -> Collection[str]:
        return () if self._exchange.trouble else self._crew.members(ADVISOR)

    async def consult(self, member: str, call: bytes) -> bytes:
        consultation, deadline = Consultation(ticket=secrets.token_hex(8), call=call), time.monotonic() + HUNG_SECONDS
        while member in self.members() and time.monotonic() < deadline:
            try:
                opinion = await self._exchange.ask(member, consultation, Opinion, ASK_AGAIN)
            except Silence:
                continue
            except BoardcastError as error:
                opinion = Opinion(failure=str(error))
            if opinion.failure:
                raise Unanswered(f"{member}: {opinion.failure}")
            return opinion.reply
        raise Unanswered(f"{member} does not answer")

    def close(self) -> None:
        """It holds nothing."""


async def advise(panel: Panel, shift: Shift) -> None:
    """The advisor's side, until it is cancelled. It passes calls on as they are, and keeps only the latest opinion."""
    (member,) = panel.members()
    seconds = shift.vitals.histogram("advice_seconds", "The time to answer one call")
    latest: tuple[str, asyncio.Task[Opinion]] | None = None

    async def consider(call: bytes) -> Opinion:
        try:
            with seconds.time():
                return Opinion(reply=await panel.consult(member, call))
        except Unanswered as error:
            return Opinion(failure=str(error))

    async def answer(_: str, consultation: Consultation) -> Opinion:
        nonlocal latest
        if latest is None or latest[0] != consultation.ticket:
            latest = consultation.ticket, tasks.create_task(consider(consultation.call))
        return await asyncio.shield(latest[1])

    async with asyncio.TaskGroup() as tasks:
        shift.exchange.answer(Consultation, answer)
        await asyncio.Future()
