"""Decides which board is which when one camera sees several."""

import math
import threading
from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from ....game.reading import ORIENTATIONS, Cells, Floats
from ..geometry.checkerboard import Checkerboard
from ..geometry.grid_fit import lies_on_any
from ..geometry.homography import Image, corner_distance, edge_lengths, match_corner_order
from ..reading.output import ReaderOutput
from ..reading.postprocess import HIDDEN, square_sides
from .locator import CLEAR_MARGIN, LocatedBoard, Locator

SAME_PLACE = 1.5
"""A board that is found again within this many squares has not moved."""
SAME_GRID = 0.5
"""A board found within this many squares of corners set by hand confirms those corners."""
LONG_MISSING_SECONDS = 30.0
SEARCH_RADIUS = 0.6
"""A board missing for less than LONG_MISSING_SECONDS is looked for only within this share of its width."""
PIECES_VALID_SECONDS = 20.0
"""For this long after a reading, a board is also recognised by its pieces."""
MAX_CHANGED_SQUARES = 8
"""A board whose pieces differ on more squares is another board."""
EXTRA_CANDIDATES = 2
"""How many more boards than slots are considered in an assignment."""
MAX_OTHER_BOARDS = 8
"""How many boards that belong to no slot are remembered."""
SHARED_SEARCH_SECONDS = 1.0
"""For this long, a search that missed a slot's board is not repeated for that slot."""

NO_BOARD = "no chess board in view"
ONLY_NEIGHBOURS = "only another table's board is in view"
ONLY_DIAGRAM = "only a drawn diagram is in view"
NOT_AT_CORNERS = "no chess board at the corners that were set by hand"


class BoardSlot:
    """What is known about one of the boards that a camera follows."""

    def __init__(self, place: Floats | None = None, *, by_hand: bool = False) -> None:
        self.place = place
        """The board's corners as shares of the picture's width and height, or None until it is found."""
        self.by_hand = by_hand
        """Whether a person set the corners, and the finder has not confirmed them."""
        self.missing_reason = NO_BOARD
        """What to tell the user if the board is not found."""
        self.first_margin: float | None = None
        """`Checkerboard.margin` when a board was first seen at corners that were set by hand."""
        self.last_seen = -math.inf
        self._sides: Cells | None = None

    def update(self, place: Floats, sides: Cells, time: float) -> None:
        """Record where the board was read, and whose pieces stood on each square."""
        self.place = place
        self.last_seen = time
        self._sides = sides

    @property
    def hidden(self) -> int:
        """How many squares were hidden at the last reading."""
        return 0 if self._sides is None else int((self._sides == HIDDEN).sum())

    @property
    def disputed(self) -> bool:
        """Whether the checker pattern clearly lies a whole square from the corners that were set by hand."""
        return self.first_margin is not None and self.first_margin < -CLEAR_MARGIN

    def corners(self, image: Image) -> Floats:
        """Return the slot's corners in an image's pixels. The slot must have a place."""
        assert self.place is not None
        return _to_pixels(self.place, image)

    def distance(self, image: Image, board: LocatedBoard) -> float:
        """Return the distance in pixels from the slot's centre to a board's."""
        return float(np.linalg.norm((board.corners - self.corners(image)).mean(0)))

    def has_other_pieces(self, output: ReaderOutput, time: float) -> bool:
        """Return whether a reading differs too much, in every rotation, from this slot's recent one."""
        return time - self.last_seen <= PIECES_VALID_SECONDS and self.has_changed(output)

    def has_changed(self, output: ReaderOutput) -> bool:
        """Return whether a reading differs too much, in every rotation, from this slot's last one, however old."""
        if self._sides is None:
            return False
        rotations = square_sides(output)[ORIENTATIONS[:4]]
        differs = (rotations != self._sides) & (rotations != HIDDEN) & (self._sides != HIDDEN)
        return bool(differs.sum(1).min() > MAX_CHANGED_SQUARES)


Assignment = dict[BoardSlot, LocatedBoard]


class BoardLayout:
    """Assigns the boards in one camera's picture to slots. Each board's thread may call it.

    Slots that have no place yet take the largest boards, in reading order.
    """

    def __init__(self, locator: Locator, slots: Sequence[BoardSlot] = ()) -> None:
        self.reader = locator.reader
        self.slots = list(slots) or [BoardSlot()]
        self.other_boards: list[Floats] = []
        """The places of boards that belong to no slot, such as those of neighbouring tables."""
        self.has_seen_real_board = False
        """Once a picture has shown a real board, no diagram is ever taken for a slot's board."""
        self._locator = locator
        self._confirmed_aspect: float | None = None
        """The aspect ratio of the pictures in which the slots' places were confirmed."""
        self._last_search = -math.inf
        self._unassigned: list[BoardSlot] = []
        """The slots whose boards the last search missed."""
        self._lock = threading.Lock()

    def use_locator(self, locator: Locator) -> None:
        """Use another locator from the next search on. `reader` stays as it is."""
        self._locator = locator

    def set_slots(self, slots: Sequence[BoardSlot], other_boards: Sequence[Floats]) -> None:
        """Replace the slots, and add to the other boards. This does not wait for a running search."""
        self.slots = list(slots)
        self._remember_other_boards([*other_boards, *self.other_boards])

    def forget_search(self) -> None:
        """Let every slot search again at once."""
        self._last_search = -math.inf

    def find(self, slot: BoardSlot, image: Image, time: float) -> LocatedBoard | None:
        """Search a picture for a slot's board. If it is not found, `slot.missing_reason` says why."""
        with self._lock:
            if slot.by_hand:
                return self._find_at_corners(slot, image)
            if slot in self._unassigned and time - self._last_search < SHARED_SEARCH_SECONDS:
                return None
            return self._search(image, time).get(slot)

    def _search(self, image: Image, time: float) -> Assignment:
        """Find every board in the picture, and update all the slots that were not set by hand."""
        automatic = [slot for slot in self.slots if not slot.by_hand]
        found = self._locator.find_all(image)
        boards = self._eligible(found)
        assignment = self._assign(automatic, boards, image, time)

        self._last_search = time
        self._unassigned = [slot for slot in automatic if slot not in assignment]
        for slot in self._unassigned:
            slot.missing_reason = ONLY_DIAGRAM if found and not boards else self._why_missing(slot, boards, image)

        any_moved = any(
            slot.place is not None and not _is_near(slot.corners(image), board, SAME_PLACE)
            for slot, board in assignment.items()
        )
        if any_moved and len(assignment) == len(self.slots):
            self.other_boards = []  # The camera has probably moved, so their places are out of date.

        for slot, board in assignment.items():
            if not board.too_small:
                slot.place = board.corners / _size(image)
                self._confirmed_aspect = _aspect(image)
        if not self._unassigned:
            self._note_other_boards(boards, image)
        return assignment

    def _eligible(self, boards: list[LocatedBoard]) -> list[LocatedBoard]:
        """Return the real boards, or the diagrams if there has never been a real board."""
        real = [board for board in boards if not board.is_diagram]
        self.has_seen_real_board |= bool(real)
        return real if self.has_seen_real_board else boards

    def _why_missing(self, slot: BoardSlot, boards: list[LocatedBoard], image: Image) -> str:
        if slot.place is None and 0 < len(boards) < len(self.slots):
            return f"only {len(boards)} of the camera's {len(self.slots)} boards in view"
        if slot.place is not None and any(self._is_other_board(board, image) for board in boards):
            return ONLY_NEIGHBOURS
        return NO_BOARD

    def _is_other_board(self, board: LocatedBoard, image: Image) -> bool:
        if self._confirmed_aspect not in (None, _aspect(image)):
            return False
        return any(_is_near(_to_pixels(place, image), board, SAME_PLACE) for place in self.other_boards)

    def _find_at_corners(self, slot: BoardSlot, image: Image) -> LocatedBoard | None:
        """Look for a board only at the corners that were set by hand."""
        slot.missing_reason = NOT_AT_CORNERS
        found = self._locator.at(image, slot.corners(image))
        if found is None:
            return None

        margin = Checkerboard(found.grid.lens.straighten(image), found.grid.straight_corners).margin
        if slot.first_margin is None:
            slot.first_margin = margin
            boards = self._eligible(self._locator.find_all(image))
            if any(_is_near(found.corners, board, SAME_GRID) for board in boards):
                # The finder sees this board and had only chosen another. So it can follow a knocked camera.
                slot.by_hand = False
                self._confirmed_aspect = _aspect(image)
                self._note_other_boards(boards, image)

        # A margin that has dropped means that the board has slipped by a whole square.
        return found if margin > min(slot.first_margin, 0) - CLEAR_MARGIN else None

    def _note_other_boards(self, boards: list[LocatedBoard], image: Image) -> None:
        """Remember the boards outside the slots, but only if every slot's board is in view.

        Otherwise one of ours that has moved could be taken for another table's.
        """
        ours = [slot.corners(image) for slot in self.slots if slot.place is not None]
        others = [board for board in boards if not lies_on_any(board.corners, ours)]
        if len(boards) - len(others) == len(self.slots):
            in_view = [board.corners / _size(image) for board in others]
            # The earlier places stay, since a board may be hidden just now.
            self._remember_other_boards([*in_view, *self.other_boards])

    def _remember_other_boards(self, places: Sequence[Floats]) -> None:
        """Keep the first place given for each board, unless it lies on a slot."""
        ours = [slot.place for slot in self.slots if slot.place is not None]
        kept: list[Floats] = []
        for place in places:
            if not lies_on_any(place, [*ours, *kept]):
                kept.append(place)
        self.other_boards = kept[:MAX_OTHER_BOARDS]

    def _assign(self, slots: list[BoardSlot], boards: list[LocatedBoard], image: Image, time: float) -> Assignment:
        """Match boards to slots. A slot gets no board rather than a guess, or another table's board."""
        places_confirmed = self._confirmed_aspect == _aspect(image)
        set_by_hand = [slot.corners(image) for slot in self.slots if slot.by_hand]
        boards = [board for board in boards if not lies_on_any(board.corners, set_by_hand)]
        new_slots = [slot for slot in slots if slot.place is None]
        placed_slots = [slot for slot in slots if slot.place is not None]
        assignment: Assignment = {}

        def unassigned() -> list[LocatedBoard]:
            return [board for board in boards if not any(board is taken for taken in assignment.values())]

        def candidates() -> list[LocatedBoard]:
            return [board for board in unassigned() if not self._is_other_board(board, image)]

        # First, the boards that are where they were.
        for slot in placed_slots:
            for board in candidates():
                if _is_near(slot.corners(image), board, SAME_PLACE) and not slot.has_other_pieces(board.squares, time):
                    assignment[slot] = board

        # Then the boards that have moved. They may be anywhere if all have moved, or after a long time.
        moved = [slot for slot in placed_slots if slot not in assignment]
        long_missing = places_confirmed and all(time - slot.last_seen > LONG_MISSING_SECONDS for slot in moved)
        all_moved = not assignment and not set_by_hand
        enough_boards = len(candidates()) >= len(moved) and len(unassigned()) >= len(moved) + len(new_slots)
        if enough_boards and (long_missing or all_moved):
            extra = EXTRA_CANDIDATES if places_confirmed else 0
            assignment.update(_cheapest_assignment(moved, candidates()[: len(moved) + extra], image, time))
        else:
            for slot in moved:
                radius = SEARCH_RADIUS * edge_lengths(slot.corners(image)).max()
                nearby = [board for board in candidates() if slot.distance(image, board) < radius]
                assignment.update(_cheapest_assignment([slot], nearby, image, time))

        # Last, the slots that have never had a board.
        if new_slots and len(assignment) == len(placed_slots) and len(unassigned()) >= len(new_slots):
            assignment.update(self._assign_new_slots(new_slots, unassigned(), image))
        return assignment

    def _assign_new_slots(self, new_slots: list[BoardSlot], boards: list[LocatedBoard], image: Image) -> Assignment:
        """Choose the largest boards that put all slots in reading order, or failing that, just the largest."""
        options: list[Assignment] = []
        for chosen in combinations(boards[: len(new_slots) + EXTRA_CANDIDATES], len(new_slots)):
            order = reading_order([board.corners for board in chosen])
            options.append({slot: chosen[index] for slot, index in zip(new_slots, order, strict=True)})

        for option in options:
            known = [slot for slot in self.slots if slot in option or slot.place is not None]
            outlines = [option[slot].corners if slot in option else slot.corners(image) for slot in known]
            if reading_order(outlines) == list(range(len(outlines))):
                return option
        return options[0]


def _cheapest_assignment(slots: list[BoardSlot], boards: list[LocatedBoard], image: Image, time: float) -> Assignment:
    """Match slots to boards at the least total cost. With too few boards, no slot is matched."""

    def cost(slot: BoardSlot, board: LocatedBoard) -> float:
        # With squared distances, a shift of the whole picture, however large, changes no board's number.
        distance_cost = (slot.distance(image, board) / max(image.shape)) ** 2
        pieces_cost = 1 if slot.has_other_pieces(board.squares, time) else 0
        return distance_cost + pieces_cost

    costs = [[cost(slot, board) for board in boards] for slot in slots]

    def total_cost(indices: tuple[int, ...]) -> float:
        return sum(row[index] for row, index in zip(costs, indices, strict=True))

    best = min(permutations(range(len(boards)), len(slots)), key=total_cost, default=())
    return {slot: boards[index] for slot, index in zip(slots, best, strict=False)}


def reading_order(outlines: Sequence[Floats]) -> list[int]:
    """Return the outlines' indices from left to right, the top row first."""
    centre_x = [outline[:, 0].mean() for outline in outlines]
    centre_y = [outline[:, 1].mean() for outline in outlines]

    rows: list[list[int]] = []
    for index in sorted(range(len(outlines)), key=lambda index: centre_y[index]):
        # A row reaches down to the lowest corner of its first board.
        if rows and centre_y[index] < outlines[rows[-1][0]][:, 1].max():
            rows[-1].append(index)
        else:
            rows.append([index])
    return [index for row in rows for index in sorted(row, key=lambda index: centre_x[index])]


def _is_near(corners: Floats, board: LocatedBoard, squares: float) -> bool:
    return corner_distance(corners, match_corner_order(corners, board.corners)) < squares


def _to_pixels(place: Floats, image: Image) -> Floats:
    return (place * _size(image)).astype(np.float32)


def _size(image: Image) -> Floats:
    return np.array(image.shape[1::-1], np.float32)


def _aspect(image: Image) -> float:
    return round(image.shape[1] / image.shape[0], 1)
