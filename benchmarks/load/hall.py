"""A hall full of cameras: the time from the hand to a viewer, and the CPU and memory used.

    python -m benchmarks hall [--rtsp 16] [--webrtc 0] [--footage hall10]

Rendered games (see the `footage` benchmark) go through MediaMTX or by WHIP into `boardcast serve`, or into the roles'
processes. A ply's latency starts when its first frame with the hand clear is due at the camera. It ends when a
websocket client has the game right up to that ply, and it stays right. Exits with 1 if a target is missed.
"""

import argparse
import math
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import chess.pgn
import httpx
from boardcast.stream.url import escape_login

from benchmarks.load.footage import KEY_INTERVAL, LEAD_IN, GameClip, game_clip
from benchmarks.support.cluster import Cluster
from benchmarks.support.move_latency import Playthrough, score_playthroughs
from benchmarks.support.resource_meter import ResourceMeter
from benchmarks.support.senders import ClipPlayback, rtsp_sender, whip_sender
from benchmarks.support.spectator import Spectator
from tests.support.processes import BOARDCAST, WAIT_TIMEOUT, Process, mediamtx, wait_for

TARGET_LATENCY = 0.5
"""Seconds, at the 95th percentile."""
TARGET_MEGABYTES = 1500
BASELINE_SECONDS = 12
"""How long bare decoding is measured."""
MEMORY_INTERVAL = 300
"""Seconds between the lines about memory in a long run. The first interval is left out of the growth."""

_BARE_DECODING = """
import sys, threading, av
def decode(address):
    for count, _ in enumerate(av.open(address, options={"rtsp_transport": "tcp", "probesize": "32"}).decode(video=0)):
        if not count:
            sys.stderr.write("decoding\\n")
for address in sys.argv[1:]:
    threading.Thread(target=decode, args=(address,)).start()
"""
_GAME_LOG_LINE = re.compile(r"board \d+: (game \d|\d+\.|result needed: the pieces were set up again)")


@dataclass(frozen=True)
class ServerUnderTest:
    """Either `serve` or the roles, as the benchmark sees it."""

    url: str
    token: str
    pids: Sequence[int]
    read_log: Callable[[], str]


def print_unexpected_lines(log: str) -> None:
    """Print the server's log, without the lines that only report the games."""
    for line in log.splitlines():
        if line and not _GAME_LOG_LINE.search(line):
            print(line, file=sys.stderr)


@contextmanager
def run_serve(advice: bool) -> Iterator[ServerUnderTest]:
    flags = [] if advice else ["--model", "none", "--engine", "none"]
    with (
        tempfile.TemporaryDirectory() as data,
        Process(*BOARDCAST, "serve", "--port", 0, "--data", data, *flags) as process,
    ):
        url = process.url  # This waits for the server, and so for the token's file.
        token = Path(data, "token").read_text().strip()
        yield ServerUnderTest(url, token, [process.child.pid], lambda: process.stderr)


@contextmanager
def run_roles(advice: bool) -> Iterator[ServerUnderTest]:
    """Run one process of each role. Redis is measured with them."""
    commands = ["store", "ingest", "worker", "broadcast"]
    if advice:
        commands.append("advisor")

    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        for command in commands:
            cluster.add(command)
        cluster.wait()
        pids = [process.child.pid for process in (cluster.redis.process, *cluster.roles)]
        yield ServerUnderTest(cluster.all("broadcast")[0].url, cluster.token, pids, cluster.transcript)


def make_playbacks(clips: Sequence[GameClip]) -> list[ClipPlayback]:
    rng = random.Random("phases")
    return [ClipPlayback(clip, rng.uniform(0, KEY_INTERVAL)) for clip in clips]


def start_games(playbacks: Sequence[ClipPlayback]) -> None:
    """Start each board at a different moment, so that their moves do not come in step."""
    rng = random.Random("starts")
    now = time.time()
    for playback in playbacks:
        seconds_per_ply = playback.clip.seconds / len(playback.clip.uci)
        playback.play(now + 0.5 + rng.uniform(0, seconds_per_ply))


def sleep_until_first_move(playbacks: Sequence[ClipPlayback]) -> None:
    first_move = min(playback.start_time for playback in playbacks) + LEAD_IN
    time.sleep(max(0.0, first_move - time.time()))


def measure_bare_decoding(clips: Sequence[GameClip], rtsp_url: str) -> ResourceMeter:
    """Measure the baseline: PyAV and nothing else, with a thread for each stream, all by RTSP."""
    playbacks = make_playbacks(clips)
    addresses = [f"{rtsp_url}-bare{number}" for number in range(len(clips))]
    with ExitStack() as stack:
        for playback, address in zip(playbacks, addresses, strict=True):
            stack.enter_context(rtsp_sender(playback, address))
        decoder = stack.enter_context(Process(sys.executable, "-c", _BARE_DECODING, *map(escape_login, addresses)))

        start_games(playbacks)
        wait_for(lambda: decoder.stderr.count("decoding") >= len(clips), "the bare decoder")
        sleep_until_first_move(playbacks)
        with ResourceMeter([decoder.child.pid]) as meter:
            time.sleep(BASELINE_SECONDS)
    return meter


@contextmanager
def connect_cameras(
    server: ServerUnderTest, playbacks: Sequence[ClipPlayback], rtsp_boards: int, rtsp_url: str
) -> Iterator[None]:
    """Add a camera for each board, as the console would, and start sending. The first boards use RTSP."""
    headers = {"Authorization": f"Bearer {server.token}"}
    with (
        ExitStack() as stack,
        httpx.Client(base_url=server.url, headers=headers, trust_env=False, timeout=WAIT_TIMEOUT) as staff,
    ):
        for board, playback in enumerate(playbacks, 1):
            if board <= rtsp_boards:
                address = f"{rtsp_url}{board}"
                stack.enter_context(rtsp_sender(playback, address))
                camera = {"type": "rtsp", "address": address, "boards": [board]}
                staff.post("/api/cameras", json=camera).raise_for_status()
            else:
                staff.post("/api/cameras", json={"type": "phone", "boards": [board]}).raise_for_status()
                key = staff.get("/api/cameras").json()["cameras"][-1]["key"]
                stack.enter_context(whip_sender(playback, server.url, key))
        yield


def wait_for_boards(server: ServerUnderTest, spectator: Spectator, count: int) -> None:
    try:
        wait_for(lambda: len(spectator.games) == count, "every board to be found")
    except TimeoutError:
        print_unexpected_lines(server.read_log())
        boards = httpx.get(f"{server.url}/api/boards", trust_env=False).json()
        missing = {board["board"]: board["camera"] for board in boards if board["board"] not in spectator.games}
        sys.exit(f"No game has begun on these boards: {missing}")


def measure_games(
    server: ServerUnderTest, playbacks: Sequence[ClipPlayback], seconds: float
) -> tuple[list[Playthrough], ResourceMeter, int]:
    """Play the games. Returns what a viewer saw, what that cost, and how many advice messages arrived."""
    with Spectator(server.url) as spectator:
        wait_for_boards(server, spectator, len(playbacks))
        start_games(playbacks)
        log_start = len(server.read_log())
        end = max(playback.start_time for playback in playbacks) + seconds

        sleep_until_first_move(playbacks)
        with ResourceMeter(server.pids) as meter:
            while time.time() < end:
                time.sleep(max(0.0, min(end - time.time(), MEMORY_INTERVAL)))
                if seconds > MEMORY_INTERVAL:
                    sample = meter.memory[-1]
                    print(f"minute {sample.seconds / 60:3.0f}: {sample.megabytes:.0f} MB", flush=True)
    print_unexpected_lines(server.read_log()[log_start:])

    playthroughs: list[Playthrough] = []
    for board, playback in enumerate(playbacks, 1):
        playthroughs += score_playthroughs(playback.clip, playback.start_time, seconds, spectator.move_logs[board])
    return playthroughs, meter, spectator.advice_messages


def record_moves(video: Path) -> list[str]:
    """The moves that `boardcast record` finds in a video."""
    pgn = subprocess.run([*BOARDCAST, "record", str(video)], capture_output=True, text=True).stdout
    game = chess.pgn.read_game(StringIO(pgn))
    return [] if game is None else [node.san() for node in game.mainline()]


def report(playthroughs: Sequence[Playthrough], meter: ResourceMeter, recorded: dict[Path, list[str]]) -> bool:
    """Print one run's figures, and return whether they meet the targets."""
    latencies = sorted(latency for game in playthroughs for latency in game.latencies)
    median, p95, worst = (latencies[math.ceil(share * len(latencies)) - 1] for share in (0.5, 0.95, 1))
    late = sum(latency > TARGET_LATENCY for latency in latencies)
    print(
        f"  {len(latencies)} plies: median {1000 * median:.0f} ms, 95th percentile {1000 * p95:.0f} ms,",
        f"worst {1000 * worst:.0f} ms; {late} late, of which {latencies.count(math.inf)} missed",
    )

    exact = sum(game.agrees_with(game.clip.san) for game in playthroughs)
    line = f"  {exact} of {len(playthroughs)} games are exact"
    agrees_with_record = True
    if recorded:
        same = sum(game.agrees_with(recorded[game.clip.video]) for game in playthroughs)
        agrees_with_record = same == len(playthroughs)
        line += f", {same} are as `record` has them"
    print(line)

    line = f"  {meter.cores:.2f} cores, {meter.peak_megabytes:.0f} MB at the peak"
    if meter.memory[-1].seconds > 2 * MEMORY_INTERVAL:
        line += f", {meter.megabytes_per_hour(MEMORY_INTERVAL):+.1f} MB an hour"
    print(line, flush=True)
    return p95 <= TARGET_LATENCY and meter.peak_megabytes < TARGET_MEGABYTES and agrees_with_record


def parse_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    parser.add_argument("--rtsp", type=int, default=16, help="how many boards come by RTSP")
    parser.add_argument("--webrtc", type=int, default=0, help="how many more come by WHIP")
    parser.add_argument("--footage", choices=("hall10", "hall25", "slow25", "slow25vbr"), default="hall10")
    parser.add_argument("--roles", action="store_true", help="separate processes over Redis, in place of `serve`")
    parser.add_argument("--advice", nargs="+", choices=("off", "on"), default=["off", "on"], help="a run for each")
    parser.add_argument("--minutes", type=float, help="games are cut short, or played again; one game by default")
    parser.add_argument("--alone", action="store_true", help="leave out the baseline and `record`")
    options = parser.parse_args()
    if min(options.rtsp, options.webrtc) < 0 or options.rtsp + options.webrtc == 0:
        parser.error("there must be at least one board")
    if options.minutes is not None and options.minutes < 0.25:
        parser.error("--minutes must be at least 0.25")
    return options


def main(parser: argparse.ArgumentParser) -> None:
    options = parse_options(parser)
    clips = [game_clip(options.footage, number) for number in range(options.rtsp + options.webrtc)]
    seconds = clips[0].seconds if options.minutes is None else 60 * options.minutes
    print(f"{options.footage}: {options.rtsp} by RTSP and {options.webrtc} by WebRTC", flush=True)

    recorded: dict[Path, list[str]] = {}
    if not options.alone:
        videos = {clip.video for clip in clips}
        with ThreadPoolExecutor(2) as pool:
            recorded = dict(zip(videos, pool.map(record_moves, videos), strict=True))

    run_server = run_roles if options.roles else run_serve
    targets_met = True
    with mediamtx() as rtsp_url:
        if not options.alone:
            baseline = measure_bare_decoding(clips, rtsp_url)
            print(
                f"bare decoding: {baseline.cores:.2f} cores, {baseline.peak_megabytes:.0f} MB at the peak", flush=True
            )
        for advice in options.advice:
            playbacks = make_playbacks(clips)
            with (
                run_server(advice == "on") as server,
                connect_cameras(server, playbacks, options.rtsp, f"{rtsp_url}-{advice}"),
            ):
                playthroughs, meter, advice_messages = measure_games(server, playbacks, seconds)
            print(f"advice {advice}: {advice_messages} advice messages")
            targets_met &= report(playthroughs, meter, recorded)
    sys.exit(0 if targets_met else 1)
