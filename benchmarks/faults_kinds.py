"""The faults. Each strikes, lasts for a seeded while, and is mended as an operator would mend it."""

import resource
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from random import Random

from boardcast.services.roles.crew import SILENCE
from cluster import Role
from faults_checks import Witness
from faults_hall import Hall, Table
from rig import wait_for

HELD = 4.0
"""Seconds: longer than a ply, and shorter than a lease."""


@dataclass
class Strike:
    """What a fault works on, and what it measures."""

    hall: Hall
    tables: list[Table]
    viewers: list[Witness]
    rng: Random
    blinded: set[int] = field(default_factory=set)
    """Boards of which some pictures were seen by nobody, or died with the only process that had them."""
    handovers: list[float] = field(default_factory=list)
    """Seconds from a worker's end to another's taking up each of its boards."""

    def last(self, least: float = 1.0, most: float = 8.0) -> None:
        time.sleep(self.rng.uniform(least, most))

    def outlast_the_lease(self) -> None:
        self.last(SILENCE + 2, SILENCE + 7)

    def victim(self, command: str) -> Role:
        """One that has work, where it matters."""
        hall, table = self.hall, self.rng.choice(self.tables)
        match command:
            case "worker":
                return hall.cluster.holder("worker", f"board {table.board}")
            case "ingest":
                ingest = hall.cluster.holder("ingest", f"camera {table.camera}")
                self.blinded |= {
                    t.board for t in self.tables if hall.cluster.holder("ingest", f"camera {t.camera}") is ingest
                }
                return ingest
            case "advisor":
                for each in self.tables:  # At new ratings, no position's advice is known yet.
                    white, black = ({"name": name, "rating": self.rng.randrange(1400, 2400)} for name in ("W 1", "B 1"))
                    game = hall.boards()[each.board]["record"]["game"]
                    hall.ask("PUT", f"/api/boards/{each.board}/games/{game}/players", white=white, black=black)
                return self.rng.choice(hall.cluster.all("advisor"))
            case "broadcast":
                return self.rng.choice(hall.edges)
            case _:
                return hall.public if command == "public" else hall.store

    def time_handover(self, worker: Role, strike: Callable[[], None]) -> None:
        boards = [t.board for t in self.tables if self.hall.cluster.holder("worker", f"board {t.board}") is worker]
        others, struck = [role for role in self.hall.cluster.all("worker") if role is not worker], time.time()
        strike()

        def taken_up(board: int) -> float | None:
            said = (line for role in others for line in role.said)
            return next((at for at, text in said if at > struck and f"board {board}: taken up" in text), None)

        self.handovers += [wait_for(partial(taken_up, board), "a board to move") - struck for board in boards]


def kill(command: str, strike: Strike) -> None:
    victim = strike.victim(command)
    strike.time_handover(victim, victim.kill) if command == "worker" else victim.kill()
    strike.last()
    victim.start()


def stop(command: str, strike: Strike) -> None:
    victim = strike.victim(command)
    victim.stop()
    strike.outlast_the_lease()
    victim.resume()


def stop_worker(strike: Strike) -> None:
    """The store is held before, so that the worker falls asleep with a move unacknowledged, and again as it wakes, so
    that it repeats that move under its old lease before it hears of the end."""
    worker, store = strike.victim("worker"), strike.hall.store

    def stop_unacknowledged() -> None:
        worker.stop()
        store.resume()

    store.stop()
    time.sleep(HELD)
    strike.time_handover(worker, stop_unacknowledged)
    strike.last(1, 4)
    store.stop()
    worker.resume()
    time.sleep(HELD)
    store.resume()


def kill_all_workers(strike: Strike) -> None:
    for worker in (workers := strike.hall.cluster.all("worker")):
        worker.kill()
    strike.outlast_the_lease()
    for worker in workers:
        worker.start()


def flush_redis(strike: Strike) -> None:
    """Letters are taken within a millisecond. So that some are lost, each kind of role is held before a wipe."""
    cluster, commands = strike.hall.cluster, ["store", "ingest", "worker", "advisor", "broadcast"]
    strike.rng.shuffle(commands)
    for command in commands:
        held = [role for role in cluster.all(command) if role is not strike.hall.public]
        for role in held:
            role.stop()
        strike.last(*((0.2, 0.4) if command == "ingest" else (2, 3)))  # Longer, and an ingest would miss a move.
        cluster.redis.wipe()
        for role in held:
            role.resume()
        strike.last(0.5, 1.5)


def restart_redis(strike: Strike) -> None:
    strike.hall.cluster.redis.kill()
    strike.last(1, 12)
    strike.hall.cluster.redis.start()


def stop_redis(strike: Strike) -> None:
    server = strike.hall.cluster.redis.process.child
    server.send_signal(signal.SIGSTOP)
    strike.outlast_the_lease()
    server.send_signal(signal.SIGCONT)


def restart_broker(strike: Strike) -> None:
    """Once more after the last move, when no new move can put the retained messages right."""
    broker, playback = strike.hall.broker, strike.tables[0].playback
    ends = playback.begins + playback.clip.seconds
    broker.stop()
    strike.last()
    broker.start()
    time.sleep(max(ends - time.time(), 0))
    broker.restart()


def cut_camera(strike: Strike) -> None:
    table = strike.rng.choice(strike.tables)
    strike.blinded.add(table.board)
    table.cable.cut(silently=strike.rng.random() < 0.5)
    strike.last(2, 12)
    table.cable.mend()


def cut_uplink(strike: Strike) -> None:
    strike.hall.uplink.cut(silently=strike.rng.random() < 0.5)
    strike.last(4, 12)
    strike.hall.uplink.mend()


def fill_disk(strike: Strike, *, is_fatal: bool = False) -> None:
    """The kernel refuses the store's every write, for as long as its files may have no size."""
    store = strike.hall.store
    limits = resource.prlimit(store.child.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(store.child.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    for viewer in strike.viewers:
        wait_for(lambda v=viewer: any(m.get("storing") is False for m in v.messages), f"{viewer.name} to be told")
    strike.last(4, 10)
    if is_fatal:
        store.kill()
        store.start()
    else:
        resource.prlimit(store.child.pid, resource.RLIMIT_FSIZE, limits)


Fault = Callable[[Strike], None]
FAULTS: dict[str, Fault] = {
    "kill worker": partial(kill, "worker"),
    "stop worker": stop_worker,
    "kill store": partial(kill, "store"),
    "kill ingest": partial(kill, "ingest"),
    "flush Redis": flush_redis,
    "cut camera": cut_camera,
    "fill disk": fill_disk,
    "restart Redis": restart_redis,
    "cut uplink": cut_uplink,
    "kill broadcaster": partial(kill, "broadcast"),
    "restart broker": restart_broker,
    "kill advisor": partial(kill, "advisor"),
    "stop store": partial(stop, "store"),
    "stop ingest": partial(stop, "ingest"),
    "stop Redis": stop_redis,
    "fill disk, kill store": partial(fill_disk, is_fatal=True),
    "kill all workers": kill_all_workers,
    "kill public broadcaster": partial(kill, "public"),
    "stop broadcaster": partial(stop, "broadcast"),
    "stop advisor": partial(stop, "advisor"),
}
