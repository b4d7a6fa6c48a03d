"""Analyses a whole game for its review: a quick pass over every position, and effort only where it matters."""

from collections.abc import Callable, Sequence
from typing import Protocol

import chess

from ....game.advice import Evaluation, NamedMove, Scale
from ....game.errors import BoardcastError
from ....game.record import Record
from ....game.review.analysis import (
    SHARE_RATINGS,
    CandidateMove,
    GameAnalysis,
    analysis_key,
    legal_ply_indexes,
    mover_of,
)
from ....game.review.judgement import INACCURACY_LOSS, MISTAKE_LOSS, judge, lost_chances, mating_side, winning_chances
from ....game.review.turning_points import RARE_SHARE, error_cost
from ..uci_client import MAX_LINE_PLIES
from .protocol import Effort, MoveShares, PositionWithHistory

MAX_PLIES = 1000
SWING = INACCURACY_LOSS
"""The positions before and after a move are searched deeply if their chances differ by this much, either way."""
EXAMINED_ERRORS = 6
"""The alternatives are examined for this many of each player's costliest errors."""
EXAMINED_GOOD_MOVES = 3
"""And for this many of each player's best moves that people may miss."""
SCREENING_RATING = 900
"""A move that many players of this rating find earns nobody praise."""
POPULAR_SHARE = 0.04
"""An alternative is examined if this share of players choose it at some rating."""
MAX_ALTERNATIVES = 6

# How far the work has got when each of its first three stages ends.
QUICK_PASS_DONE = 0.15
DEEP_PASS_DONE = 0.5
SCREENING_DONE = 0.6


class PositionAnalyzer(Protocol):
    """The part of an `Analyzer` that a game's analysis needs. A server has each call answered in another process."""

    @property
    def engine_name(self) -> str | None: ...

    def search(self, board: chess.Board, effort: Effort) -> Evaluation | None: ...

    def move_shares(self, board: chess.Board, ratings: Sequence[int], scale: Scale) -> MoveShares: ...


def require_reviewable(record: Record) -> None:
    """Raise BoardcastError if a game has no legal move, or is too long."""
    if len(record.plies) > MAX_PLIES:
        raise BoardcastError(f"a review takes at most {MAX_PLIES // 2} moves")
    if not any(ply.kind == "move" for ply in record.plies):
        raise BoardcastError("the game has no move to review")


class GameAnalyzer:
    """The analysis of one game. `on_progress` gets the share of the work that is done, from 0 to 1."""

    def __init__(
        self, record: Record, analyzer: PositionAnalyzer, on_progress: Callable[[float], None] = lambda _: None
    ) -> None:
        require_reviewable(record)
        self._record = record
        self._analyzer = analyzer
        self._on_progress = on_progress
        self._plies = legal_ply_indexes(record)

    def analyze(self, scale: Scale) -> GameAnalysis:
        """Evaluate the game, and examine the alternatives where a move may be worth a lesson at some rating."""
        evaluations = self.evaluate()
        costs: dict[int, float] = {}
        best_moves: dict[int, Evaluation] = {}
        for index in self._plies:
            before = evaluations[index]
            after = evaluations[index + 1]
            if before is None or after is None or not before.line:
                continue
            mover = mover_of(self._record, index)
            if judge(before, after, mover) is not None:
                costs[index] = error_cost(before, after, mover)
            elif before.line[0].uci == self._record.plies[index].uci:
                best_moves[index] = before

        errors = sorted((index for index in costs if costs[index] > 0), key=lambda index: -costs[index])
        examined = self._first_of_each_side(errors, EXAMINED_ERRORS)
        examined += self._first_of_each_side(self._hard_to_find(best_moves, scale), EXAMINED_GOOD_MOVES)

        candidates: dict[int, tuple[CandidateMove, ...]] = {}
        for done, index in enumerate(sorted(examined)):
            self._report(SCREENING_DONE, 1, done / len(examined))
            before = evaluations[index]
            after = evaluations[index + 1]
            assert before is not None and after is not None
            candidates[index] = self._candidates(index, before, after, scale)
        return GameAnalysis(
            key=analysis_key(self._record, scale),
            engine=self._analyzer.engine_name,
            scale=scale,
            evaluations=tuple(evaluations),
            candidates=candidates,
        )

    def evaluate(self) -> list[Evaluation | None]:
        """Return an evaluation for the start, and one after each ply. Every error rests on two deep searches."""
        positions = len(self._record.plies) + 1
        searched: list[Evaluation | None] = []
        for count in range(positions):
            self._report(0, QUICK_PASS_DONE, count / positions)
            searched.append(self._analyzer.search(self._board(count), "quick"))

        deep: set[int] = set()
        while True:
            evaluations = self._with_hindsight(searched)
            # A deeper value may open a swing to its neighbour, so this goes on until no new one shows.
            unsure = sorted((self._around_swings(searched) | self._around_swings(evaluations)) - deep)
            if not unsure:
                return evaluations
            is_first_pass = not deep
            for done, count in enumerate(unsure):
                if is_first_pass:
                    self._report(QUICK_PASS_DONE, DEEP_PASS_DONE, done / len(unsure))
                searched[count] = self._analyzer.search(self._board(count), "deep")
            deep.update(unsure)

    def _around_swings(self, evaluations: Sequence[Evaluation | None]) -> set[int]:
        """Return the positions before and after each move that changes the chances, or misses or allows a mate."""
        positions: set[int] = set()
        for index in self._plies:
            before = evaluations[index]
            after = evaluations[index + 1]
            if before is None or after is None:
                continue
            mover = mover_of(self._record, index)
            if abs(lost_chances(before, after, mover)) >= SWING or judge(before, after, mover) is not None:
                positions.update((index, index + 1))
        return positions

    def _with_hindsight(self, searched: Sequence[Evaluation | None]) -> list[Evaluation | None]:
        """Give a position the value of the next one if the move played was the best, or turned out better.

        The next search sees one ply further. So the blame goes to the move that let a tactic happen.
        """
        evaluations = list(searched)
        for index in reversed(self._plies):
            before = evaluations[index]
            after = evaluations[index + 1]
            if before is None or after is None:
                continue
            ply = self._record.plies[index]
            mover = mover_of(self._record, index)
            was_best = bool(before.line) and before.line[0].uci == ply.uci
            if was_best or lost_chances(before, after, mover) < 0:
                evaluations[index] = _one_ply_earlier(after, NamedMove(uci=ply.uci, san=ply.san), mover)
        return evaluations

    def _hard_to_find(self, best_moves: dict[int, Evaluation], scale: Scale) -> list[int]:
        """Return the best moves in whose place weak players mostly choose a mistake, the rarest first."""
        shares: dict[int, float] = {}
        for done, (index, before) in enumerate(best_moves.items()):
            self._report(DEEP_PASS_DONE, SCREENING_DONE, done / len(best_moves))
            mover = mover_of(self._record, index)
            if winning_chances(before, mover) < MISTAKE_LOSS:
                continue

            board = self._board(index)
            moves = self._analyzer.move_shares(board, [SCREENING_RATING], scale).moves
            played = self._record.plies[index].uci
            (share,) = moves[played]
            usual = max(moves, key=lambda uci: moves[uci])
            if share > RARE_SHARE or usual == played:
                continue

            board.push_uci(usual)
            after = self._analyzer.search(board, "quick")
            if after is not None and lost_chances(before, after, mover) >= MISTAKE_LOSS:
                shares[index] = share
        return sorted(shares, key=lambda index: shares[index])

    def _candidates(self, index: int, before: Evaluation, after: Evaluation, scale: Scale) -> tuple[CandidateMove, ...]:
        """Judge the best move, the move played and the popular ones, and return them with the best first."""
        board = self._board(index)
        mover = board.turn
        shares = self._analyzer.move_shares(board, SHARE_RATINGS, scale).moves
        best = before.line[0].uci
        outcomes = {best: before.model_copy(update={"line": before.line[1:]})}
        outcomes.setdefault(self._record.plies[index].uci, after)

        popular = [uci for uci in shares if max(shares[uci]) >= POPULAR_SHARE and uci not in outcomes]
        popular.sort(key=lambda uci: -max(shares[uci]))
        for uci in popular[:MAX_ALTERNATIVES]:
            board.push_uci(uci)
            outcome = self._analyzer.search(board, "quick")
            # A quick search may refute a move, but it is too short to vouch for one.
            if outcome is not None and judge(before, outcome, mover) != "blunder":
                outcome = self._analyzer.search(board, "deep")
            board.pop()
            if outcome is not None:
                outcomes[uci] = outcome

        ranked = sorted(outcomes, key=lambda uci: (uci != best, lost_chances(before, outcomes[uci], mover)))
        return tuple(
            CandidateMove(
                uci=uci,
                san=board.san(board.parse_uci(uci)),
                shares=shares[uci],
                judgement=judge(before, outcomes[uci], mover),
                reply=next(iter(outcomes[uci].line), None),
            )
            for uci in ranked
        )

    def _first_of_each_side(self, plies: Sequence[int], count: int) -> list[int]:
        chosen: list[int] = []
        for colour in chess.COLORS:
            chosen += [index for index in plies if mover_of(self._record, index) == colour][:count]
        return chosen

    def _board(self, count: int) -> chess.Board:
        """Return the position after so many plies, with its history."""
        so_far = self._record.model_copy(update={"plies": self._record.plies[:count]})
        return PositionWithHistory.of(so_far).board()

    def _report(self, start: float, end: float, share: float) -> None:
        self._on_progress(start + (end - start) * share)


def _one_ply_earlier(after: Evaluation, move: NamedMove, mover: chess.Color) -> Evaluation:
    """Return the evaluation of the position from which the best move leads to `after`."""
    mate = after.mate
    if mate is not None and mating_side(after) == mover:
        mate += 1 if mover == chess.WHITE else -1
    centipawns = 0 if mate is None and after.source == "rules" else after.centipawns
    line = (move, *after.line)[:MAX_LINE_PLIES]
    return after.model_copy(update={"mate": mate, "centipawns": centipawns, "line": line})
