"""A whole hall for the fault runs: two of each role, a broker, a public broadcaster, cameras and viewers."""

import itertools
import json
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import av
from broker import Broker, Client
from cluster import Cluster
from faults_checks import Witness
from faults_link import Link
from footage import KEY_INTERVAL, Clip
from rig import mediamtx, wait_for
from senders import Playback, rtsp_sender

CREW = ("ingest", "ingest", "worker", "worker", "advisor", "advisor", "broadcast", "broadcast")


class PlayedOnce(Playback):
    """The last position stays."""

    def packets(self, bitstream: str) -> Iterator[tuple[float, av.Packet]]:
        for due, packet in super().packets(bitstream):
            yield due, packet
            if due + 1.5 / self.clip.rate > self.begins + self.clip.seconds:
                self.begins += KEY_INTERVAL


@dataclass
class Table:
    board: int
    camera: int
    playback: Playback
    cable: Link
    """Between the RTSP server and the ingest."""
    earlier_games: int


class Hall:
    def __init__(self, folder: Path) -> None:
        self._folder, self._boards = folder, itertools.count(1)
        self.relay_key = secrets.token_urlsafe(24)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.cluster = cluster = stack.enter_context(Cluster(self._folder))
            self._rtsp = stack.enter_context(mediamtx())
            self.broker = stack.enter_context(Broker(self._folder))
            public = ("--public", "--data", self._folder / "public")
            self.public = cluster.add("broadcast", *public, redis=False, BOARDCAST_RELAY_KEY=self.relay_key)
            self.uplink = stack.enter_context(Link(self.public.port))
            options = ["--mqtt", self.broker.url, "--relay", f"ws://127.0.0.1:{self.uplink.port}"]
            self.store = cluster.add("store", *options, BOARDCAST_RELAY_KEY=self.relay_key)
            own = {"advisor": ("--engine", "none"), "broadcast": ("--data", self._folder / "edge")}
            roles = [cluster.add(role, *own.get(role, ())) for role in CREW]
            self.edges = [role for role in roles if role.command == "broadcast"]
            cluster.wait()
            self._staff = cluster.staff(self.edges[0])
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def ask(self, method: str, path: str, **body: object) -> Any:  # noqa: ANN401
        """As the organiser."""
        if not (answer := self._staff.request(method, path, json=body or None)).is_success:
            raise RuntimeError(f"{method} {path}: {answer.status_code} {answer.text}")
        return answer.json() if answer.content else None

    def boards(self) -> dict[int, dict[str, Any]]:
        return {state["board"]: state for state in self.ask("GET", "/api/boards")}

    @contextmanager
    def table(self, clip: Clip, *, is_used: bool = False) -> Iterator[Table]:
        """A new board with a camera that shows the starting position. One that `is_used` has had a game before."""
        board, playback = next(self._boards), PlayedOnce(clip)
        port, address = int(self._rtsp.rpartition(":")[2].partition("/")[0]), f"{self._rtsp}{board}"
        with rtsp_sender(playback, address), Link(port) as cable:
            self.ask("PUT", f"/api/boards/{board}", paused=False)
            if is_used:
                self.ask("POST", f"/api/boards/{board}/games")
                moves = {"type": "play", "index": 0, "moves": "f3 e5 g4 Qh4#"}
                self.ask("POST", f"/api/boards/{board}/commands", game=1, command=moves)
            cabled = address.replace(f":{port}/", f":{cable.port}/")
            camera = self.ask("POST", "/api/cameras", type="rtsp", boards=[board], address=cabled)["id"]
            yield Table(board, camera, playback, cable, int(is_used))
            self.ask("DELETE", f"/api/cameras/{camera}")
            self.ask("DELETE", f"/api/boards/{board}")

    def wait_until_seen(self, tables: list[Table]) -> None:
        def are_seen() -> bool:
            time.sleep(0.3)
            states = [self.boards()[table.board] for table in tables]
            return all(each["record"] and each["camera"] == {"state": "live", "problem": None} for each in states)

        wait_for(are_seen, "the boards to be seen")

    def witnesses(self) -> list[Witness]:
        """A public and a staff viewer on each of the hall's broadcasters, and one on the public one."""
        viewers = [Witness("the public broadcaster's viewer", self.public.url)]
        for number, edge in enumerate(self.edges, 1):
            viewers.append(Witness(f"broadcaster {number}'s viewer", edge.url))
            viewers.append(Witness(f"broadcaster {number}'s staff", edge.url, self.cluster.token))
        return viewers


def shown_on(display: Client, topic: str) -> dict[str, Any]:
    return json.loads(display.latest.get(f"boardcast/{topic}", b"{}"))
