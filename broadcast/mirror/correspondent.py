"""Puts all that an audience is shown into dispatches, once, for any number of subscriptions."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from ...game.advice import Advice
from ...game.events import GameStarted
from ..archive import DatedRecord
from ..catalogue import Filed
from ..gallery import Gallery
from ..hub import Shown
from ..messages import CameraState
from ..taps import AdviceShown, CameraShown, EventShown, Happening, Refreshed, StorageShown
from .backfill import Backfill
from .disclosure import Disclosure
from .dispatches import (
    MAX_REPLAY,
    Advised,
    Board,
    Dispatch,
    Documents,
    Filmed,
    Holdings,
    Storing,
    Wall,
    digest_of_documents,
    encode,
    likeness,
    released,
)
from .past import Past
from .subscription import Subscription


@dataclass
class _Told:
    """A board as every mirror that is up to date has it."""

    number: int
    seq: int
    game: DatedRecord | None
    camera: CameraState
    advice: Advice | None = None

    def board(self) -> Board:
        return Board(board=self.number, seq=self.seq, game=self.game, camera=self.camera)


class Correspondent:
    """It learns of games only from the audience's hub, so nothing reaches it early. Only the event loop touches it."""

    def __init__(self, gallery: Gallery, past: Past, *, is_outward: bool = False) -> None:
        """Outward, a camera's problems are left out: they may name its address."""
        self.count = 0
        """Of the dispatches so far."""
        self._gallery, self._hub, self._past, self._is_outward = gallery, gallery.hub, past, is_outward
        self._disclosure = Disclosure(gallery, past.has_begun)
        self._subscriptions: set[Subscription] = set()
        self._told: dict[int, _Told] = {}
        self._delay = gallery.delay
        self._look_again()
        self._hub.taps.append(self._hear)
        gallery.offstage.append(self._shelve)

    def subscribe(self, holdings: Holdings, news: asyncio.Event) -> Subscription:
        """`news` is set whenever there may be more to take. Close the subscription when done with it."""
        boards = [told.board() for told in self._told.values()]
        advice = [Advised(board=told.number, advice=told.advice) for told in self._told.values() if told.advice]
        opening = self._opening(holdings, self._disclosure.texts(), boards, [self._wall(is_news=False), *advice])
        backfill = None if holdings.games is None else Backfill(self._gallery, self._past, holdings.games)
        self._subscriptions.add(subscription := Subscription(opening, backfill, news, self._subscriptions.discard))
        return subscription

    async def _opening(
        self, holdings: Holdings, texts: list[tuple[str, int, str]], boards: list[Board], rest: list[Dispatch]
    ) -> AsyncIterator[bytes]:
        """From what a mirror holds to how things stood when it subscribed."""
        if holdings.documents != digest_of_documents(texts):
            yield encode(Documents(documents=tuple(texts), whole=True))
        for board in boards:
            place, missed = holdings.boards.get(board.board), None
            if place and place.seq == board.seq and place.likeness == likeness(board.game):
                missed = []
            elif place and 0 < board.seq - place.seq <= MAX_REPLAY:
                missed = await self._past.replay(place, board)
            for line in missed or ():
                yield line
            yield encode(board if missed is None else Filmed(board=board.board, camera=board.camera))
        for dispatch in rest:
            yield encode(dispatch)

    def _hear(self, happening: Happening) -> None:
        match happening:
            case EventShown():
                self._pass_on(happening)
            case AdviceShown(board) | CameraShown(board) if board in self._told:
                self._follow(self._hub.shown[board])
            case StorageShown(storing):
                self._send(Storing(storing=storing))
            case Refreshed():
                self._look_again()

    def _pass_on(self, happening: EventShown) -> None:
        told, game = self._told[happening.board], self._hub.shown[happening.board].game
        if happening.shown:
            event = happening.shown[0]
            if isinstance(event, GameStarted):
                self._disclose(self._disclosure.reveal(told.number, event.game))
            for backfill in self._backfills():
                backfill.was_sent(told.number, event.game)
        if self._subscriptions:
            self._send(released(told.number, happening.seq, told.game, happening.shown))
        told.seq, told.game, told.advice = happening.seq, game, self._hub.shown[told.number].advice and told.advice

    def _look_again(self) -> None:
        self._disclose(self._disclosure.review())
        before, self._told = self._told, {}
        for number, shown in self._hub.shown.items():
            told = before.get(number)
            if told is None or told.seq != shown.seq or told.game is not shown.game:
                told = _Told(number, shown.seq, shown.game, self._camera(shown))
                self._send(told.board())
                for backfill in self._backfills():
                    backfill.compare_again()
            self._told[number] = told
        self._send(self._wall(is_news=True))
        for shown in self._hub.shown.values():
            self._follow(shown)
        if self._delay != self._gallery.delay:
            self._delay = self._gallery.delay
            for backfill in self._backfills():
                backfill.compare_again()

    def _follow(self, shown: Shown) -> None:
        """Its camera and its advice."""
        told = self._told[shown.number]
        if told.camera != (camera := self._camera(shown)):
            self._send(Filmed(board=told.number, camera=camera))
        advice = self._hub.advice(shown)
        if advice and advice is not told.advice:
            self._send(Advised(board=told.number, advice=advice))
        told.camera, told.advice = camera, advice

    def _shelve(self, board: int, game: int) -> None:
        self._disclose(self._disclosure.reveal(board, game))
        for subscription in self._subscriptions:
            subscription.owe(board, game)

    def _camera(self, shown: Shown) -> CameraState:
        camera = self._gallery.camera_view(shown.number, shown.camera)
        return CameraState(state=camera.state) if self._is_outward and camera.problem else camera

    def _wall(self, *, is_news: bool) -> Wall:
        return Wall(boards=tuple(self._told), banner=self._hub.banner, storing=self._hub.storing, is_news=is_news)

    def _backfills(self) -> list[Backfill]:
        return [each.backfill for each in self._subscriptions if each.backfill]

    def _disclose(self, documents: Sequence[Filed]) -> None:
        if documents:
            self._send(Documents(documents=tuple(documents)))

    def _send(self, dispatch: Dispatch) -> None:
        self.count += 1
        if self._subscriptions:
            line = encode(dispatch)
            for subscription in list(self._subscriptions):  # One that overflows leaves.
                subscription.offer(line)
