"""One board in each of the websocket's forms. Nothing is worked out until it is asked for, nor twice."""

from operator import ne
from typing import Any

from ..game.advice import Advice, Evaluation, Suggestion
from ..game.clocks import Clocks, Timekeeper
from ..game.events import Event, GameStarted
from ..game.pgn import PgnWriter
from ..game.record import Record
from ..game.runs import unchanged
from .archive import DatedRecord
from .lean import LEAN_CHANGE_OF_EVENT, ClocksChange, LastMove, Tile, TileClocks, TileMessage
from .messages import MESSAGE_OF_EVENT, EventMessage
from .standing import Heading, standing_fields, tags_of

DIGEST_RATINGS, DIGEST_MOVES = (1200, 1600, 2000), 3


class Portrait:
    """It may be asked about any game, and is quick about one that differs from the last only near its end."""

    def __init__(self, board: int) -> None:
        self._board, self._pgn, self._timekeeper = board, PgnWriter(), Timekeeper()

    def standing(self, game: DatedRecord, heading: Heading, *, lean: bool = False) -> dict[str, Any]:
        """The fields of a Standing. If `lean`, its PGN is left empty."""
        pgn = "" if lean else self._pgn.write(game.record, tags_of(self._board, game.record, heading))
        return standing_fields(game, heading, pgn, self._clocks(game.record, heading))

    def tile(self, game: DatedRecord, heading: Heading) -> Tile:
        record, clocks = game.record, self._clocks(game.record, heading)
        ply = record.plies[-1] if record.plies else None
        return Tile(
            game=record.game,
            fen=record.fen,
            last=ply and LastMove(uci=ply.uci, san=ply.san, label=record.label(len(record.plies) - 1)),
            status=record.status,
            result=record.result,
            clocks=clocks and _tile_clocks(record, clocks),
            since=game.moved + heading.delay,
        )

    def full_change(self, seq: int, event: Event, after: DatedRecord, heading: Heading) -> EventMessage:
        fields = dict(event, board=self._board, seq=seq) | self.standing(after, heading)
        return MESSAGE_OF_EVENT[type(event)].model_validate(fields)

    def lean_change(
        self, seq: int, event: Event, before: Record | None, after: DatedRecord, heading: Heading
    ) -> EventMessage:
        """`before` is the game as viewers have it, if they do."""
        known = before and self._clocks(before, heading)
        fields = dict(event, board=self._board, seq=seq) | self.standing(after, heading, lean=True)
        fields["sheet"] = heading.sheet if isinstance(event, GameStarted) else None
        if isinstance(clocks := fields["clocks"], Clocks):
            index = unchanged(known.left, clocks.left, ne) if known else 0
            fields["clocks"] = ClocksChange.model_validate(dict(clocks, index=index, left=clocks.left[index:]))
        return LEAN_CHANGE_OF_EVENT[type(event)].model_validate(fields)

    def wall_change(self, seq: int, event: Event, after: DatedRecord, heading: Heading) -> TileMessage:
        sheet = heading.sheet if isinstance(event, GameStarted) else None
        return TileMessage(board=self._board, seq=seq, tile=self.tile(after, heading), sheet=sheet)

    def _clocks(self, record: Record, heading: Heading) -> Clocks | None:
        return self._timekeeper.clocks(record, heading.sheet.time_control)


def _tile_clocks(record: Record, clocks: Clocks) -> TileClocks:
    def left(turn_afterwards: str) -> float | None:
        own = (index for index in reversed(range(len(record.plies))) if turn_afterwards in record.plies[index].fen)
        return next((clocks.left[index] for index in own), clocks.start)

    return TileClocks(white=left(" b "), black=left(" w "), estimated=clocks.estimated)


def digest_of(advice: Advice | None) -> tuple[Suggestion, ...] | None:
    if advice is None:
        return None
    rungs = (rung for rung in advice.ladder if rung.rating in DIGEST_RATINGS)
    return tuple(
        Suggestion(
            rating=rung.rating, moves=tuple(m.model_copy(update={"trap": False}) for m in rung.moves[:DIGEST_MOVES])
        )
        for rung in rungs
    )


def evaluation_of(advice: Advice | None) -> Evaluation | None:
    """As much of it as a wall draws."""
    return advice and advice.evaluation and advice.evaluation.model_copy(update={"line": ()})
