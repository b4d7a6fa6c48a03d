"""The positions to learn from, each with the trunk's views of it and the line played, and an engine's line for some.

Both are files of fixed-size records that only grow, so a run that was stopped goes on from the last whole record.
"""

import logging
import random
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import chess
import chess.engine
import numpy as np
from numpy.typing import NDArray

from ....game.errors import BoardcastError
from ...moves.diffusion.sequence import LENGTH, MOVES, encode_line, placement
from ...moves.diffusion.views import trunk_inputs
from ...moves.encoding import HISTORY, PACES
from ...moves.model import LINE_PLIES
from ..moves.games import RatedGame
from ..networks.human import WIDTH
from .encoders import Encoder

log = logging.getLogger(__name__)

POSITIONS_PER_GAME = 6
BARE_SHARE = 0.1
"""Of positions, those that come with no history, as a FEN does."""
FEATURE_SCALE = 32
"""Features are kept as bytes. The trunk's stay within 4 of zero."""
RECORDS_PER_REPORT = 5000

RECORD = np.dtype(
    [
        ("features", np.int8, (2, 64, WIDTH)),
        ("policies", np.float16, (2, len(MOVES))),
        ("placement", np.int8, 64),
        ("ratings", np.float32, 2),
        ("pace", np.int8),
        ("tokens", np.int16, LENGTH),
    ]
)
ENGINE_RECORD = np.dtype([("tokens", np.int16, LENGTH)])


class Example(NamedTuple):
    game: RatedGame
    board: chess.Board
    line: list[chess.Move]


def examples(games: Iterable[RatedGame], seed: int) -> Iterator[Example]:
    """A few positions of each game, game by game."""
    rng = random.Random(seed)
    for game in games:
        moves, board = game.moves(), chess.Board()
        for ply in sorted(rng.sample(range(len(moves)), min(POSITIONS_PER_GAME, len(moves)))):
            for move in moves[len(board.move_stack) : ply]:
                board.push(move)
            history = 0 if rng.random() < BARE_SHARE else HISTORY
            yield Example(game, board.copy(stack=history), moves[ply : ply + LINE_PLIES])


def encode(source: Iterable[Example], count: int, path: Path, encoder: Encoder, batch: int) -> NDArray[np.void]:
    """RECORDs of the first `count` examples."""
    wanted = islice(source, _whole_records(path, RECORD, count), count)
    batches = iter(lambda: list(islice(wanted, batch)), [])
    return _stored((_records(some, encoder) for some in batches), path, RECORD, "Encoded")[:count]


def label(source: Iterable[Example], count: int, path: Path, program: str, depth: int) -> NDArray[np.void]:
    """ENGINE_RECORDs of the first `count` examples: the engine's best line."""
    wanted = islice(source, _whole_records(path, ENGINE_RECORD, count), count)
    try:
        with chess.engine.SimpleEngine.popen_uci(program) as engine:
            records = (_engine_record(engine, example.board, depth) for example in wanted)
            return _stored(records, path, ENGINE_RECORD, "Labelled")[:count]
    except (OSError, chess.engine.EngineError) as error:
        raise BoardcastError(f"{program}: not a working UCI engine ({str(error) or 'no answer'})") from error


def _records(batch: list[Example], encoder: Encoder) -> NDArray[np.void]:
    inputs = [trunk_inputs(board, *game.ratings(board.turn), game.pace) for game, board, _ in batch]
    views = encoder({name: np.concatenate([one[name] for one in inputs]) for name in inputs[0]})
    records = np.empty(len(batch), RECORD)
    records["features"] = np.rint(views.features * FEATURE_SCALE).clip(-127, 127)
    records["policies"] = views.policies
    records["placement"] = [placement(board, board.turn) for _, board, _ in batch]
    records["ratings"] = [game.ratings(board.turn) for game, board, _ in batch]
    records["pace"] = [PACES.index(game.pace) for game, _, _ in batch]
    records["tokens"] = [encode_line(board, line) for _, board, line in batch]
    return records


def _engine_record(engine: chess.engine.SimpleEngine, board: chess.Board, depth: int) -> NDArray[np.void]:
    line = engine.analyse(board, chess.engine.Limit(depth=depth), info=chess.engine.INFO_PV).get("pv", [])
    return np.array([(encode_line(board, line),)], ENGINE_RECORD)


def _whole_records(path: Path, kind: np.dtype, most: int) -> int:
    """How many the file holds, once any half-written one is cut off."""
    with path.open("ab") as file:
        count = file.tell() // kind.itemsize
        file.truncate(count * kind.itemsize)
    return min(count, most)


def _stored(batches: Iterable[NDArray[np.void]], path: Path, kind: np.dtype, verb: str) -> NDArray[np.void]:
    try:
        with path.open("ab") as file:
            for records in batches:
                file.write(records.tobytes())
                if (count := file.tell() // kind.itemsize) % RECORDS_PER_REPORT < len(records):
                    log.info("%s %d positions", verb, count)
    except OSError as error:
        raise BoardcastError(f"{path}: {error.strerror}") from error
    if not path.stat().st_size:
        raise BoardcastError("none of the games can be played through")
    return np.memmap(path, kind, "r")
