"""What to try at each reading: legal moves first, and the rarer explanations only while the picture needs them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import chess
import numpy as np

from . import detours, restarts, starts
from .advance import advance
from .beam import FAMILY_SPAN, SPAN, Beam, Hypothesis
from .evidence import Evidence
from .hindsight import reconsidered
from .history import Moment, Step
from .illegal import illegal_moves
from .orders import Prior
from .reading import EMPTY, ORIENTATIONS
from .repairs import repairs
from .restarts import Circumstances

LEADERS = 3
"""How many of the best hypotheses may take a detour."""
LEAST_JUMP = 4
"""A position is read afresh from the picture only if so many squares disagree with every history."""
MOST_HIDDEN_FOR_JUMP, MOST_HIDDEN_FOR_REPAIR = 6, 2


class Search:
    def __init__(self, evidence: Evidence, first: Step | None, prior: Prior | None) -> None:
        self.beam = Beam(evidence)
        self.anchor: Hypothesis | None = None
        """The hypothesis last confirmed. It is never dropped, so the game is found again after any upset."""
        self._evidence, self._first, self._prior = evidence, first, prior
        self._begun = self._corrected = False

    def update(self, moment: Moment, circumstances: Circumstances) -> None:
        beam = self.beam
        if not self._begun or (self.anchor is None and self._is_adrift()):
            self._begin(moment, circumstances)
        else:
            beam.rescore(moment)
            is_news, self._corrected = self._evidence.is_news or self._corrected, False
            if not (self._evidence.changed.any() or (is_news and beam.room(beam.best))):
                return beam.prune(self.anchor)
        advance(beam, beam.ranked())
        self._offer(chain.from_iterable(detours.takebacks(beam, each, self._prior) for each in self._leaders()))
        if self._suspects() or circumstances.new_camera or self._is_far_fetched():
            self._explain(circumstances)
        if self.anchor:
            self.anchor = beam.current(self.anchor)
        beam.prune(self.anchor)

    def take_over(self, lines: Sequence[Hypothesis], moment: Moment) -> None:
        """The first line is the anchor."""
        self.beam.reset(lines)
        self.anchor, self.beam.moment, self._begun = self.beam.current(lines[0]), moment, True

    def go_on_from(self, anchor: Hypothesis, tip: Step, orientation: int) -> None:
        """Drop every history for one that a person has set."""
        self.anchor = anchor = replace(anchor, tip=tip, orientation=orientation, undone=-1, summit=None, forks=())
        anchor.seen, self._corrected = anchor.in_picture(tip.cells), True
        self.beam.reset([anchor])

    def reconsider(self, placer: starts.Placer | None) -> None:
        """Let all that has been seen since correct a position that the best hypothesis read from one picture."""
        best = self.beam.best
        if best.tip.kind != "illegal" and not best.tip.kinds_known and (found := reconsidered(best.tip, placer)):
            better = self.beam.recast(best, found[0], 0.0)
            if math.isfinite(better.score):
                self.beam.supplant(best, better)
                self.anchor = better if self.anchor is best else self.anchor

    def _begin(self, moment: Moment, circumstances: Circumstances) -> None:
        beam, light = self.beam, circumstances.far_left_light
        beam.moment, self._begun = moment, True
        root = self._first or Step(None, "start", chess.Board(), moment)
        laid = [Hypothesis(0.0, root, each, np.zeros(64, np.int8)) for each in range(len(ORIENTATIONS))]
        for hypothesis in laid:
            hypothesis.seen = hypothesis.in_picture(root.cells)
        self._evidence.drop_changes()
        if self._first is None:
            return beam.reset(restarts.new_games(beam, laid[0], 0, light, cost=0))
        for hypothesis in laid:
            hypothesis.score = beam.fit(hypothesis) - starts.orientation_cost(hypothesis.orientation, light)
        beam.reset(laid)
        self.anchor = beam.best

    def _is_far_fetched(self) -> bool:
        """Whether the best hypothesis fits only by claiming something rare, so that other rare things deserve a try."""
        tip = self.beam.best.tip
        return tip.kind == "illegal" or (tip.moment is self.beam.moment and tip.leap > 2)

    def _is_adrift(self) -> bool:
        """Before any game is confirmed, a history is worth nothing once the board has left it far behind."""
        evidence = self._evidence
        added = (evidence.latest.argmax(1) != EMPTY).sum() - (self.beam.best.tip.cells != EMPTY).sum()
        return bool(evidence.changed.any() and (added >= 2 or self._suspects() > 10))

    def _explain(self, circumstances: Circumstances) -> None:
        beam, evidence, light = self.beam, self._evidence, circumstances.far_left_light
        base, hidden = self.anchor or beam.best, 64 - evidence.visible.sum()
        next_game = base.game + 1 if self.anchor else base.game
        self._offer(chain.from_iterable(detours.signals(beam, each) for each in self._leaders()))
        if self._suspects() >= 2 or circumstances.new_camera:
            self._offer(detours.turns(beam, base, light, new_camera=circumstances.new_camera))
            self._offer(detours.reflections(beam, base, light))
        if self._suspects() >= 2 or self._is_far_fetched():
            self._offer(chain.from_iterable(detours.rewinds(beam, each) for each in self._leaders()))
            self._offer(restarts.new_games(beam, base, next_game, light, restarts.NEW_GAME_COST))
        if self._strays() and evidence.changed.any() and hidden <= MOST_HIDDEN_FOR_REPAIR:
            self._offer(repairs(beam, base))
        if not self._strays() and self._suspects() < (3 if hidden else 2):
            return  # a piece or two in the air
        if self._suspects() and evidence.changed.any():
            advance(beam, [each for each in self._leaders() if each.family == beam.best.family], wide=True)
        joining, in_view = self.anchor is None, hidden <= MOST_HIDDEN_FOR_JUMP
        # Pieces that only vanish are being put away.
        strays = evidence.strays(beam.seen(base)).sum() + circumstances.interrupted
        far_off = self._suspects(base) >= LEAST_JUMP and strays >= 2
        if in_view and self._suspects() >= 2 and (joining or far_off):
            new_game = next_game if joining or circumstances.fresh_start else None
            self._offer(restarts.jumps(beam, base, circumstances, new_game=new_game, joining=joining))
        if self._suspects():
            self._offer(chain.from_iterable(illegal_moves(beam, each) for each in self._leaders()))

    def _offer(self, hypotheses: Iterable[Hypothesis]) -> None:
        """Admit the detours that come near enough, and try legal moves after each."""
        offered, least = list(hypotheses), self.beam.best.score - FAMILY_SPAN - SPAN
        if admitted := self.beam.admit(each for each in offered if each.score > least):
            advance(self.beam, admitted)

    def _leaders(self) -> list[Hypothesis]:
        """The best few, and the best that claim nothing new at this reading, and the anchor."""
        ranked = self.beam.ranked()
        standing = [each for each in ranked if each.tip.moment is not self.beam.moment]
        anchor = [self.beam.current(self.anchor)] if self.anchor else []
        return list(dict.fromkeys(ranked[: LEADERS - 1] + standing[: LEADERS - 1] + anchor))

    def _suspects(self, hypothesis: Hypothesis | None = None) -> int:
        seen = self.beam.seen(hypothesis or self.beam.best)
        return int((self._evidence.suspects(seen) & self._evidence.visible).sum())

    def _strays(self) -> int:
        return int((self._evidence.strays(self.beam.seen(self.beam.best)) & self._evidence.visible).sum())
