"""Writes a record as PGN that any reader accepts. Only legal moves are written as moves; the rest goes in comments."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from operator import ne
from typing import NamedTuple

import chess
import chess.pgn

from .fen import move_number_label
from .record import Record, Segment, common_prefix_length

MAX_COLUMNS = 79
"""The PGN standard's export format has lines of fewer than 80 characters."""

# A move stays with its number and a brace with its word. No line starts with `[`, `%` or `;`, which readers that go
# line by line take for a tag or a comment, and a command such as `[%clk 0:05:00]` stays whole.
_BREAKABLE_SPACE = re.compile(r"(?<!\d\.)(?<!\.\.)(?<!\{)(?<!%clk)(?<!%emt)(?<!%eval) (?![\[%;}])")
_INTERRUPTIONS = {"gap": "a gap", "illegal": "an illegal move", "position": "a set position"}
_STATUS_PREFIXES = {"needs_attention": "doubt: ", "result_needed": "result needed: "}


class PlyAnnotation(NamedTuple):
    """What an annotator adds to one move."""

    nag: int | None = None
    comment: str = ""
    variation: str = ""
    """Moves that could have been played instead, with their numbers."""


_NO_ANNOTATION = PlyAnnotation()


def to_pgn(record: Record, tags: Mapping[str, str] | None = None, *, first_part: bool = False) -> str:
    """Write one PGN game for each legal segment. After a gap, an illegal move or a set position, it has a FEN tag.

    `first_part` writes only the first segment, with the result and no comments except clock times, for sites that
    take one game for each board. Its `Incomplete` tag says what is left out.

    Standard PGN has no `0-0`, and readers take it for castling. A double forfeit is therefore `*` with a comment,
    except in the `Result` tag of a `first_part`, where Lichess needs the points.
    """
    return PgnWriter(first_part=first_part).write(record, tags or {})


class LineWrapper:
    """Wraps one movetext as it changes, redoing the work only from the first item that differs."""

    def __init__(self) -> None:
        self._items: list[str] = []
        self._wrapped: list[str] = []
        """Each item with its line breaks, and with the space or line break before it."""
        self._columns = [0]
        """The length of the last line before each item, and after the last item."""

    def wrap(self, items: list[str]) -> str:
        """Join moves, comments and a result into lines."""
        kept = common_prefix_length(self._items, items, ne)
        del self._wrapped[kept:]
        del self._columns[kept + 1 :]
        for item in items[kept:]:
            self._append(item)
        self._items = items
        return "".join(self._wrapped)

    def _append(self, item: str) -> None:
        column = self._columns[-1]
        text = ""
        for word in filter(None, _BREAKABLE_SPACE.split(item)):
            if column and column + 1 + len(word) > MAX_COLUMNS:
                text += "\n"
                column = 0
            elif column:
                text += " "
                column += 1
            text += word
            column += len(word)
        self._wrapped.append(text)
        self._columns.append(column)


class PgnWriter:
    """An incremental `to_pgn` for a game in progress: each call formats only the plies that have changed."""

    def __init__(self, *, first_part: bool = False, annotations: Mapping[int, PlyAnnotation] | None = None) -> None:
        """`annotations` are by the ply's index."""
        self._first_part = first_part
        self._annotations = annotations or {}
        self._record = Record(game=0)
        """The record that was written last."""
        self._ply_texts: list[str] = []
        """The text of each ply of that record, with the ply's own comments."""
        self._scratch_node = chess.pgn.Game()
        """python-chess formats `%clk` and `%emt` only as comments on a node."""
        self._wrappers: defaultdict[int, LineWrapper] = defaultdict(LineWrapper)
        """One for each part, by its number."""

    def write(self, record: Record, tags: Mapping[str, str]) -> str:
        """Return the same text as `to_pgn`."""
        self._update_ply_texts(record)
        segments = record.segments()
        if self._first_part:
            segments = segments[:1]
        ends = [segment.first for segment in segments[1:]] + [len(record.plies) + 1]

        games: list[str] = []
        for part, (segment, end) in enumerate(zip(segments, ends, strict=True), 1):
            own_tags = _first_part_tags(record, segment) if self._first_part else {"Result": _standard_result(record)}
            if len(segments) > 1:
                own_tags["Part"] = f"{part}/{len(segments)}"
            header = _tag_section(record, segment, {**tags, **own_tags})
            movetext = self._wrappers[part].wrap(self._movetext_items(record, segment, end))
            games.append(f"{header}\n\n{movetext}")
        return "\n\n".join(games) + "\n"

    def _update_ply_texts(self, record: Record) -> None:
        before = self._record
        self._record = record
        kept = 0
        if before.start_fen == record.start_fen and before.signed == record.signed:
            kept = common_prefix_length(before.plies, record.plies)

        del self._ply_texts[kept:]
        for index in range(len(self._ply_texts), len(record.plies)):
            self._ply_texts.append(self._ply_text(record, index))

    def _ply_text(self, record: Record, index: int) -> str:
        ply = record.plies[index]
        node = self._scratch_node
        annotation = self._annotations.get(index, _NO_ANNOTATION)
        node.comments = [_as_comment(annotation.comment)] if annotation.comment else []
        if ply.clock is not None:
            node.set_clock(round(ply.clock, 1))
        if not self._first_part:
            if ply.doubt and not record.signed:
                # The doubt goes first, for readers that join a move's comments into one.
                node.comments.insert(0, _as_comment(f"doubt: {ply.doubt}"))
            if ply.elapsed is not None:
                node.set_emt(round(ply.elapsed, 1))

        is_white = " w " in record.fen_before(index)
        needs_number = is_white or index == 0 or self._ply_texts[index - 1].endswith(("}", ")"))
        text = record.label(index) if needs_number else ply.san
        if annotation.nag is not None:
            text += f" ${annotation.nag}"
        text += "".join(f" {{ {comment} }}" for comment in node.comments)
        return f"{text} ({annotation.variation})" if annotation.variation else text

    def _movetext_items(self, record: Record, segment: Segment, end: int) -> list[str]:
        """Any comments before the segment's first move, then each move with its comments, then the result."""
        items = ["", *self._ply_texts[segment.first : segment.first + len(segment.plies)]]
        last = len(items) - 1
        interrupted = {0}
        if not self._first_part:
            for ply_count, text in _remarks(record, segment, end):
                index = min(ply_count - segment.first, last)
                interrupted.add(index)
                comment = _as_comment(text)
                if comment:
                    items[index] += f" {{ {comment} }}"

        # At the start and after a comment, Black's move needs its number too.
        for index in interrupted - {last}:
            if not items[index + 1][:1].isdigit():
                number = move_number_label(record.fen_before(segment.first + index))
                items[index + 1] = f"{number} {items[index + 1]}"
        return [*items, _standard_result(record)]


def _standard_result(record: Record) -> str:
    return "*" if record.result == "0-0" else record.result


def _first_part_tags(record: Record, first: Segment) -> dict[str, str]:
    tags: dict[str, str] = {"Result": record.result}
    count = len(first.plies)
    if count < len(record.plies):
        cause = _INTERRUPTIONS[record.plies[count].kind]
        place = f"after {record.label(count - 1)}" if count else "before the first move"
        tags["Incomplete"] = f"{cause} {place}"
    return tags


def _tag_section(record: Record, segment: Segment, tags: Mapping[str, str]) -> str:
    game = chess.pgn.Game()
    if record.chess960 or segment.start_fen != chess.STARTING_FEN:
        game.setup(chess.Board(segment.start_fen, chess960=record.chess960))
    game.headers.update({name: " ".join(value.split()) for name, value in tags.items()})

    # The standard's order: the Seven Tag Roster, and then the other tags by name.
    others = sorted(set(game.headers) - set(chess.pgn.TAG_ROSTER))
    exporter = chess.pgn.StringExporter(columns=None)
    for name in [*chess.pgn.TAG_ROSTER, *others]:
        exporter.visit_header(name, game.headers[name])
    return exporter.result()


def _remarks(record: Record, segment: Segment, end: int) -> Iterator[tuple[int, str]]:
    """Yield the comments between a segment's start and the ply at `end`, each with the number of plies before it.

    They are the notices, the plies that are not legal moves, and the reason for the game's status.
    """
    for notice in record.notices:
        ply_count = min(notice.ply, len(record.plies))
        if not segment.first <= ply_count < end:
            continue
        if not notice.doubt:
            yield ply_count, notice.text
        elif not record.signed:
            yield ply_count, f"doubt: {notice.text}"

    for index in range(segment.first + len(segment.plies), min(end, len(record.plies))):
        ply = record.plies[index]
        if ply.kind == "position":
            yield index, "play went on from a position set by the arbiter"
        else:
            prefix = "" if record.signed else "doubt: "
            why = ply.doubt or "played in an illegal position"
            yield index, f"{prefix}{record.label(index)}: {why}"

    if record.reason and end > len(record.plies):
        score = ", 0-0" if record.result == "0-0" else ""
        yield end, _STATUS_PREFIXES.get(record.status, "") + record.reason + score


def _as_comment(text: str) -> str:
    """The text on one line, and without the braces that would end a PGN comment."""
    return " ".join(text.replace("{", "(").replace("}", ")").split())
