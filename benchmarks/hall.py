"""A hall of cameras, from the hand to a viewer: python benchmarks/hall.py [--rtsp 16] [--webrtc 0] [--fps 10]

Rendered games (see footage.py) go through MediaMTX or by WHIP into `boardcast serve`, or into the roles' processes.
A ply's clock starts when its first frame with the hand clear is due at the camera, and stops when a websocket client
has the game right up to that ply for good. Exits with 1 if a target is missed.
"""

import argparse
import math
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import StringIO
from itertools import chain
from pathlib import Path
from subprocess import run

import chess.pgn
import httpx
from boardcast.stream.address import escape_login
from cluster import Cluster
from footage import KEY_INTERVAL, LEAD_IN, Clip, clip
from laps import Lap, laps_of
from meter import Meter
from rig import BOARDCAST, PATIENCE, Process, mediamtx, wait_for
from senders import Playback, rtsp_sender, whip_sender
from spectator import Spectator

TARGET_DELAY, TARGET_MEMORY = 0.5, 1500
"""Seconds at the 95th percentile, and megabytes."""
BASELINE = 12
"""Seconds of bare decoding."""
MEMORY_INTERVAL = 300
"""Seconds between the lines about memory in a long run. The first such stretch is left out of its growth."""

_BARE_DECODING = """
import sys, threading, av
def decode(address):
    for count, _ in enumerate(av.open(address, options={"rtsp_transport": "tcp", "probesize": "32"}).decode(video=0)):
        if not count:
            sys.stderr.write("decoding\\n")
for address in sys.argv[1:]:
    threading.Thread(target=decode, args=(address,)).start()
"""


@dataclass(frozen=True)
class Site:
    url: str
    token: str
    pids: Sequence[int]
    log: Callable[[], str]


def tell_troubles(log: str) -> None:
    """All but the narration of the games."""
    for line in filter(None, log.splitlines()):
        if not re.search(r"board \d+: (game \d|\d+\.)", line):
            print(line, file=sys.stderr)


@contextmanager
def one_process(advice: bool) -> Iterator[Site]:
    flags = [] if advice else ["--model", "none", "--engine", "none"]
    with tempfile.TemporaryDirectory() as data, Process(*BOARDCAST, "serve", "--port", 0, "--data", data, *flags) as it:
        yield Site(it.url, Path(data, "token").read_text().strip(), [it.child.pid], lambda: it.stderr)


@contextmanager
def roles(advice: bool) -> Iterator[Site]:
    """One of each. Redis is counted with them."""
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        for command in ("store", "ingest", "worker", "broadcast", *["advisor"] * advice):
            cluster.add(command)
        cluster.wait()
        pids = [process.child.pid for process in (cluster.redis.process, *cluster.roles)]
        yield Site(cluster.all("broadcast")[0].url, cluster.token, pids, cluster.transcript)


def playbacks(clips: Sequence[Clip]) -> list[Playback]:
    phases = random.Random("phases")
    return [Playback(one, phases.uniform(0, KEY_INTERVAL)) for one in clips]


def start_games(hall: Sequence[Playback]) -> None:
    """Each board starts at a moment of its own."""
    delays, now = random.Random("starts"), time.time()
    for playback in hall:
        playback.play(now + 0.5 + delays.uniform(0, KEY_INTERVAL))


def bare_decoding(clips: Sequence[Clip], address: str) -> Meter:
    """PyAV and nothing else, a thread to each stream, all by RTSP."""
    hall, addresses = playbacks(clips), [f"{address}-bare{number}" for number in range(len(clips))]
    with ExitStack() as stack:
        for playback, place in zip(hall, addresses, strict=True):
            stack.enter_context(rtsp_sender(playback, place))
        decoder = stack.enter_context(Process(sys.executable, "-c", _BARE_DECODING, *map(escape_login, addresses)))
        start_games(hall)
        wait_for(lambda: decoder.stderr.count("decoding") >= len(clips), "the bare decoder")
        time.sleep(max(0.0, min(playback.begins for playback in hall) + LEAD_IN - time.time()))
        with Meter([decoder.child.pid]) as meter:
            time.sleep(BASELINE)
    return meter


@contextmanager
def cameras(site: Site, hall: Sequence[Playback], by_rtsp: int, address: str) -> Iterator[None]:
    """Adds them as the console would, and has them send."""
    headers = {"Authorization": f"Bearer {site.token}"}
    with ExitStack() as stack, httpx.Client(base_url=site.url, headers=headers, trust_env=False) as staff:
        staff.timeout = httpx.Timeout(PATIENCE)
        for board, playback in enumerate(hall, 1):
            if board <= by_rtsp:
                stack.enter_context(rtsp_sender(playback, f"{address}{board}"))
                form = {"type": "rtsp", "address": f"{address}{board}", "boards": [board]}
                staff.post("/api/cameras", json=form).raise_for_status()
            else:
                staff.post("/api/cameras", json={"type": "phone", "boards": [board]}).raise_for_status()
                key = staff.get("/api/cameras").json()["cameras"][-1]["key"]
                stack.enter_context(whip_sender(playback, site.url, key))
        yield


def follow(site: Site, hall: Sequence[Playback], seconds: float) -> tuple[list[Lap], Meter, int]:
    """The laps, what they cost, and how many messages of advice came."""
    with Spectator(site.url) as spectator:
        wait_for(lambda: len(spectator.games) == len(hall), "every board to be found")
        start_games(hall)
        said = len(site.log())
        ends = max(playback.begins for playback in hall) + seconds
        time.sleep(min(playback.begins for playback in hall) + LEAD_IN - time.time())
        with Meter(site.pids) as meter:
            while (left := ends - time.time()) > 0:
                time.sleep(min(left, MEMORY_INTERVAL))
                if seconds > MEMORY_INTERVAL:
                    print(f"minute {meter.memory[-1][0] / 60:3.0f}: {meter.memory[-1][1]:.0f} MB", flush=True)
    tell_troubles(site.log()[said:])
    scored = (laps_of(one.clip, one.begins, seconds, spectator.sightings[board]) for board, one in enumerate(hall, 1))
    return list(chain.from_iterable(scored)), meter, spectator.advice


def recorded(video: Path) -> list[str]:
    pgn = run([*BOARDCAST, "record", str(video)], capture_output=True, text=True).stdout
    return [node.san() for node in (chess.pgn.read_game(StringIO(pgn)) or chess.pgn.Game()).mainline()]


def report(laps: Sequence[Lap], meter: Meter, records: dict[Path, list[str]]) -> bool:
    """Whether the targets are met."""
    delays = sorted(delay for lap in laps for delay in lap.delays)
    median, high, worst = (delays[math.ceil(share * len(delays)) - 1] for share in (0.5, 0.95, 1))
    late, true = sum(delay > TARGET_DELAY for delay in delays), sum(lap.agrees_with(lap.clip.san) for lap in laps)
    print(f"  {len(delays)} plies: median {1000 * median:.0f} ms, 95th percentile {1000 * high:.0f} ms,", end=" ")
    print(f"worst {1000 * worst:.0f} ms; {late} late, of which {delays.count(math.inf)} missed")
    print(f"  {true} of {len(laps)} games are true", end="")
    same = sum(lap.agrees_with(records[lap.clip.video]) for lap in laps) if records else len(laps)
    print(f", {same} are as `record` has them" if records else "")
    print(f"  {meter.cores:.2f} cores, {meter.peak:.0f} MB at the peak", end="")
    long = meter.memory[-1][0] > 2 * MEMORY_INTERVAL
    print(f", {meter.growth(MEMORY_INTERVAL):+.1f} MB an hour" if long else "", flush=True)
    return high <= TARGET_DELAY and meter.peak < TARGET_MEMORY and same == len(laps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rtsp", type=int, default=16, help="how many boards come by RTSP")
    parser.add_argument("--webrtc", type=int, default=0, help="how many more come by WHIP")
    parser.add_argument("--fps", type=int, choices=(10, 25), default=10)
    parser.add_argument("--roles", action="store_true", help="separate processes over Redis, in place of `serve`")
    parser.add_argument("--advice", nargs="+", choices=("off", "on"), default=["off", "on"], help="a run for each")
    parser.add_argument("--minutes", type=float, help="games are cut short, or played again; one game by default")
    parser.add_argument("--alone", action="store_true", help="leave out the baseline and `record`")
    options = parser.parse_args()
    if min(options.rtsp, options.webrtc) < 0 or not options.rtsp + options.webrtc:
        parser.error("a hall needs a board")
    if options.minutes is not None and options.minutes < 0.25:
        parser.error("a run needs a quarter of a minute")
    clips = [clip(f"hall{options.fps}", number) for number in range(options.rtsp + options.webrtc)]
    videos, seconds = {one.video for one in clips}, 60 * options.minutes if options.minutes else clips[0].seconds
    print(f"720p at {options.fps} fps: {options.rtsp} by RTSP and {options.webrtc} by WebRTC", flush=True)
    with ThreadPoolExecutor(2) as pool:
        records = {} if options.alone else dict(zip(videos, pool.map(recorded, videos), strict=True))
    met, serving = True, roles if options.roles else one_process
    with mediamtx() as address:
        if not options.alone:
            bare = bare_decoding(clips, address)
            print(f"bare decoding: {bare.cores:.2f} cores, {bare.peak:.0f} MB at the peak", flush=True)
        for advice in options.advice:
            hall = playbacks(clips)
            with serving(advice == "on") as site, cameras(site, hall, options.rtsp, f"{address}-{advice}"):
                laps, meter, messages = follow(site, hall, seconds)
            print(f"advice {advice}: {messages} messages of it")
            met &= report(laps, meter, records)
    sys.exit(not met)


if __name__ == "__main__":
    main()
