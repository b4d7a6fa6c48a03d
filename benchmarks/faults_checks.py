"""What viewers were told, and what was stored, held against each other and against the game that was played."""

import json
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from boardcast.game.events import Event, fold
from boardcast.game.record import Record
from boardcast.services.database import FILE_NAME
from pydantic import TypeAdapter
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

REDIAL = 0.25

Log = list[dict[str, Any]]
"""A board's stored events, from the first."""
Verdict = Literal["exact", "exact, with a doubt", "wrong, with a doubt", "SILENTLY WRONG"]
_EVENTS = TypeAdapter(list[Event])


def stored_log(data: Path, board: int) -> Log:
    with closing(sqlite3.connect(f"{(data / FILE_NAME).as_uri()}?mode=ro", uri=True, timeout=30)) as database:
        rows = database.execute("SELECT seq, body FROM events WHERE board = ? ORDER BY seq", (board,)).fetchall()
    if [seq for seq, _ in rows] != list(range(1, len(rows) + 1)):
        raise RuntimeError(f"the stored log of board {board} has a gap")
    return [json.loads(body) for _, body in rows]


def games_of(log: Log) -> list[Record]:
    return fold(_EVENTS.validate_python(log))


def verdict_on(games: Sequence[Record], played: Sequence[str]) -> Verdict:
    """`games` are all that were written while one was played. A doubt about an earlier, right ply does not count."""
    written = [ply.uci if ply.kind == "move" else ply.kind for game in games for ply in game.plies]
    is_exact = written == list(played) and len(games) == 1 and games[0].is_open
    right = next((n for n, pair in enumerate(zip(written, played, strict=False)) if pair[0] != pair[1]), len(written))
    plies = [ply for game in games for ply in game.plies][0 if is_exact else right :]
    is_doubted = any(ply.doubt for ply in plies) or any(
        game.status == "needs_attention" or any(notice.doubt for notice in game.notices) for game in games
    )
    if is_exact:
        return "exact, with a doubt" if is_doubted else "exact"
    return "wrong, with a doubt" if is_doubted else "SILENTLY WRONG"


@dataclass
class Audit:
    faults: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    """Events and snapshots compared; snapshots that skipped events, on an open socket or on a new one."""


def audit(sockets: Sequence[Sequence[Mapping[str, Any]]], logs: Mapping[int, Log]) -> Audit:
    """One viewer's messages, socket by socket, against the logs of these boards."""
    found, reached = Audit(), dict[int, int]()
    for messages in sockets:
        synced = set[int]()
        for message in messages:
            for state in message["boards"] if message["type"] == "snapshot" else ():
                if (board := state["board"]) in logs:
                    seq, last = state["seq"], reached.get(board, state["seq"])
                    found.counts["snapshots"] += 1
                    if seq > last:
                        found.counts["skips" if board in synced else "skips on reconnecting"] += 1
                    games = games_of(logs[board][:seq])
                    if seq < last and board not in synced:  # It is a new run of the log, though it overlaps the last.
                        found.counts["steps back on reconnecting"] += 1
                    elif seq < last:
                        found.faults.append(f"board {board}: a snapshot went back from event {last} to {seq}")
                    if seq > len(logs[board]) or state["record"] != (
                        games[-1].model_dump(mode="json") if seq else None
                    ):
                        found.faults.append(f"board {board}: the snapshot at event {seq} is not the log's")
                    reached[board] = seq
                    synced.add(board)
            if "seq" in message and (board := message["board"]) in logs:
                seq = message["seq"]
                found.counts["events"] += 1
                if board not in synced or seq != reached[board] + 1:
                    found.faults.append(f"board {board}: event {seq} came after event {reached.get(board)}")
                if seq > len(logs[board]) or any(message.get(k) != v for k, v in logs[board][seq - 1].items()):
                    found.faults.append(f"board {board}: event {seq} is not the stored one")
                reached[board] = seq
    for board, log in logs.items():
        if reached.get(board) != len(log):
            found.faults.append(f"board {board}: it ended at event {reached.get(board)} of {len(log)}")
    return found


class Witness:
    """A viewer that keeps every message, and comes back as a page does."""

    def __init__(self, name: str, url: str, token: str | None = None) -> None:
        self.name = name
        self.sockets: list[list[dict[str, Any]]] = []
        """Each message is given the Unix time of its coming, as `heard`."""
        self._url, self._token = f"{url.replace('http', 'ws')}/ws{'/staff' * bool(token)}", token
        self._leaving = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()

    @property
    def messages(self) -> list[dict[str, Any]]:
        return [message for messages in self.sockets for message in messages]

    def _watch(self) -> None:
        while not self._leaving.is_set():
            with (
                suppress(OSError, WebSocketException),
                connect(self._url, proxy=None, max_size=None, ping_interval=None) as socket,
            ):
                self.sockets.append(messages := [])
                if self._token:
                    socket.send(json.dumps({"token": self._token}))
                while not self._leaving.is_set():
                    with suppress(TimeoutError):
                        messages.append({**json.loads(socket.recv(REDIAL)), "heard": time.time()})
            time.sleep(REDIAL)
