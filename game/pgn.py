"""A record as PGN that any reader accepts: only legal moves stand as moves, and the rest is said in comments."""

from collections.abc import Mapping

import chess
import chess.pgn

from .record import Record, Segment


def to_pgn(record: Record, tags: Mapping[str, str] | None = None, *, first_part: bool = False) -> str:
    """One PGN game for each legal segment: after a gap, an illegal move or a set position, one with a FEN tag.

    `first_part` gives only the first, with the result and no comments but clocks, for readers that take one game.
    """
    segments = record.segments()[: 1 if first_part else None]
    games = [_moves(record, segment) for segment in segments]
    for part, game in enumerate(games, 1):
        game.headers.update({name: " ".join(value.split()) for name, value in (tags or {}).items()})
        game.headers["Result"] = record.result
        if len(games) > 1:
            game.headers["Part"] = f"{part}/{len(games)}"
    if not first_part:
        ends = [segment.first for segment in segments[1:]] + [len(record.plies) + 1]
        for game, segment, end in zip(games, segments, ends, strict=True):
            _annotate(game, record, segment, end)
        if record.reason:
            lead = {"needs_attention": "doubt: ", "result_needed": "result needed: "}.get(record.status, "")
            _remark(games[-1].end(), lead + record.reason)
    return "\n\n".join(game.accept(chess.pgn.StringExporter(columns=None)) for game in games) + "\n"


def _moves(record: Record, segment: Segment) -> chess.pgn.Game:
    game = chess.pgn.Game()
    game.setup(chess.Board(segment.start_fen, chess960=record.chess960))
    node: chess.pgn.GameNode = game
    for ply in segment.plies:
        node = node.add_variation(chess.Move.from_uci(ply.uci))
        if ply.clock is not None:
            node.set_clock(round(ply.clock, 1))
    return game


def _annotate(game: chess.pgn.Game, record: Record, segment: Segment, end: int) -> None:
    """Add a segment's doubts and times, and the notices and unplayable plies that come before the ply at `end`."""
    nodes: list[chess.pgn.GameNode] = [game, *game.mainline()]
    for node, ply in zip(nodes[1:], segment.plies, strict=True):
        if ply.doubt and not record.signed:  # first, for readers that join a move's comments into one
            node.comments.insert(0, _as_comment(f"doubt: {ply.doubt}"))
        if ply.elapsed is not None:
            node.set_emt(round(ply.elapsed, 1))
    for notice in record.notices:
        if segment.first <= (at := min(notice.ply, len(record.plies))) < end and not (notice.doubt and record.signed):
            _remark(nodes[min(at - segment.first, len(nodes) - 1)], "doubt: " * notice.doubt + notice.text)
    for index in range(segment.first + len(segment.plies), min(end, len(record.plies))):
        ply = record.plies[index]
        if ply.kind == "position":
            _remark(nodes[-1], "play went on from a position set by the arbiter")
        else:
            why = ply.doubt or "played in an illegal position"
            _remark(nodes[-1], "doubt: " * (not record.signed) + f"{record.label(index)}: {why}")


def _remark(node: chess.pgn.GameNode, text: str) -> None:
    node.comments.append(_as_comment(text))


def _as_comment(text: str) -> str:
    return " ".join(text.replace("{", "(").replace("}", ")").split())
