"""Builds the parts of a broadcast that the routes use, and runs their background tasks."""

import asyncio

from ..live.log_view import LogView
from ..queries.console_status import ConsoleStatus
from ..schemas.staff import Staff
from ..schemas.stored_game import Archive
from ..tournament.admin import Admin
from ..tournament.clocks import ClockEditor
from ..tournament.game_editor import GameEditor
from ..tournament.game_headers import GameHeaders
from ..tournament.players.roster import Roster
from ..tournament.ports import BoardControl, CameraControl
from ..tournament.repository import Repository
from ..tournament.retention import expire_pictures
from ..tournament.rounds import Rounds
from ..tournament.tokens import StaffTokens


class Audiences:
    """The two views of the event log: the public's, behind the delay, and the staff's."""

    def __init__(self, repository: Repository, archive: Archive, banner: str | None = None) -> None:
        self.game_headers = GameHeaders(repository)
        self.public = LogView(repository, self.game_headers, archive, is_staff=False, banner=banner)
        self.staff = LogView(repository, self.game_headers, archive, is_staff=True, banner=banner)
        self.both = self.staff, self.public

    def of(self, caller: Staff | None) -> LogView:
        """The view for a caller: the staff's with a token, and the public's without."""
        return self.staff if caller else self.public


class ApiContext:
    """Everything that the routes of the main server work with."""

    def __init__(
        self, repository: Repository, audiences: Audiences, boards: BoardControl, cameras: CameraControl, token: str
    ) -> None:
        self.repository = repository
        self.audiences = audiences
        self.boards = boards
        self.cameras = cameras
        self.access = StaffTokens(repository, token)
        self.roster = Roster(repository, audiences.game_headers, audiences.staff.archive)
        self.rounds = Rounds(repository, audiences.game_headers, self.roster, boards)
        self.admin = Admin(repository, audiences.game_headers, self.roster, self.rounds, boards)
        self.game_editor = GameEditor(repository, audiences.game_headers, audiences.staff.archive, self.rounds, boards)
        self.clock_editor = ClockEditor(repository, audiences.game_headers, boards)
        self.console_status = ConsoleStatus(repository, audiences.staff, self.rounds, boards, cameras)

    async def run(self) -> None:
        """Run the rounds, the expiry of pictures, the delay and the heartbeats, until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.rounds.run())
            tasks.create_task(expire_pictures(self.repository, self.audiences.staff.archive))
            for audience in self.audiences.both:
                tasks.create_task(audience.run())
                tasks.create_task(audience.send_heartbeats())
