"""One run: fresh games are played before a hall's cameras, a fault strikes, and all is checked once it is mended."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any

from boardcast.game.record import Record
from boardcast.services.roles.exchange import MAILBOX, MAX_WAITING
from broker import MQTT_PASSWORD, Client
from faults_checks import Log, Witness, audit, games_of, stored_log, verdict_on
from faults_hall import Hall, Table, shown_on
from faults_kinds import Fault, Strike
from footage import Clip
from redis.exceptions import RedisError
from rig import PASSWORD, PATIENCE, wait_for
from servers import REDIS_PASSWORD

FIRST_STRIKE = 5.0, 20.0
"""Seconds into the games."""
QUIET = 15.0
"""Seconds without an event after which a game that is not right is taken to be final."""


@dataclass
class Outcome:
    failures: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    verdicts: list[tuple[bool, str]] = field(default_factory=list)
    """For each game, whether pictures of it were lost, and how it came out."""
    handovers: list[float] = field(default_factory=list)
    latest_move: float = 0.0
    """The most seconds from a hand's being clear until every viewer had that many plies."""
    longest_stream: int = 0
    redis_bytes: int = 0


def run(hall: Hall, clips: Sequence[Clip], fault: Fault | None, rng: Random) -> Outcome:
    """The last board has had a game before."""
    outcome, began = Outcome(), time.time()
    with ExitStack() as stack:
        tables = [stack.enter_context(hall.table(clip, is_used=clip is clips[-1])) for clip in clips]
        hall.wait_until_seen(tables)
        viewers = [stack.enter_context(viewer) for viewer in hall.witnesses()]
        wait_for(lambda: all(viewer.messages for viewer in viewers), "the viewers' snapshots")
        stack.enter_context(_watching_redis(hall, outcome))
        now = time.time()
        for table in tables:
            table.playback.play(now)
        begins, strike = tables[0].playback.begins, Strike(hall, tables, viewers, rng)
        time.sleep(max(begins + rng.uniform(*FIRST_STRIKE) - time.time(), 0))
        if fault:
            fault(strike)
        time.sleep(max(begins + max(clip.clear[-1] for clip in clips) - time.time(), 0))
        hall.cluster.wait()
        _wait_for_the_games(hall, tables)
        logs = _check_outputs(hall, tables, viewers, outcome)
        for table in tables:
            _check_game(table, logs[table.board], table.board in strike.blinded, outcome)
        outcome.handovers = strike.handovers
        outcome.latest_move = max(_latest_move(viewer, table, begins) for viewer in viewers for table in tables)
    _check_what_was_said(hall, began, outcome)
    return outcome


@contextmanager
def _watching_redis(hall: Hall, outcome: Outcome) -> Iterator[None]:
    def sample() -> None:
        with hall.cluster.redis.client() as client:
            while not done.wait(0.5):
                with suppress(RedisError):
                    lengths: list[Any] = [client.xlen(key) for key in client.scan_iter(f"{MAILBOX}*")]
                    memory: Any = client.info("memory")
                    outcome.longest_stream = max(outcome.longest_stream, *lengths, 0)
                    outcome.redis_bytes = max(outcome.redis_bytes, memory["used_memory"])

    done = threading.Event()
    threading.Thread(target=sample, daemon=True).start()
    try:
        yield
    finally:
        done.set()
    if outcome.longest_stream > MAX_WAITING:
        outcome.failures.append(f"a stream grew to {outcome.longest_stream} letters")


def _wait_for_the_games(hall: Hall, tables: list[Table]) -> None:
    """Until all are right, or all cameras are back and nothing more is written."""
    last, since, deadline = None, time.time(), time.time() + QUIET + PATIENCE
    while time.time() < min(since + QUIET, deadline):
        logs = [stored_log(hall.cluster.data, table.board) for table in tables]
        verdicts = (verdict_on(_new_games(t, log), t.playback.clip.uci) for t, log in zip(tables, logs, strict=True))
        if all(verdict.startswith("exact") for verdict in verdicts):
            return
        boards = hall.boards()
        if logs != last or any(boards[table.board]["camera"] != {"state": "live", "problem": None} for table in tables):
            last, since = logs, time.time()
        time.sleep(0.5)


def _check_outputs(hall: Hall, tables: list[Table], viewers: list[Witness], outcome: Outcome) -> dict[int, Log]:
    """Waits for every output to come right. Returns the logs that they were held against."""
    deadline = time.time() + PATIENCE
    with Client(hall.broker.url) as display:  # A new client hears only what is retained.
        while True:
            logs = {table.board: stored_log(hall.cluster.data, table.board) for table in tables}
            audits = {viewer.name: audit(viewer.sockets, logs) for viewer in viewers}
            failures = [f"{name}: {fault}" for name, found in audits.items() for fault in found.faults]
            records = {board: games_of(log)[-1] for board, log in logs.items()}
            failures += _wrong_on(display, records)
            failures += [f"{viewer.name} lacks advice" for viewer in viewers if not _is_advised(viewer, records)]
            if not failures or time.time() > deadline:
                break
            time.sleep(1)
    outcome.failures += failures
    for found in audits.values():
        outcome.counts += found.counts
    return logs


def _wrong_on(display: Client, records: dict[int, Record]) -> list[str]:
    wanted: dict[str, dict[str, object]] = {"health": {"online": True}}
    for board, record in records.items():
        wanted[f"boards/{board}/position"] = {"fen": record.fen, "game": record.game, "plies": len(record.plies)}
        wanted[f"boards/{board}/status"] = {"status": record.status, "result": record.result}
        if record.plies:
            wanted[f"boards/{board}/move"] = {"san": record.plies[-1].san}
    shown = {topic: shown_on(display, topic) for topic in wanted}
    return [f"MQTT has {topic} {shown[topic]}" for topic in wanted if not wanted[topic].items() <= shown[topic].items()]


def _is_advised(viewer: Witness, records: dict[int, Record]) -> bool:
    states = (state for message in viewer.messages for state in message.get("boards", [message]))
    advised = {(state["board"], state["advice"]["fen"]) for state in states if state.get("advice")}
    return all((board, record.fen) in advised for board, record in records.items())


def _new_games(table: Table, log: Log) -> list[Record]:
    return games_of(log)[table.earlier_games :]


def _check_game(table: Table, log: Log, was_blinded: bool, outcome: Outcome) -> None:
    games, clip = _new_games(table, log), table.playback.clip
    verdict = verdict_on(games, clip.uci)
    outcome.verdicts.append((was_blinded, verdict))
    if verdict == "SILENTLY WRONG" or not (was_blinded or verdict.startswith("exact")):
        written = " / ".join(game.quote(0, len(game.plies)) for game in games)
        outcome.failures.append(f"board {table.board} is {verdict}: {written}, for {' '.join(clip.san)}")


def _latest_move(viewer: Witness, table: Table, begins: float) -> float:
    heard: dict[int, float] = {}
    for message in viewer.messages:
        for state in message.get("boards", [message]):
            record = state.get("record") or state
            if state.get("board") == table.board and record.get("game", 0) > table.earlier_games:
                count = record.get("index", 0) + len(record.get("plies", ())) + ("ply" in record)
                heard = dict.fromkeys(range(count), float(message["heard"])) | heard
    return max((heard[n] - begins - at for n, at in enumerate(table.playback.clip.clear) if n in heard), default=0.0)


def _check_what_was_said(hall: Hall, since: float, outcome: Outcome) -> None:
    said = hall.cluster.transcript(since)
    outcome.counts["stale epochs refused"] += said.count("under the stale epoch")
    if "Traceback" in said:
        outcome.failures.append("a process printed a traceback")
    if any(secret in said for secret in (PASSWORD, REDIS_PASSWORD, MQTT_PASSWORD, hall.relay_key, hall.cluster.token)):
        outcome.failures.append("a process printed a secret")
