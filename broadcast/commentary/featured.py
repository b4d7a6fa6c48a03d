"""Chooses the board that a stream should show. The server chooses, so that all of a stream's overlays agree."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ...game.advice import Advice
from ..schemas.commentary import Featured
from ..schemas.messages import BoardState
from .reasons import divided_text, time_troubles, trap_ahead

CUT_NOTICE = 4.0
"""Seconds between a choice and its cut: time for every overlay to hear of it."""
TAKE_NOTICE = 1.0
"""The same for a commentator's choice, which should feel immediate."""
TAKE_STAY = 60.0
"""Seconds for which a commentator's choice stays on screen, at least."""
LEAST_STAY = 30.0
"""Seconds for which a game in play stays on screen, at least."""
RESULT_STAY = 12.0
"""Seconds for which a game that ends on screen stays there."""
MARGIN = 1.0
"""How much more interesting another board must be. The margin falls to zero over `MARGIN_DECAY` seconds."""
MARGIN_DECAY = 600.0
FADE_SECONDS = 90.0
"""Seconds in which the interest of a move, or of a swing of the evaluation, falls to about a third."""


def _faded(since: float, now: float) -> float:
    """The fraction of its interest that something from the time `since` still has."""
    return math.exp(-max(0.0, now - since) / FADE_SECONDS)


def _is_playing(state: BoardState) -> bool:
    return state.record is not None and state.record.is_open and not state.lineup.is_outdated


def _talking_points(advice: Advice) -> float:
    """Points for traps, most at the mover's rating, and for a position that divides weak and strong players."""
    traps = [move.probability for suggestion in advice.ladder for move in suggestion.moves if move.trap]
    points = 2 * max(traps, default=0.0)
    trap = trap_ahead(advice)
    if trap is not None:
        points += 2 * trap.probability
    if divided_text(advice) is not None:
        points += 0.5
    return points


def interest(state: BoardState, now: float) -> float:
    """Score a board by what this audience sees of it now. Any game in play beats any that is not."""
    if not state.record or state.lineup.is_outdated:
        return -2.5 if state.lineup.waiting else -3.0
    if not _is_playing(state):
        return -2.0

    plies = state.record.plies
    points = 1 / state.board  # The leaders sit at the top boards.
    if not plies or state.camera.state == "lost" or state.record.status == "needs_attention":
        return points / 2 - 1

    forcing_moves = sum("x" in ply.san or "+" in ply.san for ply in plies[-4:])
    points += (1 + forcing_moves / 2) * _faded(state.since or 0.0, now) + min(len(plies), 40) / 40
    points += 2 * max((trouble.severity for trouble in time_troubles(state, now)), default=0.0)
    if state.advice:
        points += _talking_points(state.advice)
    return points


class _Swing(NamedTuple):
    """A game's latest evaluation, how far the evaluation has recently moved, and when that was measured."""

    score: float
    size: float
    time: float

    def faded(self, now: float) -> float:
        return self.size * _faded(self.time, now)


class FeaturedBoardChooser:
    """Keeps one audience's featured board. Its own choice is updated only when `choose` is called."""

    def __init__(self) -> None:
        self.featured = Featured(board=None, previous=None, since=0.0)
        self.is_held = False
        self._is_taken = False
        """Whether a commentator chose the featured board."""
        self._points: dict[int, float] = {}
        self._last_playing = 0.0
        """When the featured board was last seen in play."""
        self._swings: dict[tuple[int, int], _Swing] = {}
        """By board and game."""

    def ranked(self, boards: Iterable[int]) -> list[int]:
        """The boards by their interest at the last choice, the highest first."""
        return sorted(boards, key=lambda board: -self._points.get(board, -math.inf))

    def take(self, board: int, now: float, *, hold: bool) -> None:
        """Cut to a commentator's choice. With `hold`, stay there until the next call."""
        on_screen = self.featured.board if now >= self.featured.since else self.featured.previous
        if on_screen in (None, board):
            self.featured = Featured(board=board, previous=board, since=now)
        else:
            self.featured = Featured(board=board, previous=on_screen, since=now + TAKE_NOTICE)
        self.is_held = hold
        self._is_taken = True

    def cancel_cut_from(self, board: int, now: float) -> None:
        """Stay on a board if the server has announced a cut away from it."""
        if now < self.featured.since and self.featured.previous == board and not self._is_taken:
            self.featured = Featured(board=board, previous=board, since=now)

    def choose(self, boards: Iterable[BoardState], now: float, *, may_cut: bool = True) -> Featured:
        """Rank the boards, and announce a cut if one is due."""
        states = {state.board: state for state in boards}
        swings = self._update_swings(states.values(), now)
        points = {board: interest(state, now) + 8 * swings.get(board, 0.0) for board, state in states.items()}
        self._points = points
        best = max(points, key=points.__getitem__, default=None)

        shown = self.featured.board
        stayed = now - self.featured.since
        was_clock_set_back = stayed < -CUT_NOTICE - 1
        if shown is None or shown not in states or best is None or was_clock_set_back:
            self.is_held = self.is_held and shown in states
            self._is_taken = self.is_held
            self._last_playing = min(self._last_playing, now)
            board = shown if self.is_held else best
            self.featured = Featured(board=board, previous=board, since=now)
            return self.featured

        if _is_playing(states[shown]):
            self._last_playing = now
            margin = MARGIN * max(0.0, 1 - stayed / MARGIN_DECAY)
            should_cut = stayed >= LEAST_STAY and points[best] > points[shown] + margin
        else:
            should_cut = stayed >= 0 and now - self._last_playing >= RESULT_STAY and points[best] > points[shown]
        is_kept = self.is_held or (self._is_taken and stayed < TAKE_STAY)
        if should_cut and may_cut and not is_kept:
            self.featured = Featured(board=best, previous=shown, since=now + CUT_NOTICE)
            self._is_taken = False
        return self.featured

    def _update_swings(self, states: Iterable[BoardState], now: float) -> dict[int, float]:
        """Record the evaluations of the games in play. Returns each board's recent swing."""
        earlier = self._swings
        self._swings = {}
        for state in states:
            if not state.record or not _is_playing(state):
                continue

            key = state.board, state.record.game
            if state.advice and state.advice.evaluation:
                score = state.advice.evaluation.score
                before = earlier.get(key, _Swing(score, 0.0, now))
                self._swings[key] = _Swing(score, max(before.faded(now), abs(score - before.score)), now)
            elif key in earlier:
                self._swings[key] = earlier[key]
        return {board: swing.faded(now) for (board, _), swing in self._swings.items()}
