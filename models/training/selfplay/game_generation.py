"""Plays a network against itself in many games at once, and turns their moves into training examples."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ...moves.mcts.planes import PLANES
from ...moves.mcts.values import DISCOUNT, value_scale
from .compiled.rules import MAX_MOVES
from .compiled.search import GAME, MAX_GAME_PLIES, NODE, back_up, play_moves, select_leaves, set_up_roots
from .examples import SearchExamples

CANDIDATES = (8, 4, 2)
"""How many root moves share the simulations, in each of the equal phases of sequential halving."""
VALUE_LOGITS = 12
"""How many logits a unit of value adds to a move's prior in the improved policy."""
PRIOR_WEIGHT = 0.8
"""Below 1, so that the policy does not grow sharper without end as it learns from itself."""
UNTRIED_LOGITS = 1.2
"""In the improved policy, an untried move is taken to be this much worse than the position."""
RANDOM_MOVE_SHARE = 0.04
"""How often any of the candidates is played, so that the network also sees what follows a blunder."""
TD_LAMBDA = 0.8
"""How much of a position's value target comes from the later searches of its game, rather than from its own."""

Floats = NDArray[np.float32]
Evaluator = Callable[[NDArray[np.int64], NDArray[np.int16]], tuple[Floats, Floats]]
"""Maps the bitboards and move indices of some positions to their priors and values."""


class _SearchedPly(NamedTuple):
    """The searches of one ply, with a row for each game."""

    examples: SearchExamples
    played_values: Floats
    """What the search expected of the move that was played."""
    game_ended: NDArray[np.bool_]


class SelfPlayGames:
    """Games that go on from one call of `play` to the next. One that ends is replaced, from one of `starts`."""

    def __init__(self, starts: NDArray[np.int64], count: int, simulations: int, rng: np.random.Generator) -> None:
        self._starts = starts
        self._simulations = simulations
        self._rng = rng
        self._games = np.zeros(count, GAME)
        self._trees = np.zeros((count, simulations + 1), NODE)
        self._roots = self._trees[:, 0]
        self._rows = np.arange(count)
        self._restart(self._rows)

    def play(self, evaluate: Evaluator, plies: int) -> SearchExamples:
        """Play some plies of every game, and return an example for each position, ply by ply."""
        searched = [self._play_ply(evaluate) for _ in range(plies)]

        # TD(lambda), on the difference between what a move was expected to give and what it gave.
        # So a bad move that was played to explore does not lower its position's value.
        for ply, following in zip(searched[-2::-1], searched[:0:-1], strict=True):
            surprise = -DISCOUNT * following.examples.values.numpy() - ply.played_values
            ply.examples.values.add_(torch.from_numpy(TD_LAMBDA * surprise * ~ply.game_ended)).clamp_(-1, 1)
        return SearchExamples.join([ply.examples for ply in searched])

    def _play_ply(self, evaluate: Evaluator) -> _SearchedPly:
        planes, indices, network_values = self._simulate(evaluate, 0, self._rows)
        legal = indices >= 0
        prior_logits = np.where(legal, np.log(self._roots["priors"] + 1e-9), -np.inf)
        noise = self._rng.gumbel(size=legal.shape)
        first_candidates = np.argsort(-(prior_logits + noise))[:, : CANDIDATES[0]]

        candidates = first_candidates
        logits = prior_logits
        move_values = np.zeros(legal.shape, np.float32)
        phases = np.array_split(np.arange(1, self._simulations + 1), len(CANDIDATES))
        for count, phase in zip(CANDIDATES, phases, strict=True):
            available = self._roots["move_count"].clip(max=count)
            for turn, simulation in enumerate(phase):
                self._simulate(evaluate, simulation, candidates[self._rows, turn % available])
            move_values = self._move_values(legal, network_values)
            logits = PRIOR_WEIGHT * prior_logits + VALUE_LOGITS * move_values / value_scale(network_values)[:, None]
            candidates = candidates[:, :count]
            ranking = np.argsort(-np.take_along_axis(logits + noise, candidates, 1))
            candidates = np.take_along_axis(candidates, ranking, 1)

        policy = np.exp(logits - logits.max(1, keepdims=True))
        policy /= policy.sum(1, keepdims=True)
        tried_policy = (policy + 1e-9) * (legal & (self._roots["children"] > 0))
        values = np.average(move_values, 1, tried_policy).astype(np.float32)
        examples = SearchExamples(*map(torch.from_numpy, (planes, indices, policy.astype(np.float16), values)))

        random_ranks = self._rng.integers(self._roots["move_count"].clip(max=CANDIDATES[0]))
        is_random = self._rng.random(len(self._rows)) < RANDOM_MOVE_SHARE
        choices = np.where(is_random, first_candidates[self._rows, random_ranks], candidates[:, 0])
        return _SearchedPly(examples, move_values[self._rows, choices], self._advance(choices))

    def _simulate(
        self, evaluate: Evaluator, simulation: int, root_moves: NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int16], Floats]:
        """Run one simulation in every game. Return the leaves' bitboards, move indices and network values."""
        planes = np.empty((len(self._rows), PLANES), np.int64)
        indices = np.empty((len(self._rows), MAX_MOVES), np.int16)
        select_leaves(self._games, self._trees, simulation, root_moves, planes, indices)
        priors, values = evaluate(planes, indices)
        back_up(self._games, self._trees, priors, values)
        return planes, indices, values

    def _move_values(self, legal: NDArray[np.bool_], network_values: Floats) -> Floats:
        """Return the value of every root move, with a cautious guess for those that are untried."""
        children = self._roots["children"] * legal
        values = -DISCOUNT * np.take_along_axis(self._trees["value"], children, 1)
        tried_mean = np.average(values, 1, (self._roots["priors"] + 1e-9) * (children > 0))
        penalty = UNTRIED_LOGITS / VALUE_LOGITS * value_scale(network_values)
        return np.where(children > 0, values, (np.minimum(network_values, tried_mean) - penalty)[:, None])

    def _advance(self, choices: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Play a move in every game, and replace the games that are over or too long. Return which those were."""
        play_moves(self._games, self._trees, choices)
        set_up_roots(self._games, self._trees, self._rows)
        ended = self._roots["is_final"] | (self._games["ply"] == MAX_GAME_PLIES)
        self._restart(np.flatnonzero(ended))
        return ended

    def _restart(self, rows: NDArray[np.int64]) -> None:
        while len(rows):
            self._games["position"][rows] = self._rng.choice(self._starts, len(rows))
            self._games["ply"][rows] = 0
            set_up_roots(self._games, self._trees, rows)
            rows = rows[self._roots["is_final"][rows]]
