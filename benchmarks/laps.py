"""Scoring what a viewer saw of a board against the clip that its camera played."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from footage import Clip
from spectator import Sightings, right_since

GRACE = 3.0
"""A ply is scored only if the run went on for so many seconds after it."""


@dataclass(frozen=True)
class Lap:
    """One playing of a clip on one board."""

    clip: Clip
    delays: list[float]
    """For each ply that was scored; infinite if it was missed."""
    moves: list[str]
    """As they stood at the end."""

    def agrees_with(self, moves: Sequence[str]) -> bool:
        cut = None if len(self.delays) == len(self.clip.san) else len(self.delays)
        return self.moves[:cut] == list(moves[:cut])


def laps_of(clip: Clip, begins: float, seconds: float, sightings: Sightings) -> Iterator[Lap]:
    """The clip was played over and over for so many seconds. What was seen in one lap earns nothing in another."""
    for lap in range(math.ceil(seconds / clip.seconds)):
        start = begins + lap * clip.seconds
        stop = min(start + clip.seconds, begins + seconds)
        seen = [sighting for sighting in sightings if start <= sighting[0] < stop]
        if due := [start + clear for clear in clip.clear if start + clear + GRACE <= stop]:
            delays = [right_since(seen, list(clip.san[:ply])) - clear for ply, clear in enumerate(due, 1)]
            yield Lap(clip, delays, seen[-1][1] if seen else [])
