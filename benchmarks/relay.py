"""A hall and its public broadcaster: the first copy of an archive, the load on the link, and what it adds to a move.

The baseline is a viewer at the hall itself, in the same run. Linux only.
"""

import argparse
import os
import secrets
import tempfile
import threading
import time
import zlib
from contextlib import ExitStack

import httpx
import numpy as np
from boardcast.services.relay.address import KEY_VARIABLE
from boardcast.services.relay.link import COMPRESSION
from crowd import Crowd
from faults_link import Link
from meter import Meter
from rig import BOARDCAST, Process
from script import Script
from showroom import showroom
from viewers import WALL, follow
from wiretap import unpacked


def wait_for_copy(url: str, games: int) -> None:
    with httpx.Client(base_url=url, trust_env=False, timeout=None) as client:
        while len(client.get("/api/archive.csv").text.splitlines()) <= games:
            time.sleep(1 + games / 2000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archived", type=int, default=1000, help="earlier games, in hundreds")
    script = Script(archived=parser.parse_args().archived, to_play=5)
    os.environ[KEY_VARIABLE] = secrets.token_urlsafe(24)
    with ExitStack() as stack:
        data = stack.enter_context(tempfile.TemporaryDirectory())
        public = stack.enter_context(Process(*BOARDCAST, "broadcast", "--public", "--port", 0, "--data", data))
        port = int(public.url.rpartition(":")[2])
        (link := stack.enter_context(Link(port, recording=True))).cut(silently=False)
        hall = stack.enter_context(showroom(script, relays=[f"ws://127.0.0.1:{link.port}"]))
        link.mend()
        public.expect("the hall has connected")
        began = time.monotonic()
        with Meter([hall.pid]) as sender, Meter([public.child.pid]) as receiver:
            wait_for_copy(public.url, script.archived + script.boards)
        seconds, before = time.monotonic() - began, len(link.calls[-1])
        print(f"First copy of {script.archived + script.boards:,} games: within {seconds:.0f} s,", end=" ")
        print(f"for {sender.cores * seconds:.1f} s of the hall's CPU and {receiver.cores * seconds:.1f} s of its own")

        crowds = {"at the hall": Crowd(hall.port), "at the public broadcaster": Crowd(port)}
        for crowd in crowds.values():
            stack.enter_context(crowd).join([WALL])
        skipped, start = len(unpacked(link.calls[-1])), hall.play()
        ears = [threading.Thread(target=c.listen_until_quiet, args=[start + script.seconds]) for c in crowds.values()]
        with Meter([public.child.pid]) as receiver:
            for step in (threading.Thread.start, threading.Thread.join):
                for ear in ears:
                    step(ear)
        lines, sent = unpacked(link.calls[-1])[skipped:].splitlines(), len(link.calls[-1]) - before
        apart = sum(len(zlib.compress(line, COMPRESSION)) for line in lines)
        print(f"{script.boards} boards, {script.rate:.0f} moves a second with advice:", end=" ")
        print(f"{sent / 125 / script.seconds:.0f} kbit/s, or {apart / 125 / script.seconds:.0f} if nothing repeated")
        print(f"The public broadcaster: {receiver.cores:.2f} cores, {receiver.peak:.0f} MB")
        for name, crowd in crowds.items():
            waits, gaps = follow(next(iter(crowd.clients.values())), script, start)
            median, late = 1000 * np.percentile(waits, [50, 99], method="higher")
            print(f"A viewer {name}: {median:.0f} ms at the median, {late:.0f} at the 99th percentile, {gaps} gaps")


if __name__ == "__main__":
    main()
