"""Self-play, a round at a time: the champion plays itself, a challenger learns from that, and the two meet."""

import logging
import random
from dataclasses import dataclass

from ...moves.search.searcher import Searcher
from .arena import GAMES_AT_ONCE, SearchPlayer, match, openings
from .examples import Examples
from .learner import BATCH, Learner
from .network import SearchNetwork
from .practice import practise
from .workspace import Round, Workspace

log = logging.getLogger(__name__)

REMEMBERED_ROUNDS = 4
SIGHTINGS = 3
"""How often, on average, a challenger sees each remembered position."""
BOLDNESS = 0.15
"""Its learning rate, as a share of the supervised start's."""
PROMOTION_SCORE = 0.52


@dataclass(frozen=True)
class Effort:
    """The size of a round. It may change from one run to the next."""

    games: int
    simulations: int
    gate_games: int


def play_round(workspace: Workspace, effort: Effort) -> None:
    """Goes on from the last file that this round wrote, if it was begun before."""
    number, seed = len(workspace.progress.rounds) + 1, workspace.progress.beginning.seed
    champion = Searcher(workspace.champion())
    if not workspace.network(number).exists():
        for part, first in enumerate(range(0, effort.games, GAMES_AT_ONCE)):
            if not (path := workspace.games(number, part)).exists():
                count = min(GAMES_AT_ONCE, effort.games - first)
                practise(champion, count, effort.simulations, random.Random(f"{seed} {number} {part}")).save(path)
                log.info("Round %d: played %d of %d games", number, first + count, effort.games)
        _challenger(workspace, number).save(workspace.network(number))
    challenger = SearchPlayer(Searcher(workspace.network(number)), effort.simulations)
    starts = openings(champion, (effort.gate_games + 1) // 2, random.Random(f"{seed} {number} gate"))
    gate = match(challenger, SearchPlayer(champion, effort.simulations), starts, call_early=True)
    promoted = gate.score >= PROMOTION_SCORE
    workspace.progress.rounds.append(Round(gate=gate, promoted=promoted))
    workspace.save_progress()
    log.info("Round %d: the challenger scored %s, and %s", number, gate, "is promoted" if promoted else "is dropped")


def _challenger(workspace: Workspace, number: int) -> SearchNetwork:
    """Half of each batch is from the supervised start, if there was one, lest a few games undo what that taught."""
    remembered = range(max(1, number + 1 - REMEMBERED_ROUNDS), number + 1)
    sources = [Examples.load([path for each in remembered for path in workspace.all_games(each)])]
    if lessons := workspace.lessons():
        sources.append(Examples.load(lessons))
    steps = 1 + SIGHTINGS * len(sources[0]) * len(sources) // BATCH
    network = SearchNetwork.load(workspace.champion())
    seed = workspace.progress.beginning.seed + number
    learnt = Learner(network).learn(sources, range(steps), steps, seed, BOLDNESS)
    log.info("Round %d: %d steps, policy loss %.3f, value error %.3f", number, steps, *learnt)
    return network
