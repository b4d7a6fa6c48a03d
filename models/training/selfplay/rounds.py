"""Improves a network by self-play, for a given time.

In each round, every thread plays a few plies of all its games, and the network then learns from the last rounds.
"""

import copy
import logging
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from ..checkpoints import SECONDS_PER_CHECKPOINT, read_state, write_state
from .examples import SearchExamples, legal_logits, planes_of
from .game_generation import Floats, SelfPlayGames
from .network import SearchNetwork
from .optimiser import SearchOptimiser, rate_schedule

log = logging.getLogger(__name__)

PLIES_PER_ROUND = 10
REPLAY_ROUNDS = 6
EPOCHS = 3
"""How often, on average, the network learns from each position."""
GAMES_PER_THREAD = {"cpu": 64, "cuda": 3072}
BATCH_SIZES = {"cpu": 256, "cuda": 4096}
RATE_SCALES = {"cpu": 0.05, "cuda": 0.5}
"""The learning rate, as a share of the supervised start's. Small batches of few games need a low one."""


@dataclass(frozen=True)
class SelfPlayConfig:
    """The size of a self-play run. It may change when the run is resumed."""

    seconds: int
    simulations: int
    threads: int
    device: torch.device
    seed: int


def train_by_self_play(
    network: SearchNetwork, starts: NDArray[np.int64], config: SelfPlayConfig, checkpoint: Path
) -> None:
    """Train a network until the run has had its seconds, counting those in the checkpoint. Games are not saved."""
    device = config.device
    optimiser = SearchOptimiser(network.to(device))
    state = read_state(checkpoint, "self-play", device) or {"seconds": 0.0, "positions": 0}
    for name, part in optimiser.parts.items():
        if name in state:
            part.load_state_dict(state[name])
    seconds = state["seconds"]
    positions = state["positions"]

    rngs = np.random.default_rng([config.seed, positions]).spawn(config.threads)
    pools = [SelfPlayGames(starts, GAMES_PER_THREAD[device.type], config.simulations, rng) for rng in rngs]
    streams = [torch.cuda.Stream() if device.type == "cuda" else None for _ in pools]
    replay = deque[SearchExamples](maxlen=REPLAY_ROUNDS)
    batch_size = BATCH_SIZES[device.type]
    step = 0
    saved_seconds = seconds
    began = time.monotonic() - seconds

    with ThreadPoolExecutor(config.threads) as executor:
        while seconds < config.seconds:
            played = executor.map(_play, [_playing_copy(network, device)] * len(pools), pools, streams)
            replay.append(SearchExamples.join(list(played)).to(device))

            steps = range(step, step + 1 + EPOCHS * len(replay[-1]) // batch_size)
            rates = [RATE_SCALES[device.type] * rate_schedule(each, seconds / config.seconds) for each in steps]
            losses = optimiser.learn(SearchExamples.join(replay), batch_size, rates)
            step = steps.stop
            positions += len(replay[-1])
            seconds = time.monotonic() - began
            log.info("%.0f s, %d positions: policy loss %.3f, value error %.3f", seconds, positions, *losses)

            if seconds - saved_seconds > SECONDS_PER_CHECKPOINT or seconds >= config.seconds:
                parts = {name: part.state_dict() for name, part in optimiser.parts.items()}
                write_state(checkpoint, "self-play", {"seconds": seconds, "positions": positions, **parts})
                saved_seconds = seconds


def _playing_copy(network: SearchNetwork, device: torch.device) -> SearchNetwork:
    """Return the network as the games use it: in half precision on a GPU."""
    if device.type != "cuda":
        return network
    halved = copy.deepcopy(network).half()
    torch.cuda.synchronize()  # The threads' streams would not wait for the copy.
    return halved


def _play(network: SearchNetwork, games: SelfPlayGames, stream: torch.cuda.Stream | None) -> SearchExamples:
    """Play a round of one thread's games. With its own stream, a thread waits only for its own batches."""
    weights = network.material

    def evaluate(bitboards: NDArray[np.int64], indices: NDArray[np.int16]) -> tuple[Floats, Floats]:
        moves = torch.from_numpy(indices).to(weights.device)
        logits, values = network(planes_of(torch.from_numpy(bitboards).to(weights.device), weights.dtype))
        return legal_logits(logits, moves).softmax(1).cpu().numpy(), values.float().cpu().numpy()

    with torch.no_grad(), torch.cuda.stream(stream):
        return games.play(evaluate, PLIES_PER_ROUND)
