"""Reads the games in a PGN text as records."""

import re
from typing import NamedTuple, get_args

import chess
import chess.pgn

from ..game import rules
from ..game.errors import BoardcastError
from ..game.record import Ply, Record, Result
from .pgn_files import parse_games

POSITION_TAGS = ("FEN", "SetUp", "Variant", "Part", "Incomplete", "Result")
"""The tags that a record holds in its own fields, and that `to_pgn` writes from them."""
DOUBT_PREFIX = "doubt: "
INTERRUPTION = re.compile(r"(?:doubt: )?\d+\.+ (?P<move>\S+): (?P<why>.*)")
"""The comment in which `to_pgn` tells of a gap or an illegal move."""
SET_POSITION = "play went on from a position"
COMMAND = re.compile(r"\[%[^\]]*\]")


class TaggedRecord(NamedTuple):
    """A game with its PGN tags, such as the players and the date."""

    record: Record
    tags: dict[str, str]


def read_records(pgn: str, origin: str) -> list[TaggedRecord]:
    """Return each game's main line, clock times and doubts. The parts that `to_pgn` splits a game into are joined.

    Raises BoardcastError, with a message that starts with `origin`, for a bad move or if there is no game.
    """
    games: list[list[chess.pgn.Game]] = []
    for game in parse_games(pgn, origin):
        if games and _continues(games[-1][-1], game):
            games[-1].append(game)
        elif game.variations or _tags_of(game) or "FEN" in game.headers or "Part" in game.headers:
            games.append([game])
    if not games:
        raise BoardcastError(f"{origin}: there is no game in it")

    records: list[TaggedRecord] = []
    for number, parts in enumerate(games, 1):
        place = origin if len(games) == 1 else f"{origin}, game {number}"
        records.append(TaggedRecord(_record(parts, number, place), _tags_of(parts[0])))
    return records


def _continues(earlier: chess.pgn.Game, later: chess.pgn.Game) -> bool:
    part = re.fullmatch(r"(\d{1,4})/(\d+)", earlier.headers.get("Part", ""))
    if part is None:
        return False
    return later.headers.get("Part") == f"{int(part[1]) + 1}/{part[2]}" and _tags_of(earlier) == _tags_of(later)


def _tags_of(game: chess.pgn.Game) -> dict[str, str]:
    """Return the tags that say something: not `?`, nor `????.??.??`."""
    return {name: value for name, value in game.headers.items() if name not in POSITION_TAGS and value.strip("?. ")}


def _record(parts: list[chess.pgn.Game], number: int, origin: str) -> Record:
    start = _start_of(parts[0], origin)
    plies: list[Ply] = []
    for index, part in enumerate(parts):
        board = _start_of(part, origin)
        if index > 0:
            plies.append(_interruption(parts[index - 1], board.fen()))
        for node in part.mainline():
            if not node.move:
                raise BoardcastError(f"{origin}: move {board.fullmove_number} is a null move (--), not a move")
            plies.append(_play(board, node))

    record = Record(game=number, start_fen=start.fen(), chess960=start.chess960, plies=tuple(plies))
    record = record.with_all_settled()
    result = parts[-1].headers["Result"].replace("½", "1/2").replace(" ", "")
    ending = rules.ending(record)
    if ending is not None and result in ("*", ending.result):
        return record.with_result(ending.result, ending.code)
    for known in get_args(Result):
        if result == known and known != "*":
            return record.with_status("finished", result=known).model_copy(update={"reason_code": "arbiter"})
    return record


def _start_of(game: chess.pgn.Game, origin: str) -> chess.Board:
    board = game.board()
    if type(board) is not chess.Board:
        raise BoardcastError(f"{origin}: only chess and Chess960 are known, not {game.headers['Variant']}")
    if board.status() & (chess.Status.MISSING_KING | chess.Status.TOO_MANY_KINGS):
        raise BoardcastError(f"{origin}: each side needs one king in the position {board.fen()}")
    return board


def _play(board: chess.Board, node: chess.pgn.ChildNode) -> Ply:
    """Play a node's move on the board, and return it as a ply."""
    doubts = [text for text in _comments(node) if text.startswith(DOUBT_PREFIX) and not INTERRUPTION.fullmatch(text)]
    uci = board.uci(node.move)
    san = board.san_and_push(node.move)
    doubt = doubts[0].removeprefix(DOUBT_PREFIX) if doubts else None
    return Ply(uci=uci, san=san, fen=board.fen(), clock=node.clock(), elapsed=node.emt(), doubt=doubt)


def _interruption(earlier: chess.pgn.Game, fen: str) -> Ply:
    """Return the ply that leads from the end of one part to the position that the next starts from."""
    for text in _comments(earlier.end()):
        if text.startswith(SET_POSITION):
            return Ply(kind="position", fen=fen)
        match = INTERRUPTION.fullmatch(text)
        if match is None:
            continue
        uci = "".join(re.findall(r"[a-h][1-8]", match["move"]))
        if len(uci) == 4:
            return Ply(kind="illegal", uci=uci, san=match["move"], fen=fen, doubt=match["why"])
        return Ply(kind="gap", fen=fen, doubt=match["why"])
    return Ply(kind="gap", fen=fen, doubt="the PGN leaves moves out here")


def _comments(node: chess.pgn.GameNode) -> list[str]:
    return [" ".join(COMMAND.sub("", comment).split()) for comment in node.comments]
