"""Made-up games for many boards: when each move is due, the advice on it, and an archive of earlier games."""

import asyncio
import random
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import chess
from boardcast.broadcast.schemas.documents import Document, Pairing, Player, Round, Seat, Tournament
from boardcast.broadcast.schemas.messages import CameraState
from boardcast.broadcast.schemas.staff import FeedKind
from boardcast.game.events import Event, GameStarted, MovePlayed, Settled, StatusChanged, Update
from boardcast.game.record import Ply, Record
from boardcast.models.moves.analysis.analyzer import Analyzer
from boardcast.models.moves.analysis.protocol import ANSWERED, AdviceRequest
from boardcast.services.storage.event_store import EventStore

DISTINCT_GAMES = 10
"""Boards that play the same game have different players, so they share no advice."""
PICTURE_BYTES = 12_000
ADVISORS = 32
QUICK_ADVICE_SECONDS = 0.02
DEEP_ADVICE_SECONDS = 0.2
ARCHIVED_PLAYERS = 2000
ROUNDS_PER_EVENT = 9
MIDDLEGAME = "r1bq1rk1/pp2bppp/2n1pn2/2pp4/2PP4/2N1PN2/PP2BPPP/R1BQ1RK1 w - - 4 8"


@dataclass(frozen=True)
class Workload:
    """How many boards play, how fast, and for how long."""

    boards: int = 100
    rate: float = 25.0
    """Moves a second, over all boards."""
    played: int = 60
    """The plies that each board has at the start."""
    to_play: int = 10
    """The plies that each board plays while the benchmark measures."""
    archived: int = 0
    """The number of earlier games in the archive."""
    archived_plies: int = 80
    delay_minutes: float = 0.0

    def due(self, board: int, index: int) -> float:
        """Seconds from the start to a ply. Each falls at random within its period, so moves bunch as real ones do."""
        return (index - self.played + _random_offset(board, index)) * self.boards / self.rate

    @property
    def seconds(self) -> float:
        return self.to_play * self.boards / self.rate


@cache
def _random_offset(board: int, index: int) -> float:
    return random.Random(1000 * board + index).random()


@cache
def _random_game(seed: int, length: int) -> list[Ply]:
    """Random legal moves, none of which ends the game."""
    rng = random.Random(seed)
    board = chess.Board()
    plies: list[Ply] = []
    while len(plies) < length:
        move = rng.choice(list(board.legal_moves))
        san = board.san_and_push(move)
        if not any(board.legal_moves):  # Take back this move and the one that allowed it.
            board.pop()
            board.pop()
            plies.pop()
            continue

        index = len(plies)
        ply = Ply(
            uci=move.uci(),
            san=san,
            fen=board.fen(),
            elapsed=round(rng.uniform(2, 30), 2),
            time=1.8e9 + 16.0 * index,
            confidence=rng.uniform(0.9, 1),
            picture=f"{index:016x}",
        )
        plies.append(ply)
    return plies


def _move_events(plies: list[Ply], start: int, stop: int) -> Iterator[Event]:
    for index in range(start, stop):
        yield MovePlayed(game=1, index=index, ply=plies[index])
        yield Settled(game=1, count=index)


class TimedSource:
    """Stands in for a camera and its tracker. It gives the opening at once, and each later move when it is due."""

    kind: FeedKind = "camera"
    takebacks = True
    name = "script"

    def __init__(self, workload: Workload, board: int) -> None:
        self._workload = workload
        self._board = board
        self._plies = _random_game(board % DISTINCT_GAMES, workload.played + workload.to_play)
        self._next_index: int | None = None
        self._start_time = 0.0
        self._started = asyncio.Event()
        self._stopped = asyncio.Event()

    def start_at(self, start_time: float) -> None:
        """Set the monotonic time from which moves are due."""
        self._start_time = start_time
        self._started.set()

    async def wait(self) -> bool:
        if self._next_index is None:
            return True
        await self._started.wait()
        timeout = None
        if self._next_index < len(self._plies):
            timeout = self._start_time + self._workload.due(self._board, self._next_index) - time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._stopped.wait()
        return not self._stopped.is_set()

    async def read(self) -> Update:
        index = self._next_index
        if index is None:
            self._next_index = self._workload.played
            opening = _move_events(self._plies, 0, self._next_index)
            return Update([GameStarted(game=1, start_fen=chess.STARTING_FEN), *opening])
        self._next_index = index + 1
        return Update(list(_move_events(self._plies, index, index + 1)), {f"{index:016x}": bytes(PICTURE_BYTES)})

    def stop(self) -> None:
        self._stopped.set()
        self._started.set()

    async def start(self, last: Record | None) -> bool:
        return False

    async def finish(self) -> Update:
        return Update()

    def state(self) -> CameraState:
        return CameraState(state="live")

    def bookmark(self) -> None: ...

    async def crop(self, *, as_video: bool) -> None: ...

    async def adopt(self, record: Record) -> None: ...

    async def recover(self, record: Record | None) -> None: ...

    def close(self) -> None: ...

    reopen = finish


class CannedAnalyzerPool:
    """Stands in for advisors on other machines. Every reply is a copy of the real model's advice on one middlegame."""

    def __init__(self) -> None:
        board = chess.Board(MIDDLEGAME)
        with Analyzer() as analyzer:
            quick = analyzer.advise(board, white=1500, black=1600, deep=False)
            deep = analyzer.deepen(board, quick, white=1500, black=1600)
        self._quick_reply = ANSWERED + quick.model_dump_json().encode()
        self._deep_reply = ANSWERED + deep.model_dump_json().encode()
        self._fen = quick.fen.encode()

    def members(self) -> list[str]:
        return [f"advisor {number}" for number in range(ADVISORS)]

    async def send_request(self, member: str, request: bytes) -> bytes:
        parsed = AdviceRequest.model_validate_json(request)
        if parsed.quick is None:
            await asyncio.sleep(QUICK_ADVICE_SECONDS)
            return self._quick_reply.replace(self._fen, parsed.position.board().fen().encode())

        # A request that carries the quick advice asks for it to be deepened.
        await asyncio.sleep(DEEP_ADVICE_SECONDS)
        return self._deep_reply.replace(self._fen, parsed.quick.fen.encode())

    def close(self) -> None: ...


def fill_archive(data: Path, workload: Workload) -> None:
    """Store whole rounds of past events, with their players. One game is stored on board 0, and copied by SQL."""
    boards = workload.boards
    rounds = range(1, workload.archived // boards + 1)
    plies = _random_game(0, workload.archived_plies)
    events: list[Event] = [
        GameStarted(game=1, start_fen=chess.STARTING_FEN),
        *(MovePlayed(game=1, index=index, ply=ply) for index, ply in enumerate(plies)),
        StatusChanged(game=1, status="finished", result="1-0"),
    ]
    yesterday = time.time() - 86400
    copies = [(board, game, len(events), yesterday) for game in rounds for board in range(1, boards + 1)]
    documents = [(document.kind, document.id, document.model_dump_json()) for document in _past_events(rounds, boards)]

    with closing(EventStore(data)) as store:
        store.append(0, 1, Update(events))
        with store.database.transaction() as db:
            db.executemany(
                """INSERT INTO events SELECT ?1, seq + (?2 - 1) * ?3, ?2, ?4 + ?2,
                replace(body, '"game":1,', '"game":' || ?2 || ',') FROM events WHERE board = 0""",
                sorted(copies),
            )
            db.executemany(
                "INSERT INTO games SELECT ?1, ?2, ?2 * ?3, ?4 + ?2, ?4 + ?2, 0, digest, NULL"
                " FROM games WHERE board = 0",
                copies,
            )
            db.execute("DELETE FROM events WHERE board = 0")
            db.execute("DELETE FROM games WHERE board = 0")
            db.executemany("INSERT INTO documents VALUES (?, ?, ?)", documents)


def _past_events(rounds: range, boards: int) -> list[Document]:
    """The players, tournaments, rounds and pairings of the archive. Round N is game N on every board."""
    rng = random.Random(0)
    player_ids = range(1, ARCHIVED_PLAYERS + 1)
    documents: list[Document] = [Player(id=n, name=f"Past Player {n:04d}") for n in player_ids]
    documents += [Tournament(id=n, name=f"Event {n}") for n in range(1, len(rounds) // ROUNDS_PER_EVENT + 3)]
    for game in rounds:
        event, number = divmod(game - 1, ROUNDS_PER_EVENT)
        documents.append(Round(id=game, tournament=event + 1, number=number + 1, state="closed", started=1, closed=2))
        for board in range(1, boards + 1):
            white, black = (Seat(player=player) for player in rng.sample(player_ids, 2))
            documents.append(Pairing(id=len(documents), round=game, board=board, game=game, white=white, black=black))
    return documents
