"""The parts of a broadcast, put together."""

import asyncio

from .access import Access
from .archive import Archive
from .audience import Audience
from .boards import Boards
from .cameras import Room
from .health import Overseer
from .office import Office
from .registry import Registry
from .reports import Staff
from .retention import expire_pictures
from .roster import Roster
from .rounds import Rounds
from .sheets import Sheets


class Audiences:
    def __init__(self, registry: Registry, archive: Archive, banner: str | None = None) -> None:
        self.sheets = Sheets(registry)
        self.public = Audience(registry, self.sheets, archive, is_staff=False, banner=banner)
        self.staff = Audience(registry, self.sheets, archive, is_staff=True, banner=banner)
        self.both = self.staff, self.public

    def of(self, caller: Staff | None) -> Audience:
        return self.staff if caller else self.public


class Studio:
    def __init__(self, registry: Registry, audiences: Audiences, boards: Boards, room: Room, token: str) -> None:
        self.registry, self.audiences, self.boards, self.room = registry, audiences, boards, room
        self.access = Access(registry, token)
        self.roster = Roster(registry, audiences.staff.archive)
        self.rounds = Rounds(registry, audiences.sheets, self.roster, boards)
        self.office = Office(registry, audiences.sheets, self.roster, self.rounds, boards)
        self.overseer = Overseer(registry, audiences.staff, self.rounds, boards, room)

    async def run(self) -> None:
        """For ever."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.rounds.run())
            tasks.create_task(expire_pictures(self.registry, self.audiences.staff.archive))
            for audience in self.audiences.both:
                tasks.create_task(audience.run())
                tasks.create_task(audience.keep_time())
