"""Whether memory grows in one part of a server, through games that never repeat, played as fast as it takes them.

    python -m benchmarks soak server|advisor|trackers|boards [--plies N] [--boards N]

`server` is all of `serve` but its cameras and models, with a delay, canned advice and viewers. `advisor` is the move
model's process with its engine. `trackers` follow made-up readings. `boards` are whole pipelines, each on threads of
its own as in `serve`. They watch rendered clips, so only they do repeat.
"""

import argparse
import asyncio
import itertools
import random
import statistics
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

import av
import chess
import numpy as np
import psutil
from boardcast.game.advice import Advice
from boardcast.game.events import Event, GameStarted, MovePlayed, Settled, StatusChanged, Update
from boardcast.game.record import Ply
from boardcast.models.malloc import release_free_memory
from boardcast.models.moves.analysis.pool import LocalAnalyzerPool
from boardcast.models.moves.analysis.protocol import AdviceRequest, PositionWithHistory, reply_content
from boardcast.services.cameras.cpu_shares import RecentUse, cpu_scheduler
from boardcast.services.host.memory import TRIM_INTERVAL
from boardcast.services.host.threads import limit_library_threads
from boardcast.services.pipeline.board_pipeline import BoardPipeline
from boardcast.services.pipeline.priors import tracker_with_priors
from boardcast.stream.frame import Frame
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, connect

from benchmarks.load.endurance import made_up_reading
from benchmarks.load.footage import GameClip, game_clip
from benchmarks.support.scoring import HUMAN_GAMES, load_games
from benchmarks.support.scripted_games import PICTURE_BYTES, CannedAnalyzerPool
from tests.support.server import ok, running_server

PLIES_PER_HOUR = 14_400
"""Of 16 boards with a ply every 4 seconds."""
GAME_PLIES = 80
SAMPLES = 10
FOOTAGE = "hall25"
FRAMES_PER_SAMPLE = 5

Soak = Callable[[int], Generator[int]]
"""Takes a number of boards. Yields for ever, each time with the plies played since the last."""


def random_games(seed: int) -> Iterator[chess.Board]:
    """Yield one board at the start and after each move of one game after another."""
    rng = random.Random(seed)
    while True:
        board = chess.Board()
        yield board
        while board.ply() < GAME_PLIES and not board.is_game_over():
            board.push(rng.choice(list(board.legal_moves)))
            yield board


def random_updates(seed: int) -> Iterator[Update]:
    game = 0
    for number, board in enumerate(random_games(seed)):
        if not board.move_stack:
            events: list[Event] = [StatusChanged(game=game, status="finished", result="1-0")] if game else []
            game += 1
            yield Update([*events, GameStarted(game=game, start_fen=board.fen())])
            continue

        move = board.pop()
        index = board.ply()
        picture = f"{number:016x}"
        san = board.san_and_push(move)
        ply = Ply(uci=move.uci(), san=san, fen=board.fen(), time=4.0 * number, elapsed=4.0, picture=picture)
        events = [MovePlayed(game=game, index=index, ply=ply), Settled(game=game, count=index)]
        yield Update(events, {picture: bytes(PICTURE_BYTES)})


def discard_messages(socket: ClientConnection) -> None:
    with suppress(ConnectionClosed):
        for _ in socket:
            pass


def soak_server(boards: int) -> Generator[int]:
    with ExitStack() as stack:
        stack.enter_context(
            mock.patch("boardcast.services.server.local_analyzer_pool", lambda *_: CannedAnalyzerPool())
        )
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        venue = stack.enter_context(running_server(folder, settings={"delay_minutes": 0.02, "time_control": "90+30"}))
        for form in ("full", "lean", "wall"):
            socket = stack.enter_context(connect(f"{venue.url.replace('http', 'ws')}/ws?form={form}", proxy=None))
            threading.Thread(target=discard_messages, args=[socket], daemon=True).start()

        feeds = [(venue.feed(board), random_updates(board)) for board in range(1, boards + 1)]
        for step in itertools.count():
            for feed, updates in feeds:
                feed.updates.put(next(updates))
            time.sleep(0.35)  # Time for the canned advice.
            for feed, _ in feeds:
                feed.updates.join()
            if step % 10 == 0:
                ok(venue.staff.get("/api/console"))
                ok(venue.staff.get("/api/desk"))
                ok(venue.public.get("/api/featured"))
            yield boards


def soak_advisor(_: int) -> Generator[int]:
    """The games are real, since the cost of a search depends on the position."""
    with closing(LocalAnalyzerPool(None, None)) as pool:

        def ask(**fields: object) -> bytes:
            request = AdviceRequest.model_validate({"white": 1510, "black": 1620, "scale": "fide", **fields})
            return reply_content(asyncio.run(pool.send_request("", request.model_dump_json().encode())))

        for game in itertools.cycle(load_games(HUMAN_GAMES, range(GAME_PLIES, 200))):
            board = chess.Board()
            for san in game:
                board.push_san(san)
                position = PositionWithHistory.of_board(board)
                ask(position=position, quick=Advice.model_validate_json(ask(position=position, quick=None)))
                yield 1


def soak_trackers(boards: int) -> Generator[int]:
    with av.open(rendered_clips()[0].video) as video:
        real = BoardPipeline().read(Frame(next(video.decode(video=0)), 0.0))
    assert real, "the rendered board was not found"

    rng = np.random.default_rng(0)
    trackers = [(tracker_with_priors(), random_games(seed)) for seed in range(boards)]
    seconds = itertools.count(step=4.0)
    while True:
        release_free_memory()
        plies = 0
        for tracker, positions in trackers:
            board = next(positions)
            readings = 1 if board.move_stack else 10  # A new game is believed once it has stood for a while.
            for _ in range(readings):
                update = tracker.see(replace(made_up_reading(board, real, rng), time=next(seconds)))
                plies += count_moves(update)
        yield plies


def soak_boards(boards: int) -> Generator[int]:
    """A clip is decoded once for all its boards, so the decoders' own memory is left out."""

    def see(pipeline: BoardPipeline, use: RecentUse, planes: np.ndarray, seconds: float) -> int:
        frame = Frame(av.VideoFrame.from_ndarray(planes, format="yuv420p"), seconds)
        with cpu_scheduler.turn(use):
            return count_moves(pipeline.see(frame))

    with ExitStack() as stack:
        clips = rendered_clips()
        videos = [looped_frames(clip) for clip in clips]
        pipelines = [(BoardPipeline(), RecentUse(), stack.enter_context(ThreadPoolExecutor(1))) for _ in range(boards)]
        for step in itertools.count():
            frames = [next(video) for video in videos]
            seconds = step * FRAMES_PER_SAMPLE / clips[0].rate
            if step % round(TRIM_INTERVAL * clips[0].rate / FRAMES_PER_SAMPLE) == 0:
                release_free_memory()
            seen = [
                thread.submit(see, pipeline, use, planes, seconds)
                for (pipeline, use, thread), planes in zip(pipelines, itertools.cycle(frames))
            ]
            yield sum(future.result() for future in seen)


def rendered_clips() -> list[GameClip]:
    """Another process gets them, since that takes memory too."""
    with ProcessPoolExecutor(1) as process:
        return list(process.map(game_clip, itertools.repeat(FOOTAGE), range(4)))


def looped_frames(clip: GameClip) -> Iterator[np.ndarray]:
    while True:
        with av.open(clip.video) as video:
            for frame in itertools.islice(video.decode(video=0), 0, None, FRAMES_PER_SAMPLE):
                yield frame.to_ndarray(format="yuv420p")


def count_moves(update: Update) -> int:
    return sum(isinstance(event, MovePlayed) for event in update.events)


SOAKS: dict[str, tuple[Soak, int]] = {
    "server": (soak_server, PLIES_PER_HOUR),
    "advisor": (soak_advisor, 1000),
    "trackers": (soak_trackers, PLIES_PER_HOUR // 2),
    "boards": (soak_boards, 800),
}
"""Each part, with the number of plies that it plays by default."""


def resident_megabytes(part: str) -> float:
    process = psutil.Process()
    processes = process.children(recursive=True) if part == "advisor" else [process]
    return sum(each.memory_info().rss for each in processes) / 1e6


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", choices=SOAKS)
    parser.add_argument("--plies", type=int)
    parser.add_argument("--boards", type=int, default=16)
    options = parser.parse_args()
    limit_library_threads()
    soak, plies = SOAKS[options.part]
    plies = options.plies or plies

    played = 0
    samples: list[tuple[int, float]] = []
    with closing(soak(options.boards)) as steps:
        while len(samples) < SAMPLES:
            played += next(steps)
            if played >= plies * (len(samples) + 1) / SAMPLES:
                samples.append((played, resident_megabytes(options.part)))
                print(f"{played:6} plies: {samples[-1][1]:.0f} MB", flush=True)

    line = statistics.linear_regression(*zip(*samples[SAMPLES // 2 :], strict=True))
    print(f"Over the second half: {1000 * line.slope:+.2f} kB a ply")
