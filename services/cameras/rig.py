"""One camera and the boards in its picture."""

import time
from collections.abc import Sequence
from typing import Generic

import numpy as np

from ...broadcast.cameras import Battery, Camera, CameraReport, Corners, Outline, Place, Sight
from ...broadcast.documents import Table
from ...broadcast.registry import Registry
from ...models.vision.choice import Vision
from ...models.vision.lattice import covered
from ...models.vision.layout import NO_BOARD, NOT_AT_CORNERS, Layout, Seat
from ...stream.frame import Frame
from ...stream.live import Live
from ...stream.source import Footage
from .eye import E, Eye
from .sight import MOST_HIDDEN, battery_trouble, outline_of, sentence, sight

MOVED = 0.02
"""A board's place is stored anew when a corner has moved by this share of the frame."""
PAUSED = "the arbiter has paused this board, so it is not looked at"
REMEDIES = {
    NO_BOARD: f"{NO_BOARD}: aim from above, with all four corners in the picture",
    NOT_AT_CORNERS: f"{NOT_AT_CORNERS}: set them again in the console, or have them found automatically",
}


class Rig(Generic[E]):
    """`camera` is None for a source on the command line. Only the event loop touches it."""

    def __init__(self, camera: Camera | None, source: Live | Footage, eyes: Sequence[E]) -> None:
        self.camera, self.source, self.eyes = camera, source, eyes
        self.boards = [eye.board for eye in eyes]
        self.view = f"{camera.id if camera else source.name} {self.boards}"
        self._by_hand: dict[int, Outline] | None = None
        self._seats: dict[int, Seat] = {}
        self._paused: set[int] = set()
        self._clear: dict[int, float] = {}
        """When each board was last in full view."""

    @property
    def frame(self) -> Frame | None:
        if isinstance(self.source, Live):
            return None if self.source.trouble else self.source.newest
        return self.eyes[0].frame

    def lay_out(self, registry: Registry, vision: Vision) -> None:
        """Seats the boards, at first and whenever corners have been set or dropped."""
        self._paused = {table.id for table in registry.all(Table) if table.paused}
        documents = (registry.get(Corners, board) for board in self.boards)
        by_hand = {corners.id: corners.outline for corners in documents if corners and corners.view == self.view}
        if by_hand == self._by_hand:
            return
        held = [np.array(outline, np.float32) for outline in by_hand.values()]
        for board in self.boards:
            place = registry.get(Place, board)
            valid = place and (place.view, place.by_hand) == (self.view, by_hand.get(board))
            outline = place.outline if place and valid else by_hand.get(board)
            shares = None if outline is None else np.array(outline, np.float32)
            ousted = shares is not None and board not in by_hand and covered(shares, held)
            self._seats[board] = Seat(None if ousted else shares, by_hand=board in by_hand)
        self._by_hand, layout = by_hand, Layout(vision, list(self._seats.values()))
        for index, eye in enumerate(self.eyes):
            eye.take_seat(layout, index)

    def moved(self, registry: Registry) -> list[Place]:
        """The places that are worth storing. A file has none, so that it always plays alike."""
        places = []
        for board, seat in self._seats.items():
            if seat.place is not None and seat.seen > 0 and isinstance(self.source, Live):
                by_hand, old = (self._by_hand or {}).get(board), registry.get(Place, board)
                same = old and (old.view, old.by_hand) == (self.view, by_hand)
                if not (old and same and np.abs(seat.place - old.outline).max() < MOVED):
                    places.append(Place(id=board, view=self.view, outline=outline_of(seat.place), by_hand=by_hand))
        return places

    def note_cover(self) -> None:
        """Call it now and then."""
        for board, seat in self._seats.items():
            if seat.hidden <= MOST_HIDDEN or board not in self._clear:
                self._clear[board] = time.monotonic()

    def sights(self) -> tuple[Sight, ...]:
        return tuple(map(self._sight, self.eyes))

    def report(self, battery: Battery | None) -> CameraReport:
        feed, frame, sights = self.eyes[0].state(), self.frame, self.sights()
        problem = feed.problem if feed.state == "lost" else None
        troubles = [problem and sentence(problem), battery_trouble(battery)]
        troubles += [one.advice and (f"Board {one.board}: " * (len(sights) > 1) + one.advice) for one in sights]
        return CameraReport(
            id=self.camera and self.camera.id,
            type=self.camera.type if self.camera else "fixed",
            name=self.source.name,
            state="down" if problem else "ended" if feed.state == "ended" else "up",
            problem=problem,
            size=frame and frame.size,
            battery=battery,
            boards=sights,
            troubles=tuple(filter(None, troubles)),
        )

    def _sight(self, eye: Eye) -> Sight:
        board, seat, frame = eye.board, self._seats[eye.board], self.frame
        by_hand, problem = (self._by_hand or {}).get(board), eye.problem
        problem = PAUSED if board in self._paused else problem and REMEDIES.get(problem, problem)
        if frame is None or problem or seat.place is None:
            advice = sentence(problem) if frame and problem else None
            return Sight(board=board, verdict="unseen", advice=advice, outline=by_hand, by_hand=bool(by_hand))
        covered_for = time.monotonic() - self._clear.get(board, time.monotonic())
        return sight(board, frame.image, seat, by_hand=bool(by_hand), covered_for=covered_for)
