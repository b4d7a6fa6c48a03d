"""Stockfish's evaluations of whole games, which the review is compared with. They are kept in a file between runs."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import chess
import chess.engine
from boardcast.game.advice import Evaluation
from boardcast.game.review.judgement import Judgement, chances_of_centipawns, judge, lost_chances

SCREENING_DEPTH = 10
SUSPECT_LOSS = 0.08
"""A move is searched deeply if it seems to lose this much, which is about half a blunder."""
MAX_NODES = 1_000_000


class ReferenceGame:
    """One game's evaluations: shallow for every position, and at `depth` around each move that may be a blunder."""

    def __init__(self, moves: Sequence[chess.Move], engine: chess.engine.SimpleEngine, depth: int, file: Path) -> None:
        self._moves = moves
        self._engine = engine
        self._depth = depth
        self._file = file
        self._searches: dict[str, dict] = json.loads(file.read_text()) if file.exists() else {}

    def judgements(self, also_check: Iterable[int] = ()) -> list[Judgement | None]:
        """Judge every move. The plies in `also_check` are searched deeply even if they look sound."""
        requested = set(also_check)
        judgements: list[Judgement | None] = []
        # Going backwards lets the engine's hash table carry what came of a move to the position before it.
        for ply in reversed(range(len(self._moves))):
            mover = ply % 2 == 0
            after = self._evaluate(ply + 1, SCREENING_DEPTH)
            before = self._evaluate(ply, SCREENING_DEPTH)
            is_suspect = lost_chances(before, after, mover) >= SUSPECT_LOSS or judge(before, after, mover) == "blunder"
            if is_suspect or ply in requested:
                after = self._evaluate(ply + 1, self._depth)
                before = self._evaluate(ply, self._depth)
            judgements.append(judge(before, after, mover))

        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.write_text(json.dumps(self._searches))
        return judgements[::-1]

    def _evaluate(self, plies: int, depth: int) -> Evaluation:
        key = f"{plies}:{depth}"
        if key not in self._searches:
            board = chess.Board()
            for move in self._moves[:plies]:
                board.push(move)
            info = self._engine.analyse(board, chess.engine.Limit(depth=depth, nodes=MAX_NODES), game=self)
            assert "score" in info
            score = info["score"].white()
            centipawns = score.score()
            chances = float(score > chess.engine.Cp(0)) if centipawns is None else chances_of_centipawns(centipawns)
            self._searches[key] = {"score": chances, "centipawns": centipawns, "mate": score.mate()}
        return Evaluation(**self._searches[key], source="Stockfish")
