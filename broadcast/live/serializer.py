"""Builds one board's messages in each of the websocket's forms: full, lean and wall."""

from operator import ne
from typing import Any

from ...game.advice import Advice, Evaluation, Suggestion
from ...game.clock.estimate import ClockEstimator, Clocks, seconds_left
from ...game.events import Event, GameStarted
from ...game.pgn import PgnWriter
from ...game.record import Record, common_prefix_length
from ..schemas.compact_messages import LEAN_CHANGE_OF_EVENT, ClocksChange, LastMove, Tile, TileClocks, TileMessage
from ..schemas.messages import MESSAGE_OF_EVENT, EventMessage
from ..schemas.stored_game import DatedRecord
from ..tournament.pgn_tags import GameMetadata, game_details_fields, tags_of

SUMMARY_RATINGS = (1200, 1600, 2000)
SUMMARY_MOVES = 3


class BoardSerializer:
    """Builds messages about one board's games. It caches, so a game that changed only near its end costs little."""

    def __init__(self, board: int) -> None:
        self._board = board
        self._pgn = PgnWriter()
        self._timekeeper = ClockEstimator()

    def standing(self, game: DatedRecord, metadata: GameMetadata, *, lean: bool = False) -> dict[str, Any]:
        """The fields of a `Standing`. If `lean`, its PGN is left empty."""
        pgn = "" if lean else self._pgn.write(game.record, tags_of(self._board, game.record, metadata))
        return game_details_fields(game, metadata, pgn, self._clocks(game.record, metadata))

    def tile(self, game: DatedRecord, metadata: GameMetadata) -> Tile:
        """The game as the wall form shows it."""
        record = game.record
        clocks = self._clocks(record, metadata)
        return Tile(
            game=record.game,
            fen=record.fen,
            last=_last_move(record),
            status=record.status,
            result=record.result,
            reason_code=record.reason_code,
            clocks=None if clocks is None else _tile_clocks(record, clocks),
            since=game.moved + metadata.delay,
        )

    def full_change(self, seq: int, event: Event, after: DatedRecord, metadata: GameMetadata) -> EventMessage:
        """An event in the full form."""
        fields = dict(event, board=self._board, seq=seq) | self.standing(after, metadata)
        return MESSAGE_OF_EVENT[type(event)].model_validate(fields)

    def lean_change(
        self, seq: int, event: Event, before: Record | None, after: DatedRecord, metadata: GameMetadata
    ) -> EventMessage:
        """An event in the lean form, with only the clock times that differ from `before`, which viewers have."""
        clocks_before = None if before is None else self._clocks(before, metadata)
        fields = dict(event, board=self._board, seq=seq) | self.standing(after, metadata, lean=True)
        fields["sheet"] = metadata.sheet if isinstance(event, GameStarted) else None

        clocks = fields["clocks"]
        if isinstance(clocks, Clocks):
            index = 0 if clocks_before is None else common_prefix_length(clocks_before.left, clocks.left, ne)
            fields["clocks"] = ClocksChange.model_validate(dict(clocks, index=index, left=clocks.left[index:]))
        return LEAN_CHANGE_OF_EVENT[type(event)].model_validate(fields)

    def wall_change(self, seq: int, event: Event, after: DatedRecord, metadata: GameMetadata) -> TileMessage:
        """An event in the wall form."""
        sheet = metadata.sheet if isinstance(event, GameStarted) else None
        return TileMessage(board=self._board, seq=seq, tile=self.tile(after, metadata), sheet=sheet)

    def _clocks(self, record: Record, metadata: GameMetadata) -> Clocks | None:
        return self._timekeeper.clocks(record, metadata.sheet.time_control)


def _last_move(record: Record) -> LastMove | None:
    if not record.plies:
        return None
    ply = record.plies[-1]
    return LastMove(uci=ply.uci, san=ply.san, label=record.label(len(record.plies) - 1))


def _tile_clocks(record: Record, clocks: Clocks) -> TileClocks:
    white, black = seconds_left(record, clocks, thinking=0.0)
    return TileClocks(white=white, black=black, estimated=clocks.estimated, paused=clocks.is_paused)


def summary_suggestions(advice: Advice | None) -> tuple[Suggestion, ...] | None:
    """The `suggestions` of the full form: the likeliest moves at three ratings, with no traps marked."""
    if advice is None:
        return None

    summary = []
    for suggestion in advice.ladder:
        if suggestion.rating in SUMMARY_RATINGS:
            moves = tuple(move.model_copy(update={"trap": False}) for move in suggestion.moves[:SUMMARY_MOVES])
            summary.append(Suggestion(rating=suggestion.rating, moves=moves))
    return tuple(summary)


def wall_evaluation(advice: Advice | None) -> Evaluation | None:
    """The evaluation without its line, which the wall does not draw."""
    if advice is None or advice.evaluation is None:
        return None
    return advice.evaluation.model_copy(update={"line": ()})
