"""The relay to a public broadcaster: the first copy of an archive, the bandwidth, and the latency that it adds.

    python -m benchmarks relay [--archived N]

The baseline is a viewer of the venue's own server, in the same run. Linux only.
"""

import argparse
import os
import secrets
import tempfile
import threading
import time
import zlib
from collections.abc import Iterable
from contextlib import ExitStack

import httpx
import numpy as np
from boardcast.services.relay.protocol import COMPRESSION
from boardcast.services.relay.url import KEY_VARIABLE

from benchmarks.load.viewers import WALL_PATH, move_latencies
from benchmarks.support.crowd import Crowd
from benchmarks.support.resource_meter import ResourceMeter
from benchmarks.support.scripted_games import Workload
from benchmarks.support.scripted_server import ScriptedServer, scripted_server
from tests.support.processes import BOARDCAST, Process
from tests.support.relay_capture import decode_capture
from tests.support.tcp_proxy import TcpProxy

BYTES_PER_KILOBIT = 125


def wait_for_archive(url: str, games: int) -> None:
    with httpx.Client(base_url=url, trust_env=False, timeout=None) as client:
        while len(client.get("/api/archive.csv").text.splitlines()) <= games:
            time.sleep(1 + games / 2000)


def measure_first_copy(server: ScriptedServer, public: Process, games: int) -> None:
    start = time.monotonic()
    with ResourceMeter([server.pid]) as sender, ResourceMeter([public.child.pid]) as receiver:
        wait_for_archive(public.url, games)
    print(
        f"First copy of {games:,} games: within {time.monotonic() - start:.0f} s,",
        f"for {sender.cpu_seconds:.1f} s of the server's CPU and {receiver.cpu_seconds:.1f} s of the broadcaster's",
    )


def listen_together(crowds: Iterable[Crowd], until: float) -> None:
    threads = [threading.Thread(target=crowd.listen_until_quiet, args=[until]) for crowd in crowds]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def measure_live_games(server: ScriptedServer, public: Process, proxy: TcpProxy, workload: Workload) -> None:
    bytes_before = len(proxy.recordings[-1])
    with Crowd(server.port) as local_crowd, Crowd(port_of(public)) as public_crowd:
        crowds = {"at the venue": local_crowd, "at the public broadcaster": public_crowd}
        for crowd in crowds.values():
            crowd.join([WALL_PATH])
        decoded_before = len(decode_capture(proxy.recordings[-1]))
        start = server.play()
        with ResourceMeter([public.child.pid]) as receiver:
            listen_together(crowds.values(), start + workload.seconds)

    messages = decode_capture(proxy.recordings[-1])[decoded_before:].splitlines()
    bytes_sent = len(proxy.recordings[-1]) - bytes_before
    bytes_if_compressed_singly = sum(len(zlib.compress(message, COMPRESSION)) for message in messages)
    print(
        f"{workload.boards} boards, {workload.rate:.0f} moves a second with advice:",
        f"{bytes_sent / BYTES_PER_KILOBIT / workload.seconds:.0f} kbit/s,",
        f"or {bytes_if_compressed_singly / BYTES_PER_KILOBIT / workload.seconds:.0f} if nothing repeated",
    )
    print(f"The public broadcaster: {receiver.cores:.2f} cores, {receiver.peak_megabytes:.0f} MB")

    for name, crowd in crowds.items():
        (viewer,) = crowd.viewers.values()
        median, p99 = 1000 * np.percentile(move_latencies(viewer, workload, start), [50, 99], method="higher")
        gaps = viewer.count_gaps()
        print(f"A viewer {name}: {median:.0f} ms at the median, {p99:.0f} at the 99th percentile, {gaps} gaps")


def port_of(server: Process) -> int:
    return int(server.url.rpartition(":")[2])


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--archived", type=int, default=1000, help="how many earlier games: a multiple of 100")
    workload = Workload(archived=parser.parse_args().archived, to_play=5)
    os.environ[KEY_VARIABLE] = secrets.token_urlsafe(24)

    with ExitStack() as stack:
        data = stack.enter_context(tempfile.TemporaryDirectory())
        public = stack.enter_context(Process(*BOARDCAST, "broadcast", "--public", "--port", 0, "--data", data))
        proxy = stack.enter_context(TcpProxy(port_of(public), recording=True))

        proxy.cut(silently=False)  # The copy must not begin before the server is ready.
        server = stack.enter_context(scripted_server(workload, relays=[f"ws://127.0.0.1:{proxy.port}"]))
        proxy.restore()
        public.expect("has connected")

        measure_first_copy(server, public, workload.archived + workload.boards)
        measure_live_games(server, public, proxy, workload)
