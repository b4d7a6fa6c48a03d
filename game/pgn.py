"""A record as PGN that any reader accepts: only legal moves stand as moves, and the rest is said in comments."""

from collections.abc import Mapping

import chess
import chess.pgn

from .record import Record, Segment


def to_pgn(record: Record, tags: Mapping[str, str] | None = None) -> str:
    """One PGN game for each legal segment: after a gap or an illegal move, a continuation with a FEN tag."""
    segments = record.segments()
    ends = [segment.first for segment in segments[1:]] + [len(record.plies) + 1]
    games = [_game(record, segment, end) for segment, end in zip(segments, ends, strict=True)]
    for part, game in enumerate(games, 1):
        game.headers.update({name: " ".join(value.split()) for name, value in (tags or {}).items()})
        game.headers["Result"] = record.result
        if len(games) > 1:
            game.headers["Part"] = f"{part}/{len(games)}"
    if record.reason:
        lead = {"needs_attention": "doubt: ", "result_needed": "result needed: "}.get(record.status, "")
        _remark(games[-1].end(), lead + record.reason)
    return "\n\n".join(game.accept(chess.pgn.StringExporter(columns=None)) for game in games) + "\n"


def _game(record: Record, segment: Segment, end: int) -> chess.pgn.Game:
    """A segment's moves, with the notices and unplayable plies that come before the ply at `end`."""
    game = chess.pgn.Game()
    game.setup(chess.Board(segment.start_fen, chess960=record.chess960))
    nodes: list[chess.pgn.GameNode] = [game]
    for ply in segment.plies:
        nodes.append(node := nodes[-1].add_variation(chess.Move.from_uci(ply.uci)))
        if ply.doubt:  # first, for readers that join a move's comments into one
            _remark(node, f"doubt: {ply.doubt}")
        if ply.elapsed is not None:
            node.set_emt(round(ply.elapsed, 1))
    for notice in record.notices:
        if segment.first <= (at := min(notice.ply, len(record.plies))) < end:
            _remark(nodes[min(at - segment.first, len(nodes) - 1)], "doubt: " * notice.doubt + notice.text)
    for index in range(segment.first + len(segment.plies), min(end, len(record.plies))):
        ply = record.plies[index]
        _remark(nodes[-1], f"doubt: {record.label(index)}: {ply.doubt or 'played in an illegal position'}")
    return game


def _remark(node: chess.pgn.GameNode, text: str) -> None:
    node.comments.append(" ".join(text.replace("{", "(").replace("}", ")").split()))
