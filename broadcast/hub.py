"""Every board as one audience has it, and what its viewers are told. Only the event loop touches it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from pydantic_core import to_json

from ..game.advice import Advice
from ..game.events import Event
from .archive import DatedRecord
from .fanout import Choice, Fanout
from .lean import LEAN_CHANGE_OF_EVENT, SNAPSHOT_OF_FORM, EvaluationMessage, Form, TileState
from .messages import (
    MESSAGE_OF_EVENT,
    AdviceMessage,
    BoardState,
    CameraMessage,
    CameraState,
    EventView,
    Message,
    StorageMessage,
    SuggestionsMessage,
    WithheldMessage,
)
from .portrait import Portrait, digest_of, evaluation_of
from .standing import Heading
from .taps import AdviceShown, CameraShown, EventShown, Happening, Refreshed, StorageShown

_BOARDS = b'"boards":['


class Outlook(Protocol):
    """How things look to an audience."""

    def heading(self, board: int, game: DatedRecord) -> Heading: ...

    def may_advise(self, game: DatedRecord) -> bool: ...

    def camera_view(self, board: int, camera: CameraState) -> CameraState: ...

    def event_view(self) -> EventView: ...


@dataclass
class Shown:
    """One board. Whoever changes it other than through its hub must call `refresh`."""

    number: int
    seq: int
    game: DatedRecord | None
    camera: CameraState
    advice: Advice | None = None


class Hub:
    def __init__(self, outlook: Outlook, banner: str | None = None) -> None:
        self.fanout = Fanout(self._snapshot)
        self.viewers, self.traffic = self.fanout.viewers, self.fanout.traffic
        self.shown: dict[int, Shown] = {}
        self.storing, self.banner = True, banner
        self.wants_advice: Callable[[int | None], None] = lambda _: None
        """Called with a board whose position has changed, or with None if any position or player may have."""
        self.taps: list[Callable[[Happening], None]] = []
        """Each is called after every change, and must neither block nor raise."""
        self._outlook = outlook
        self._portraits: dict[int, Portrait] = {}
        self._told: dict[int, tuple[int, DatedRecord | None]] = {}
        """Each board's number of events and its game, as viewers have them."""
        self._states: dict[int, dict[tuple[bool, bool], BoardState]] = {}
        self._parts: dict[int, dict[tuple[str, bool], bytes]] = {}
        """Each board's share of a snapshot, kept until the board changes: a whole audience may reconnect at once."""

    def boards(self, *, advised: bool = True, lean: bool = False) -> tuple[BoardState, ...]:
        """If `lean`, each one's `pgn` and `suggestions` are left empty."""
        return tuple(self._state(self.shown[number], advised, lean) for number in sorted(self.shown))

    def advice(self, board: Shown) -> Advice | None:
        """None unless this audience may have it."""
        return board.advice if board.game and self._outlook.may_advise(board.game) else None

    def refresh(self) -> None:
        """Names, settings or boards have changed."""
        self.send_snapshot()
        self.wants_advice(None)

    def send_snapshot(self) -> None:
        """After what waits to be sent, not in its place."""
        told, self._told = self._told, {number: (board.seq, board.game) for number, board in self.shown.items()}
        self._portraits = {number: self._portrait(number) for number in self.shown}
        self._states, self._parts = {}, {}
        self.fanout.restate({number for number, now in self._told.items() if told.get(number) != now})
        self._tell(Refreshed())

    def show_event(self, number: int, seq: int, event: Event, after: DatedRecord) -> None:
        board = self.shown[number]
        before, had_advice = board.game and board.game.record, self.advice(board)
        is_latest = before is None or event.game >= before.game  # An earlier game may still be corrected.
        known = before if before and before.game == event.game else None
        self._advance(board, seq, after if is_latest else board.game)
        if is_latest and not (known and known.fen == after.record.fen):
            board.advice = None
            self.wants_advice(number)

        def message(form: Form) -> Message:
            is_change = type(event) in LEAN_CHANGE_OF_EVENT
            if form == "wall" and not (is_change and is_latest):
                return WithheldMessage(board=number, seq=seq)
            if not is_change:
                return MESSAGE_OF_EVENT[type(event)].model_validate(dict(event, board=number, seq=seq))
            portrait = self._portrait(number) if is_latest else Portrait(number)
            heading = self._outlook.heading(number, after)
            if form == "lean":
                return portrait.lean_change(seq, event, known, after, heading)
            return (portrait.wall_change if form == "wall" else portrait.full_change)(seq, event, after, heading)

        self.fanout.publish(number, lambda form: [message(form)])
        self._tell(EventShown(number, seq, (event, after)))
        if not had_advice:  # It may have been withheld until the game ended.
            self._send_advice(board)

    def withhold_event(self, number: int, seq: int) -> None:
        board = self.shown[number]
        self._advance(board, seq, board.game)
        self.fanout.publish(number, lambda _: [WithheldMessage(board=number, seq=seq)])
        self._tell(EventShown(number, seq, None))

    def show_advice(self, number: int, advice: Advice) -> None:
        board = self.shown.get(number)
        if board and board.game and board.game.record.fen == advice.fen and board.advice != advice:
            earlier, board.advice = board.advice, advice
            self._forget(number)
            self._send_advice(board, earlier)

    def show_camera(self, number: int, camera: CameraState) -> None:
        if (board := self.shown.get(number)) and board.camera != camera:
            before, after = (self._outlook.camera_view(number, each) for each in (board.camera, camera))
            board.camera = camera
            if before != after:
                self._forget(number)
                self.fanout.publish(number, lambda _: [CameraMessage(board=number, camera=after)])
                self._tell(CameraShown(number))

    def show_storage(self, news: StorageMessage) -> None:
        self.storing = news.storing
        self.send(news)
        self._tell(StorageShown(news.storing))

    def send(self, message: Message) -> None:
        """To every viewer."""
        self.fanout.publish(None, lambda _: [message])

    def _send_advice(self, board: Shown, earlier: Advice | None = None) -> None:
        if (advice := self.advice(board)) is None:
            return

        def messages(form: Form) -> Iterator[Message]:
            if form != "wall":
                yield AdviceMessage(board=board.number, advice=advice)
            elif (evaluation := evaluation_of(advice)) and evaluation != evaluation_of(earlier):
                yield EvaluationMessage(board=board.number, evaluation=evaluation)
            if form == "full" and (digest := digest_of(advice)) != digest_of(earlier):
                yield SuggestionsMessage(board=board.number, fen=advice.fen, suggestions=digest or ())

        self.fanout.publish(board.number, messages, is_advice=True)
        self._tell(AdviceShown(board.number))

    def _advance(self, board: Shown, seq: int, game: DatedRecord | None) -> None:
        self._told[board.number] = board.seq, board.game = seq, game
        self._forget(board.number)

    def _forget(self, number: int) -> None:
        self._states.pop(number, None)
        self._parts.pop(number, None)

    def _tell(self, happening: Happening) -> None:
        for tap in self.taps:
            tap(happening)

    def _portrait(self, number: int) -> Portrait:
        if number not in self._portraits:
            self._portraits[number] = Portrait(number)
        return self._portraits[number]

    def _snapshot(self, choice: Choice) -> list[bytes]:
        listed, event = sorted(self.shown), self._outlook.event_view()
        fields = {"banner": self.banner, "storing": self.storing, "event": event, "boards": (), "listed": listed}
        head, tail = to_json(SNAPSHOT_OF_FORM[choice.form].model_validate(fields)).rsplit(_BOARDS, 1)
        wanted = (self.shown[number] for number in listed if choice.board in (None, number))
        boards = [part for board in wanted for part in (b",", self._part(board, choice))]
        return [head + _BOARDS, *boards[1:], tail]

    def _part(self, board: Shown, choice: Choice) -> bytes:
        parts, key = self._parts.setdefault(board.number, {}), (choice.form, choice.advice)
        if key not in parts and choice.form == "wall":
            parts[key] = to_json(self._tile_state(board, choice.advice))
        elif key not in parts:
            parts[key] = to_json(self._state(board, choice.advice, choice.form == "lean"))
        return parts[key]

    def _state(self, board: Shown, advised: bool, lean: bool) -> BoardState:
        number, game, states = board.number, board.game, self._states.setdefault(board.number, {})
        if (advised, lean) not in states:
            advice = self.advice(board) if advised else None
            fields = game and self._portrait(number).standing(game, self._outlook.heading(number, game), lean=lean)
            states[advised, lean] = BoardState(
                board=number,
                seq=board.seq,
                record=game and game.record,
                advice=advice,
                suggestions=() if lean else digest_of(advice) or (),
                camera=self._outlook.camera_view(number, board.camera),
                **(fields or {}),
            )
        return states[advised, lean]

    def _tile_state(self, board: Shown, advised: bool) -> TileState:
        number, game = board.number, board.game
        heading = game and self._outlook.heading(number, game)
        return TileState(
            board=number,
            seq=board.seq,
            tile=game and heading and self._portrait(number).tile(game, heading),
            sheet=heading and heading.sheet,
            evaluation=evaluation_of(self.advice(board)) if advised else None,
            camera=self._outlook.camera_view(number, board.camera),
        )
