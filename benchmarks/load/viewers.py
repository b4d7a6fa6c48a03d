"""One broadcaster and thousands of viewers: the time from a move to each viewer, and the CPU for each message.

    python -m benchmarks viewers [--edge]

The baseline is a bare `websockets.broadcast` loop, which sends the same messages to the same viewers. Linux only.
"""

import argparse
import asyncio
import gc
import math
import resource
import time
from collections import defaultdict
from dataclasses import dataclass
from multiprocessing.connection import Connection

import numpy as np
import psutil
from websockets.asyncio.server import ServerConnection, broadcast, serve

from benchmarks.support.crowd import Crowd, CrowdViewer
from benchmarks.support.resource_meter import ResourceMeter
from benchmarks.support.scripted_games import Workload
from benchmarks.support.scripted_server import ScriptedServer, child_process, scripted_server
from tests.support.processes import WAIT_TIMEOUT, free_port

WALL_PATH = "/ws?form=wall"
STALLED_PATHS = ("/ws", "/ws", "/ws?form=lean", WALL_PATH)
BASELINE_SECONDS = 6.0

MessageSchedule = list[tuple[float, str, str]]
"""Seconds from the start, a path, and a message for the viewers of that path."""


@dataclass(frozen=True)
class FanOutResult:
    """What it cost one server to send its messages, and how late they arrived."""

    messages: int
    cpu_seconds: float
    latencies: list[float]
    """For each move and each of its viewers, the seconds from when it was due. Infinite if it never arrived."""
    gaps: int = 0

    @property
    def microseconds_per_message(self) -> float:
        return 1e6 * self.cpu_seconds / self.messages

    def table_row(self, name: str) -> str:
        percentiles = np.percentile(self.latencies, [50, 99, 100], method="higher")
        milliseconds = " | ".join(f"{1000 * seconds:.0f}" for seconds in percentiles)
        return f"| {name} | {self.messages:,} | {self.microseconds_per_message:.1f} | {milliseconds} |"


def move_latencies(viewer: CrowdViewer, workload: Workload, start: float) -> list[float]:
    """The seconds by which each move reached a viewer after it was due. Infinite if it never did."""
    (_, snapshot), *messages = viewer.messages()
    arrival_times = {(message.board, message.seq): at for at, message in messages}
    latencies = []
    for board, first_seq in snapshot.seqs.items():
        for number in range(workload.to_play):
            seq = first_seq + 2 * number + 1  # Each move is followed by a `settled`.
            arrival = arrival_times.get((board, seq), math.inf)
            latencies.append(arrival - start - workload.due(board, workload.played + number))
    return latencies


def measure_server(
    server: ScriptedServer, workload: Workload, paths: list[str], stalled: int, tls: bool
) -> tuple[FanOutResult, MessageSchedule]:
    """Play the workload to a viewer on each path. Also returns the first messages, for the baseline to send."""
    process = psutil.Process(server.pid)
    with Crowd(server.port, tls=tls) as crowd:
        bytes_before = process.memory_info().rss
        join_start = time.monotonic()
        crowd.join(paths)
        join_seconds = time.monotonic() - join_start
        bytes_after = process.memory_info().rss
        print(
            f"{len(paths):,} viewers came at once: all had a snapshot in {join_seconds:.1f} s,",
            f"for {(bytes_after - bytes_before) / len(paths) / 1000:.0f} kB each",
        )

        viewers = list(crowd.viewers.values())
        crowd.join((STALLED_PATHS[number % len(STALLED_PATHS)] for number in range(stalled)), stalled=True)
        start = server.play()
        end = start + workload.seconds
        with ResourceMeter([server.pid]) as meter, ResourceMeter([server.store_pid]) as store_meter:
            crowd.listen_until_quiet(end)
            while math.inf in move_latencies(viewers[-1], workload, start) and time.monotonic() < end + WAIT_TIMEOUT:
                crowd.listen_until_quiet(0)  # An overloaded machine may be silent for a while.

    print(
        f"With {stalled} more who never read,",
        f"memory went from {bytes_after / 1e6:.0f} to at most {meter.peak_megabytes:.0f} MB",
    )
    if server.store_pid == server.pid:
        print(f"CPU: {meter.cores:.2f} cores")
    else:
        print(f"CPU: {meter.cores:.2f} cores, and the store {store_meter.cores:.2f}")

    board_viewers = [viewer for viewer in viewers if viewer.path != WALL_PATH]
    advice_counts = [sum(message.type == "advice" for _, message in viewer.messages()) for viewer in board_viewers]
    print(f"A board's viewer got {np.mean(advice_counts) / workload.to_play:.1f} messages of advice for each move")

    result = FanOutResult(
        messages=sum(len(messages) for viewer in viewers for at, messages in viewer.arrivals if at > start),
        cpu_seconds=meter.cpu_seconds,
        latencies=[latency for viewer in viewers for latency in move_latencies(viewer, workload, start)],
        gaps=sum(viewer.count_gaps() for viewer in viewers),
    )
    return result, first_messages(viewers, start)


def first_messages(viewers: list[CrowdViewer], start: float) -> MessageSchedule:
    """What one viewer of each path received in the first seconds, in order."""
    viewer_by_path = {viewer.path: viewer for viewer in viewers}
    schedule = []
    for path, viewer in viewer_by_path.items():
        for at, message in viewer.messages():
            if 0 < at - start < BASELINE_SECONDS:
                schedule.append((at - start, path, message.text.decode()))
    return sorted(schedule, key=lambda entry: entry[0])


def run_bare_server(pipe: Connection, port: int, schedule: MessageSchedule) -> None:
    """The baseline's process. It reports that it is ready, waits for a start time, and then reports its CPU time."""
    connections: defaultdict[str, set[ServerConnection]] = defaultdict(set)

    async def handle(connection: ServerConnection) -> None:
        assert connection.request
        connections[connection.request.path].add(connection)
        await connection.send('{"type":"hello"}')
        await connection.wait_closed()

    async def run() -> None:
        async with serve(handle, "127.0.0.1", port, compression=None, backlog=4096):
            pipe.send(None)
            start = await asyncio.to_thread(pipe.recv)
            cpu_at_start = time.process_time()
            for at, path, text in schedule:
                await asyncio.sleep(start + at - time.monotonic())
                broadcast(connections[path], text)
            pipe.send(time.process_time() - cpu_at_start)
            await asyncio.Future()

    asyncio.run(run())


def measure_baseline(paths: list[str], schedule: MessageSchedule) -> FanOutResult:
    """Measure the bare server. Its latencies count from when each message was scheduled."""
    port = free_port()
    with child_process(run_bare_server, port, schedule) as (_, pipe), Crowd(port) as crowd:
        pipe.recv()
        crowd.join(paths)
        start = time.monotonic() + 0.2
        pipe.send(start)
        crowd.listen(pipe.poll)
        cpu_seconds = pipe.recv()
        crowd.listen_until_quiet(0)

    due_times: defaultdict[str, list[float]] = defaultdict(list)
    for at, path, _ in schedule:
        due_times[path].append(start + at)

    latencies = []
    for viewer in crowd.viewers.values():
        _hello, *arrival_times = (at for at, _ in viewer.messages())
        latencies += [arrival - due for due, arrival in zip(due_times[viewer.path], arrival_times, strict=True)]
    return FanOutResult(len(latencies), cpu_seconds, latencies)


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--edge", action="store_true", help="`boardcast broadcast` over Redis, in place of `serve`")
    parser.add_argument("--boards", type=int, default=100)
    parser.add_argument("--viewers", type=int, default=4000, help="viewers of one board each")
    parser.add_argument("--wall", type=int, default=1000, help="viewers of all boards")
    parser.add_argument("--stalled", type=int, default=100, help="more viewers, who never read")
    parser.add_argument("--form", choices=["lean", "full"], default="lean", help="for the viewers of one board")
    parser.add_argument("--plies", type=int, default=8, help="to play on each board, one every 4 s")
    parser.add_argument("--tls", action="store_true", help="use TLS, except for the baseline")
    options = parser.parse_args()

    _, max_open_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max_open_files, max_open_files))
    gc.disable()  # The viewers' pauses would count as the server's.

    workload = Workload(options.boards, rate=options.boards / 4, to_play=options.plies)
    paths = [f"/ws?form={options.form}&board={number % workload.boards + 1}" for number in range(options.viewers)]
    paths += [WALL_PATH] * options.wall
    with scripted_server(workload, roles=options.edge) as server:
        result, schedule = measure_server(server, workload, paths, options.stalled, options.tls)
    baseline = measure_baseline(paths, schedule)

    print(f"Events out of order: {result.gaps}. Moves that never came: {result.latencies.count(math.inf)}\n")
    print("| | Messages | µs of CPU each | Median ms | 99% | Worst |\n|---|---|---|---|---|---|")
    print(result.table_row("`broadcast`" if options.edge else "`serve`"))
    print(baseline.table_row("`websockets.broadcast`"))
    ratio = result.microseconds_per_message / baseline.microseconds_per_message
    print(f"\nCPU per message: {ratio:.2f} times the baseline's")
