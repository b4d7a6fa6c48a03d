"""Writes a game and its review as PGN: NAGs, `%eval`, the better lines and the turning points' sentences."""

from collections.abc import Mapping

import chess.pgn

from ..advice import Evaluation
from ..pgn import PgnWriter, PlyAnnotation
from ..record import Record
from .report import MARK_NAMES, MoveMark, Review
from .sentences import line_text

NAGS: dict[MoveMark, int] = {
    "strong": chess.pgn.NAG_GOOD_MOVE,
    "inaccuracy": chess.pgn.NAG_DUBIOUS_MOVE,
    "mistake": chess.pgn.NAG_MISTAKE,
    "blunder": chess.pgn.NAG_BLUNDER,
}


def annotated_pgn(record: Record, tags: Mapping[str, str], review: Review) -> str:
    """Return what `to_pgn` does, with the review's annotations and each side's accuracy."""
    own_tags = {"Annotator": f"Boardcast, with {review.engine or 'no engine'}"}
    accuracies: list[str] = []
    for side, player in (("White", review.white), ("Black", review.black)):
        if player.accuracy is not None:
            own_tags[f"{side}Accuracy"] = f"{player.accuracy:.0f}"
            accuracies.append(f"{side} {player.accuracy:.0f}%")
    if accuracies:  # Most readers show no tag that they do not know.
        record = record.with_notice(f"Accuracy: {', '.join(accuracies)}.", ply=0)

    annotations = {index: _annotation(record, review, index) for index in range(len(record.plies))}
    return PgnWriter(annotations=annotations).write(record, {**tags, **own_tags})


def better_line(record: Record, review: Review, index: int) -> str:
    """Return the best line in place of an error, with move numbers. It is empty for any other ply."""
    before = review.evaluations[index]
    if review.marks[index] in (None, "strong") or before is None:
        return ""
    return line_text(record.board_before(index), before.line)


def evaluation_text(evaluation: Evaluation | None) -> str:
    """Write an evaluation as `%eval` takes it, `-1.25` or `#3`. It is empty if there is none, or the game is over."""
    if evaluation is None:
        return ""
    if evaluation.mate:
        return f"#{evaluation.mate}"
    return "" if evaluation.centipawns is None else f"{evaluation.centipawns / 100:.2f}"


def _annotation(record: Record, review: Review, index: int) -> PlyAnnotation:
    mark = review.marks[index]
    before = review.evaluations[index]
    points = [point for point in (*review.white.turning_points, *review.black.turning_points) if point.ply == index]

    comments: list[str] = []
    if points:
        comments.append(f"{MARK_NAMES[points[0].mark]}. {points[0].summary} {points[0].lesson}")
    elif mark is not None and before is not None and before.line:
        comments.append(f"{MARK_NAMES[mark]}. {before.line[0].san} was best.")
    evaluation = evaluation_text(review.evaluations[index + 1])
    if evaluation:
        comments.append(f"[%eval {evaluation}]")

    nag = None if mark is None else NAGS[mark]
    return PlyAnnotation(nag, " ".join(comments), better_line(record, review, index))
