"""Folds dispatches into a hub of its own, whose viewers get what the audience's would."""

import asyncio
from collections.abc import Iterable

from ..catalogue import Catalogue, Filed
from ..documents import Tournament
from ..hub import Shown
from ..messages import StorageMessage
from ..vantage import Vantage
from .disclosure import KINDS
from .dispatches import (
    Advised,
    Board,
    Dispatch,
    Documents,
    Filmed,
    Holdings,
    Place,
    Released,
    Storing,
    Wall,
    digest_of_documents,
    following,
    likeness,
)
from .subscription import OutOfStep

AT_ONCE = 32


def mirrored_catalogue(documents: Iterable[Filed] = ()) -> Catalogue:
    """There always is an event, if only a nameless one."""
    return Catalogue(list(documents) or [(Tournament.kind, 1, Tournament(id=1).model_dump_json())])


class Mirror:
    """Only the event loop touches it."""

    def __init__(self, vantage: Vantage) -> None:
        self.vantage, self.hub = vantage, vantage.hub
        self.is_set_up = False
        """Whether it has been told which boards there are."""
        self.banner: str | None = None
        """The audience's own."""
        self._taken = 0
        self._notice: str | None = None
        self._staged: dict[int, Board] = {}
        self._changes_shown = vantage.catalogue.changes

    def holdings(self) -> Holdings:
        """For a new subscription."""
        self._staged.clear()
        places = {
            number: Place(seq=shown.seq, started=shown.game.started if shown.game else 0, likeness=likeness(shown.game))
            for number, shown in self.hub.shown.items()
        }
        return Holdings(documents=digest_of_documents(self.vantage.catalogue.texts()), boards=places)

    def tell(self, notice: str | None) -> None:
        """Viewers see it in the banner's place, until it is None again."""
        self._notice = notice
        if self.hub.banner != (notice or self.banner):
            self.hub.banner = notice or self.banner
            self.hub.send_snapshot()

    async def give_way(self) -> None:
        """Call it after each dispatch, so that viewers' sockets keep up with a long run of them."""
        self._taken += 1
        if self._taken % AT_ONCE == 0:
            await asyncio.sleep(0)

    def fold(self, dispatch: Dispatch) -> None:
        """Raises OutOfStep if it does not follow from those before."""
        match dispatch:
            case Released():
                self._show(dispatch)
            case Advised():
                self.hub.show_advice(dispatch.board, dispatch.advice)
            case Filmed():
                self.hub.show_camera(dispatch.board, dispatch.camera)
            case Storing():
                self.hub.show_storage(StorageMessage(storing=dispatch.storing))
            case Documents():
                self.adopt(dispatch)
            case Board():
                self._staged[dispatch.board] = dispatch
            case Wall():
                self._rearrange(dispatch)

    def adopt(self, news: Documents) -> list[Filed]:
        """Returns those that differ from what it had."""
        catalogue = self.vantage.catalogue
        texts = dict.fromkeys((kind, number) for kind, number, _ in catalogue.texts()) if news.whole else {}
        texts |= {(kind, number): text for kind, number, text in news.documents if kind in KINDS}
        catalogue.adopt(changed := [(*key, text) for key, text in texts.items() if text != catalogue.text(*key)])
        return changed

    def _show(self, released: Released) -> None:
        shown = self.hub.shown.get(released.board)
        if shown is None or released.seq != shown.seq + 1:
            raise OutOfStep(f"event {released.seq} of board {released.board} came out of turn")
        if released.event is None:
            return self.hub.withhold_event(released.board, released.seq)
        try:
            after = released.game or following(shown.game, released.event, released.moved)
        except IndexError:
            after = None
        if after is None:
            raise OutOfStep(f"event {released.seq} does not fit the game on board {released.board}")
        self.hub.show_event(released.board, released.seq, released.event, after)

    def _rearrange(self, wall: Wall) -> None:
        hub, staged, changes = self.hub, self._staged, self.vantage.catalogue.changes
        if not set(wall.boards) <= {*hub.shown, *staged}:
            raise OutOfStep("a board was listed, but never sent")
        self.banner, banner = wall.banner, self._notice or wall.banner
        was = set(hub.shown), hub.banner, hub.storing, self._changes_shown
        if wall.is_news or staged or was != (set(wall.boards), banner, wall.storing, changes):
            for board in staged.values():
                hub.shown[board.board] = Shown(board.board, board.seq, board.game, board.camera)
            for number in hub.shown.keys() - set(wall.boards):
                del hub.shown[number]
            hub.banner, hub.storing, self._changes_shown, self._staged = banner, wall.storing, changes, {}
            self.vantage.delay = self.vantage.delay_asked()
            hub.refresh()
        self.is_set_up = True
