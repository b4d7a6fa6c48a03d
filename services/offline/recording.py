"""Following one source to its end, with no store and no server, as `record` does."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import date

from ...game.errors import BoardcastError
from ...game.events import Update, apply
from ...game.pgn import to_pgn
from ...game.record import Record
from ...models.vision.config import DEFAULT_VISION, VisionConfig
from ...stream.source import Footage
from ...stream.sources.factory import SourceName, open_source
from ..pipeline.board_pipeline import BoardPipeline


class Recording:
    """The games in one source. Iterate over it for one update a frame, most of them empty.

    `tags` are PGN tags for every game. A `Date` among them replaces the source's own.
    """

    def __init__(
        self,
        source: SourceName | Sequence[SourceName],
        *,
        fen: str | None = None,
        vision: VisionConfig = DEFAULT_VISION,
        tags: Mapping[str, str] | None = None,
    ) -> None:
        self.source = open_source(source)
        self.names = [str(source)] if isinstance(source, SourceName) else [str(name) for name in source]
        self.pipeline = BoardPipeline(fen=fen, vision=vision)
        if isinstance(self.source, Footage):  # Ctrl-C would lose a move in the packets that a camera is holding.
            self.source.watchers.add(self.pipeline.board_capture)
        self.records: dict[int, Record] = {}
        self.time = 0.0
        """The latest frame's capture time."""
        self._given_tags = dict(tags or {})
        self._dates: dict[int, date | None] = {}

    def __iter__(self) -> Iterator[Update]:
        """Raises BoardcastError, after the last update, if the source was damaged or showed no game."""
        source_error: BoardcastError | None = None
        try:
            for frame in self.source:
                self.time = frame.time
                yield self._apply(self.pipeline.see(frame))
        except BoardcastError as error:
            source_error = error
        finally:
            self.source.stop()

        yield self._apply(self.pipeline.finish())
        if source_error is not None:
            raise source_error
        if not self.records:
            raise self.pipeline.no_game_error(self.source.name)

    @property
    def games(self) -> list[Record]:
        """The games so far. Pieces that were set up and left alone are no game, unless that is all there was."""
        records = list(self.records.values())
        played = [record for record in records if record.plies]
        return played if played else records[-1:]

    def tags(self, record: Record) -> dict[str, str]:
        """A game's PGN tags: those that were given, and its date if that is known."""
        day = self._dates.get(record.game)
        known = {} if day is None else {"Date": f"{day:%Y.%m.%d}"}
        return known | self._given_tags

    def pgns(self) -> list[str]:
        """The PGN of each game."""
        return [to_pgn(record, self.tags(record)) for record in self.games]

    def pgn(self) -> str:
        """All the games as one PGN text."""
        return "\n".join(self.pgns())

    def _apply(self, update: Update) -> Update:
        source = self.source
        for event in update.events:
            record = apply(self.records.get(event.game), event)
            if isinstance(source, Footage) and source.discontinuities:
                record = without_times_across(record, source.discontinuities)
            self.records[event.game] = record
            self._dates.setdefault(event.game, source.date if isinstance(source, Footage) else date.today())
        return update


def without_times_across(record: Record, discontinuities: Collection[float]) -> Record:
    """Leave out how long a ply took if the footage's clock was interrupted meanwhile."""
    plies = list(record.plies)
    began: float | None = None
    for index, ply in enumerate(plies):
        if ply.time is None:
            continue
        previous = plies[index - 1].time if index else None
        if previous is None:
            began = ply.time - (ply.elapsed or 0.0)
        elif previous < ply.time:  # Plies that were first seen together share the time since the one before them.
            began = previous

        if ply.elapsed is not None and began is not None and any(began < at <= ply.time for at in discontinuities):
            plies[index] = ply.model_copy(update={"elapsed": None})
    return record.model_copy(update={"plies": tuple(plies)})
