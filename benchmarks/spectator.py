"""A websocket client that notes when each move came."""

import json
import math
import threading
import time
from collections import defaultdict
from contextlib import suppress
from typing import Any, Self

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

Sightings = list[tuple[float, list[str]]]
"""Each time that the moves changed: the Unix time, and all the moves then known."""


class Spectator:
    """Follows each board's latest game."""

    def __init__(self, url: str) -> None:
        self.sightings: defaultdict[int, Sightings] = defaultdict(list)
        self.games: dict[int, int] = {}
        self.advice = 0
        """How many messages of advice have come."""
        self._socket = connect(f"{url.replace('http', 'ws')}/ws", proxy=None, max_size=None, ping_interval=None)

    def __enter__(self) -> Self:
        threading.Thread(target=self._listen, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def _listen(self) -> None:
        with suppress(ConnectionClosed):
            for text in self._socket:
                match json.loads(text):
                    case {"type": "snapshot", "boards": boards}:
                        for board in boards:
                            if record := board["record"]:
                                self._note(board["board"], record["game"], 0, record["plies"])
                    case {"type": "game", "board": board, "game": game}:
                        self._note(board, game, 0, [])
                    case {"type": "move", "board": board, "game": game, "index": index, "ply": ply}:
                        self._note(board, game, index, [ply])
                    case {"type": "revision", "board": board, "game": game, "index": index, "plies": plies}:
                        self._note(board, game, index, plies)
                    case {"type": "advice"}:
                        self.advice += 1
                    case _:
                        pass

    def _note(self, board: int, game: int, index: int, plies: list[dict[str, Any]]) -> None:
        if game >= self.games.get(board, 0):
            self.games[board], sightings = game, self.sightings[board]
            kept = sightings[-1][1][:index] if sightings else []
            sightings.append((time.time(), kept + [ply["san"] for ply in plies]))


def right_since(sightings: Sightings, moves: list[str]) -> float:
    """When the record began with these moves for good; infinity if it never did."""
    since = math.inf
    for moment, seen in sightings:
        since = min(since, moment) if seen[: len(moves)] == moves else math.inf
    return since
