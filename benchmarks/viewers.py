"""One broadcaster and a crowd: the time from a move to each viewer, and the CPU that each message costs.

The baseline is a bare `websockets.broadcast` loop, which sends the same messages to the same crowd. Linux only.
"""

import argparse
import asyncio
import gc
import resource
import time
from collections import defaultdict
from dataclasses import dataclass
from multiprocessing.connection import Connection

import numpy as np
import psutil
from crowd import Client, Crowd
from meter import Meter
from rig import PATIENCE, free_port
from script import Script
from showroom import Showroom, child, showroom
from websockets.asyncio.server import ServerConnection, broadcast, serve

WALL = "/ws?form=wall"
STALLED = ("/ws", "/ws", "/ws?form=lean", WALL)
BASELINE_SECONDS = 6.0

Replay = list[tuple[float, str, str]]
"""Seconds from the start, a path, and a message for its viewers."""


@dataclass(frozen=True)
class Figures:
    messages: int
    cpu: float
    """Seconds."""
    waits: list[float]
    """For each move and each of its viewers, the seconds from when it was due. Infinite if it never came."""
    gaps: int = 0

    @property
    def microseconds(self) -> float:
        return 1e6 * self.cpu / self.messages

    def row(self, name: str) -> str:
        waits = " | ".join(f"{1000 * x:.0f}" for x in np.percentile(self.waits, [50, 99, 100], method="higher"))
        return f"| {name} | {self.messages:,} | {self.microseconds:.1f} | {waits} |"


def follow(client: Client, script: Script, start: float) -> tuple[list[float], int]:
    """Its wait for each move, and how many of its events did not follow on."""
    (_, first), *rest = client.heard()
    seqs, came, gaps = dict(first.seqs), dict[tuple[int, int], float](), 0
    for at, message in rest:
        if message.board and message.seq:
            gaps += message.seq != seqs[message.board] + 1
            seqs[message.board] = message.seq
            came[message.board, message.seq] = at
    waits = [  # Each move is followed by a `settled`.
        came.get((board, seq + 2 * count + 1), np.inf) - start - script.due(board, script.played + count)
        for board, seq in first.seqs.items()
        for count in range(script.to_play)
    ]
    return waits, gaps


def watch(room: Showroom, script: Script, paths: list[str], stalled: int, tls: bool) -> tuple[Figures, Replay]:
    server = psutil.Process(room.pid)
    with Crowd(room.port, tls=tls) as crowd:
        empty, began = server.memory_info().rss, time.monotonic()
        crowd.join(paths)
        joined, full = time.monotonic() - began, server.memory_info().rss
        print(f"{len(paths):,} viewers came at once: all had a snapshot in {joined:.1f} s,", end=" ")
        print(f"for {(full - empty) / len(paths) / 1000:.0f} kB each")
        readers = list(crowd.clients.values())
        crowd.join((STALLED[number % len(STALLED)] for number in range(stalled)), stalled=True)
        start = room.play()
        with Meter([room.pid]) as meter, Meter([room.store_pid]) as store:
            crowd.listen_until_quiet(end := start + script.seconds)
            while np.inf in follow(readers[-1], script, start)[0] and time.monotonic() < end + PATIENCE:
                crowd.listen_until_quiet(0)  # An overloaded machine may be silent for a while.
    print(f"With {stalled} more who never read, memory went from {full / 1e6:.0f} to at most {meter.peak:.0f} MB")
    print(f"CPU: {meter.cores:.2f} cores" + f", and the store {store.cores:.2f}" * (room.store_pid != room.pid))
    followed = [follow(client, script, start) for client in readers]
    counts = (len(messages) for client in readers for at, messages in client.arrivals if at > start)
    waits = [wait for some, _ in followed for wait in some]
    figures = Figures(sum(counts), meter.cores * meter.memory[-1][0], waits, sum(gaps for _, gaps in followed))
    advice = np.mean(
        [sum(each.type == "advice" for _, each in client.heard()) for client in readers if client.path != WALL]
    )
    print(f"A board's viewer got {advice / script.to_play:.1f} messages of advice for each move")
    samples = {client.path: client for client in readers}
    heard = ((at - start, path, each) for path, client in samples.items() for at, each in client.heard())
    replay = [(at, path, each.text.decode()) for at, path, each in heard if 0 < at < BASELINE_SECONDS]
    return figures, sorted(replay, key=lambda each: each[0])


def bare_server(pipe: Connection, port: int, replay: Replay) -> None:
    audiences: defaultdict[str, set[ServerConnection]] = defaultdict(set)

    async def attend(connection: ServerConnection) -> None:
        assert connection.request
        audiences[connection.request.path].add(connection)
        await connection.send('{"type":"hello"}')
        await connection.wait_closed()

    async def run() -> None:
        async with serve(attend, "127.0.0.1", port, compression=None, backlog=4096):
            pipe.send(None)
            start, cpu = await asyncio.to_thread(pipe.recv), time.process_time()
            for at, path, text in replay:
                await asyncio.sleep(start + at - time.monotonic())
                broadcast(audiences[path], text)
            pipe.send(time.process_time() - cpu)
            await asyncio.Future()

    asyncio.run(run())


def baseline(paths: list[str], replay: Replay) -> Figures:
    """Its waits run from when it was handed each message."""
    port = free_port()
    with child(bare_server, port, replay) as (_, pipe), Crowd(port) as crowd:
        pipe.recv()
        crowd.join(paths)
        pipe.send(start := time.monotonic() + 0.2)
        crowd.listen(pipe.poll)
        cpu = pipe.recv()
        crowd.listen_until_quiet(0)
    due: defaultdict[str, list[float]] = defaultdict(list)
    for at, path, _ in replay:
        due[path].append(start + at)
    pairs = (zip(due[client.path], list(client.heard())[1:], strict=True) for client in crowd.clients.values())
    waits = [at - sent for each in pairs for sent, (at, _) in each]
    return Figures(len(waits), cpu, waits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edge", action="store_true", help="`boardcast broadcast` over Redis, in place of `serve`")
    parser.add_argument("--boards", type=int, default=100)
    parser.add_argument("--viewers", type=int, default=4000, help="of one board each")
    parser.add_argument("--wall", type=int, default=1000)
    parser.add_argument("--stalled", type=int, default=100, help="more viewers, who never read")
    parser.add_argument("--form", choices=["lean", "full"], default="lean", help="for the viewers of one board")
    parser.add_argument("--plies", type=int, default=8, help="to play on each board, one every 4 s")
    parser.add_argument("--tls", action="store_true", help="the baseline stays without it")
    options = parser.parse_args()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    gc.disable()  # The crowd's pauses would count as the server's.
    script = Script(options.boards, options.boards / 4, to_play=options.plies)
    paths = [f"/ws?form={options.form}&board={n % script.boards + 1}" for n in range(options.viewers)]
    paths += [WALL] * options.wall
    with showroom(script, edge=options.edge) as room:
        ours, replay = watch(room, script, paths, options.stalled, options.tls)
    bare = baseline(paths, replay)
    print(f"Events out of order: {ours.gaps}. Moves that never came: {ours.waits.count(np.inf)}\n")
    print("| | Messages | µs of CPU each | Median ms | 99% | Worst |\n|---|---|---|---|---|---|")
    print(ours.row("`broadcast`" if options.edge else "`serve`"), bare.row("`websockets.broadcast`"), sep="\n")
    print(f"\nCPU per message: {ours.microseconds / bare.microseconds:.2f} times the baseline's")


if __name__ == "__main__":
    main()
