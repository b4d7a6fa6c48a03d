"""Advice from other processes: the advisor's role, and the store's view of all that are alive."""

import asyncio
from collections.abc import Collection

from ...game.errors import BoardcastError
from ...game.record import Frozen
from ...models.moves.panel import Panel, Unanswered
from .crew import Crew
from .exchange import Exchange
from .running import Shift

ADVISOR = "advisor"
PATIENCE = 20.0
"""Seconds after which a call to a live advisor counts as lost. An engine may take most of them."""


class Consultation(Frozen):
    call: bytes


class Opinion(Frozen):
    reply: bytes


class RemotePanel:
    """The store's side."""

    def __init__(self, exchange: Exchange, crew: Crew) -> None:
        self._exchange, self._crew = exchange, crew
        self._deadlines: dict[asyncio.Timeout, str] = {}
        crew.watch(self._give_up_on_the_dead)

    def members(self) -> Collection[str]:
        return () if self._exchange.trouble else self._crew.members(ADVISOR)

    async def consult(self, member: str, call: bytes) -> bytes:
        deadline = asyncio.timeout(None)
        try:
            async with deadline:
                self._deadlines[deadline] = member
                self._give_up_on_the_dead()
                return (await self._exchange.ask(member, Consultation(call=call), Opinion, PATIENCE)).reply
        except TimeoutError:
            raise Unanswered(f"{member} has gone") from None
        except BoardcastError as error:
            raise Unanswered(f"{member}: {error}") from None
        finally:
            del self._deadlines[deadline]

    def close(self) -> None:
        """It holds nothing."""

    def _give_up_on_the_dead(self) -> None:
        alive = self._crew.members(ADVISOR)
        for deadline, member in self._deadlines.items():
            if member not in alive and not deadline.expired():
                deadline.reschedule(0)


async def advise(panel: Panel, shift: Shift) -> None:
    """The advisor's side, until it is cancelled. It passes calls on as they are, and keeps nothing."""

    async def answer(_: str, consultation: Consultation) -> Opinion:
        (member,) = panel.members()
        try:
            return Opinion(reply=await panel.consult(member, consultation.call))
        except Unanswered as error:
            raise BoardcastError(str(error)) from None

    shift.exchange.answer(Consultation, answer)
    await asyncio.Future()
