"""The hub: every listed board as one audience sees it, and the messages that its viewers get."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from typing import Protocol

from pydantic_core import to_json

from ...game.advice import Advice
from ...game.events import Event
from ...game.record import Record
from ..schemas.compact_messages import LEAN_CHANGE_OF_EVENT, SNAPSHOT_OF_FORM, EvaluationMessage, MessageForm, TileState
from ..schemas.messages import (
    MESSAGE_OF_EVENT,
    AdviceMessage,
    BoardState,
    CameraMessage,
    CameraState,
    EventView,
    Lineup,
    LineupMessage,
    Message,
    StorageMessage,
    SuggestionsMessage,
    WithheldMessage,
)
from ..schemas.stored_game import DatedRecord
from ..slices import in_slices
from ..tournament.game_headers import GameHeaders
from ..tournament.pgn_tags import GameMetadata
from .channels import Fanout, ViewerOptions
from .embargo import PositionsInPlay, is_embargoed
from .hub_events import (
    AdviceShown,
    ArchiveChanged,
    CameraShown,
    EventShown,
    HubEvent,
    PositionChanged,
    Refreshed,
    StorageShown,
)
from .lineup import lineup_of
from .polling import Polling
from .serializer import BoardSerializer, summary_suggestions, wall_evaluation

_BOARDS_KEY = b'"boards":['


class HubAudience(Protocol):
    """What a hub needs to know of its audience. `AudienceView` implements it."""

    game_headers: GameHeaders

    def metadata(self, board: int, game: DatedRecord) -> GameMetadata: ...

    def camera_view(self, board: int, camera: CameraState) -> CameraState: ...

    def event_view(self) -> EventView: ...


@dataclass
class ShownBoard:
    """One listed board. Code that changes it other than through its hub must then call `Hub.refresh`."""

    number: int
    seq: int
    game: DatedRecord | None
    camera: CameraState
    advice: Advice | None = None


class Hub:
    """Holds one audience's boards, and tells viewers and subscribers of each change. Use it on the event loop."""

    def __init__(self, audience: HubAudience, banner: str | None = None) -> None:
        self.fanout = Fanout(self.snapshot, self.prepare_snapshot)
        self.viewers = self.fanout.viewers
        self.traffic = self.fanout.traffic
        self.shown: dict[int, ShownBoard] = {}
        """The listed boards, by number."""
        self.storing = True
        self.banner = banner
        self.polling = Polling()
        self.in_play = PositionsInPlay()
        self._audience = audience
        self._listeners: list[Callable[[HubEvent], None]] = []
        self._sent: dict[int, tuple[int, DatedRecord | None]] = {}
        """Each board's `seq` and game, as viewers have them."""

        # The rest are caches, which `refresh` clears.
        self._event: EventView | None = None
        self._lineups: dict[int, Lineup] = {}
        self._serializers: dict[int, BoardSerializer] = {}
        self._states: dict[int, dict[tuple[bool, bool], BoardState]] = {}
        self._json: dict[int, dict[tuple[str, bool, bool], bytes]] = {}
        """Each board's part of a snapshot, kept until the board changes: a whole audience may reconnect at once."""

    def subscribe(self, listener: Callable[[HubEvent], None]) -> None:
        """Call `listener` with a `HubEvent` after every change. It must neither block nor raise."""
        self._listeners.append(listener)

    def boards(self, *, advised: bool = True, lean: bool = False) -> tuple[BoardState, ...]:
        """Every listed board's state. If `lean`, `pgn` and `suggestions` are left empty."""
        return tuple(self._state(self.shown[number], advised, lean) for number in sorted(self.shown))

    def board_state(self, number: int) -> BoardState:
        """A listed board's state, with `pgn` and `suggestions` left empty."""
        return self._state(self.shown[number], advised=True, lean=True)

    def latest_game(self, number: int) -> DatedRecord | None:
        """The game that a board shows. None if it shows none, or is not listed."""
        board = self.shown.get(number)
        return None if board is None else board.game

    def advice(self, board: ShownBoard) -> Advice | None:
        """A board's advice, if this audience may see it."""
        if board.game is None or board.advice is None:
            return None
        if self.is_embargoed(board.number, board.game) or board.advice.fen in self.in_play:
            return None
        return board.advice

    def is_embargoed(self, board: int, game: DatedRecord) -> bool:
        """Whether this audience must wait for a game's end for its advice. The game need not be the board's latest."""
        has_round = self._audience.metadata(board, game).sheet.round is not None
        return is_embargoed(self._event_view().advice_embargo, game.record, has_round=has_round)

    def prepare_game(self, number: int, game: DatedRecord) -> None:
        """Work out the PGN and clocks of a game that a board is about to show. Nobody is told of it."""
        self._serializer(number).standing(game, self._audience.metadata(number, game))

    async def prepare_snapshot(self, options: ViewerOptions) -> None:
        """Encode the boards a few at a time, so that a `snapshot` straight afterwards is quick."""
        numbers = list(self.shown) if options.board is None else [options.board]
        async for number in in_slices(numbers):
            if number in self.shown:
                self._board_json(self.shown[number], options)

    def snapshot(self, options: ViewerOptions, only: Container[int] | None = None) -> list[bytes]:
        """The snapshot's JSON, in parts that viewers share. With `only`, the other boards are left out."""
        fields = {
            "banner": self.banner,
            "storing": self.storing,
            "event": self._audience.event_view(),
            "boards": (),
            "listed": sorted(self.shown),
        }
        without_boards = to_json(SNAPSHOT_OF_FORM[options.form].model_validate(fields))
        head, tail = without_boards.rsplit(_BOARDS_KEY, 1)
        return [head + _BOARDS_KEY, *self.board_parts(options, only), tail]

    def board_parts(self, options: ViewerOptions, only: Container[int] | None = None) -> list[bytes]:
        """Each board's JSON, with commas between them."""
        parts: list[bytes] = []
        for number in sorted(self.shown):
            if options.board in (None, number) and (only is None or number in only):
                parts += [b",", self._board_json(self.shown[number], options)]
        return parts[1:]

    def refresh(self) -> None:
        """Send everyone a snapshot, after the messages that already wait. Call it when names or settings change."""
        sent_before = self._sent
        self._sent = {number: (board.seq, board.game) for number, board in self.shown.items()}
        self._serializers = {number: self._serializer(number) for number in self.shown}
        self._states = {}
        self._json = {}
        self._event = None
        self._lineups = {}

        self.in_play = PositionsInPlay()
        for board in self.shown.values():
            self._note_position(board)

        self.polling.note_all_changed()
        replaced = {number for number, sent in self._sent.items() if sent_before.get(number) != sent}
        self.fanout.resend_snapshots(replaced)
        self._emit(Refreshed())

    def show_event(self, number: int, seq: int, event: Event, after: DatedRecord) -> None:
        """Show a board's next event. `after` is the event's game afterwards, which may be an earlier game."""
        board = self.shown[number]
        latest = None if board.game is None else board.game.record
        is_latest = latest is None or event.game >= latest.game
        before = latest if latest is not None and latest.game == event.game else None
        had_advice = self.advice(board) is not None
        lineup_before = self._lineup(board)

        self._advance(board, seq, after if is_latest else board.game)
        del self._lineups[number]
        boards_in_same_position = self._note_position(board)
        has_new_position = is_latest and (before is None or before.fen != after.record.fen)
        if has_new_position:
            board.advice = None

        self.fanout.publish(
            number, lambda form: [self._event_message(form, board, event, before, after, is_latest=is_latest)]
        )
        self._emit(EventShown(number, seq, (event, after)))
        if has_new_position:
            self._emit(PositionChanged(number))

        if self._lineup(board) != lineup_before:
            self.fanout.publish(number, lambda _: [LineupMessage(board=number, lineup=self._lineup(board))])
        if not had_advice:  # It may have been withheld until the game ended.
            self._send_advice(board)
        for other in boards_in_same_position:
            self._invalidate(other)
            self._send_advice(self.shown[other])

    def withhold_event(self, number: int, seq: int) -> None:
        """Tell viewers only the `seq` of a board's next event, so that they see no gap."""
        board = self.shown[number]
        self._advance(board, seq, board.game)
        self.fanout.publish(number, lambda _: [WithheldMessage(board=number, seq=seq)])
        self._emit(EventShown(number, seq, None))

    def show_advice(self, number: int, advice: Advice) -> None:
        """Give a board its advice. Advice about a position that the board has left is ignored."""
        board = self.shown.get(number)
        if board is None or board.game is None or board.game.record.fen != advice.fen or board.advice == advice:
            return

        earlier = board.advice
        board.advice = advice
        self._invalidate(number)
        self._send_advice(board, earlier)

    def show_camera(self, number: int, camera: CameraState) -> None:
        """Set the state of a board's camera. Viewers are told only of changes that they may see."""
        board = self.shown.get(number)
        if board is None or board.camera == camera:
            return

        before = self._audience.camera_view(number, board.camera)
        after = self._audience.camera_view(number, camera)
        board.camera = camera
        if before == after:
            return

        self._invalidate(number)
        with_problem = CameraMessage(board=number, camera=after)
        self.fanout.publish(number, lambda _: [with_problem], lambda options: options.problems)
        if before.state != after.state:
            state_only = CameraMessage(board=number, camera=CameraState(state=after.state))
            self.fanout.publish(number, lambda _: [state_only], lambda options: not options.problems)
        self._emit(CameraShown(number))

    def show_storage(self, message: StorageMessage) -> None:
        """Tell everyone that the server has stopped storing games, or has started again."""
        self.storing = message.storing
        self.send(message)
        self._emit(StorageShown(message.storing))

    def note_archive_change(self, board: int, game: int) -> None:
        """Tell subscribers that a game has changed other than through `show_event`."""
        self._emit(ArchiveChanged(board, game))

    def send(self, message: Message) -> None:
        """Send a message to every viewer."""
        self.fanout.publish(None, lambda _: [message])

    def _event_message(
        self,
        form: MessageForm,
        board: ShownBoard,
        event: Event,
        before: Record | None,
        after: DatedRecord,
        *,
        is_latest: bool,
    ) -> Message:
        changes_standing = type(event) in LEAN_CHANGE_OF_EVENT
        if form == "wall" and not (changes_standing and is_latest):
            return WithheldMessage(board=board.number, seq=board.seq)
        if not changes_standing:
            return MESSAGE_OF_EVENT[type(event)].model_validate(dict(event, board=board.number, seq=board.seq))

        # An earlier game gets a serializer of its own, so that the latest game's caches survive.
        serializer = self._serializer(board.number) if is_latest else BoardSerializer(board.number)
        metadata = self._audience.metadata(board.number, after)
        if form == "lean":
            return serializer.lean_change(board.seq, event, before, after, metadata)
        if form == "wall":
            return serializer.wall_change(board.seq, event, after, metadata)
        return serializer.full_change(board.seq, event, after, metadata)

    def _send_advice(self, board: ShownBoard, earlier: Advice | None = None) -> None:
        advice = self.advice(board)
        if advice is None:
            return

        def messages(form: MessageForm) -> Iterator[Message]:
            if form == "wall":
                evaluation = wall_evaluation(advice)
                if evaluation is not None and evaluation != wall_evaluation(earlier):
                    yield EvaluationMessage(board=board.number, evaluation=evaluation)
                return

            yield AdviceMessage(board=board.number, advice=advice)
            if form == "full":
                summary = summary_suggestions(advice)
                if summary != summary_suggestions(earlier):
                    yield SuggestionsMessage(board=board.number, fen=advice.fen, suggestions=summary or ())

        self.fanout.publish(board.number, messages, lambda options: options.advice)
        self._emit(AdviceShown(board.number))

    def _advance(self, board: ShownBoard, seq: int, game: DatedRecord | None) -> None:
        board.seq = seq
        board.game = game
        self._sent[board.number] = seq, game
        self._invalidate(board.number)

    def _invalidate(self, number: int) -> None:
        self._states.pop(number, None)
        self._json.pop(number, None)
        self.polling.note_changed(number)

    def _event_view(self) -> EventView:
        if self._event is None:
            self._event = self._audience.event_view()
        return self._event

    def _lineup(self, board: ShownBoard) -> Lineup:
        if board.number not in self._lineups:
            self._lineups[board.number] = lineup_of(
                self._audience.game_headers, self._event_view(), board.number, board.game
            )
        return self._lineups[board.number]

    def _note_position(self, board: ShownBoard) -> list[int]:
        """Record a board's position for the embargo. Returns the other boards whose advice this bars or frees."""
        if board.game is None:
            return []
        embargoed = self.is_embargoed(board.number, board.game)
        return self.in_play.place(board.number, board.game.record.fen, embargoed=embargoed)

    def _emit(self, event: HubEvent) -> None:
        for listener in self._listeners:
            listener(event)

    def _serializer(self, number: int) -> BoardSerializer:
        if number not in self._serializers:
            self._serializers[number] = BoardSerializer(number)
        return self._serializers[number]

    def _board_json(self, board: ShownBoard, options: ViewerOptions) -> bytes:
        cache = self._json.setdefault(board.number, {})
        key = options.form, options.advice, options.problems
        if key not in cache:
            if options.form == "wall":
                state = self._tile_state(board, options.advice)
            else:
                state = self._state(board, options.advice, options.form == "lean")
            if not options.problems:
                state = state.model_copy(update={"camera": CameraState(state=state.camera.state)})
            cache[key] = to_json(state)
        return cache[key]

    def _state(self, board: ShownBoard, advised: bool, lean: bool) -> BoardState:
        cache = self._states.setdefault(board.number, {})
        if (advised, lean) in cache:
            return cache[advised, lean]

        record = None
        standing = {}
        if board.game is not None:
            record = board.game.record
            metadata = self._audience.metadata(board.number, board.game)
            standing = self._serializer(board.number).standing(board.game, metadata, lean=lean)

        advice = self.advice(board) if advised else None
        suggestions = None if lean else summary_suggestions(advice)
        cache[advised, lean] = BoardState(
            board=board.number,
            seq=board.seq,
            record=record,
            advice=advice,
            suggestions=suggestions or (),
            camera=self._audience.camera_view(board.number, board.camera),
            lineup=self._lineup(board),
            **standing,
        )
        return cache[advised, lean]

    def _tile_state(self, board: ShownBoard, advised: bool) -> TileState:
        tile = None
        sheet = None
        if board.game is not None:
            metadata = self._audience.metadata(board.number, board.game)
            tile = self._serializer(board.number).tile(board.game, metadata)
            sheet = metadata.sheet

        return TileState(
            board=board.number,
            seq=board.seq,
            tile=tile,
            sheet=sheet,
            evaluation=wall_evaluation(self.advice(board)) if advised else None,
            camera=self._audience.camera_view(board.number, board.camera),
            lineup=self._lineup(board),
        )
