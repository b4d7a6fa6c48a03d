"""Games made up for a whole hall: when each move falls, the advice on it, and an archive of earlier ones."""

import asyncio
import random
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import chess
from boardcast.broadcast.documents import Document, Pairing, Player, Round, Seat, Tournament
from boardcast.broadcast.messages import CameraState
from boardcast.broadcast.reports import FeedKind
from boardcast.game.events import Event, GameStarted, MovePlayed, Settled, StatusChanged, Update
from boardcast.game.record import Ply, Record
from boardcast.models.moves.calls import ANSWERED, Advise
from boardcast.models.moves.counsel import Counsel
from boardcast.services.store import Store

LINES = 10
"""Different games. Boards that share one have different players, so they share no advice."""
PICTURE_BYTES = 12_000
QUICK_SECONDS, DEEP_SECONDS, ADVISORS = 0.02, 0.2, 32
ARCHIVED_PLIES, ARCHIVED_PLAYERS, ROUNDS_AN_EVENT = 80, 2000, 9
MIDDLEGAME = "r1bq1rk1/pp2bppp/2n1pn2/2pp4/2PP4/2N1PN2/PP2BPPP/R1BQ1RK1 w - - 4 8"


@dataclass(frozen=True)
class Script:
    boards: int = 100
    rate: float = 25.0
    """Moves a second, in all."""
    played: int = 60
    """The plies that each board has at the start."""
    to_play: int = 10
    archived: int = 0
    """Earlier games."""
    delay_minutes: float = 0.0

    def due(self, board: int, index: int) -> float:
        """Seconds from the start to a ply. Each falls at random within its turn, so moves bunch as real ones do."""
        return (index - self.played + _share(board, index)) * self.boards / self.rate

    @property
    def seconds(self) -> float:
        return self.to_play * self.boards / self.rate


@cache
def _share(board: int, index: int) -> float:
    return random.Random(1000 * board + index).random()


@cache
def _line(seed: int, length: int) -> list[Ply]:
    """Random legal moves, none of which ends the game."""
    chance, board, plies = random.Random(seed), chess.Board(), list[Ply]()
    while len(plies) < length:
        move = chance.choice(list(board.legal_moves))
        san, count = board.san_and_push(move), len(plies)
        if not any(board.legal_moves):
            board.pop()
            board.pop()
            plies.pop()
            continue
        spent = round(chance.uniform(2, 30), 2)
        seen = {"time": 1.8e9 + 16.0 * count, "confidence": chance.uniform(0.9, 1), "picture": f"{count:016x}"}
        plies.append(Ply(uci=move.uci(), san=san, fen=board.fen(), elapsed=spent, **seen))
    return plies


def _moves(plies: list[Ply], first: int, end: int) -> Iterator[Event]:
    for index in range(first, end):
        yield MovePlayed(game=1, index=index, ply=plies[index])
        yield Settled(game=1, count=index)


class TimedFeed:
    """Stands in for a camera and its tracker. It gives the opening at once, and the rest from `start_at` on."""

    kind: FeedKind = "camera"
    name = "script"

    def __init__(self, script: Script, board: int) -> None:
        self._script, self._board = script, board
        self._plies, self._next = _line(board % LINES, script.played + script.to_play), None
        self._start, self._cued, self._stopped = 0.0, threading.Event(), threading.Event()

    def start_at(self, start: float) -> None:
        self._start = start
        self._cued.set()

    def wait(self) -> bool:
        if self._next is None:
            return True
        self._cued.wait()
        due = self._start + self._script.due(self._board, self._next)
        return not self._stopped.wait(due - time.monotonic() if self._next < len(self._plies) else None)

    def look(self) -> Update:
        if (index := self._next) is None:
            self._next = self._script.played
            return Update([GameStarted(game=1, start_fen=chess.STARTING_FEN), *_moves(self._plies, 0, self._next)])
        self._next = index + 1
        return Update(list(_moves(self._plies, index, index + 1)), {f"{index:016x}": bytes(PICTURE_BYTES)})

    def stop(self) -> None:
        self._stopped.set()
        self._cued.set()

    def start(self, last: Record | None) -> bool:
        return False

    def finish(self) -> Update:
        return Update()

    def state(self) -> CameraState:
        return CameraState(state="live")

    def bookmark(self) -> None: ...

    def crop(self) -> None: ...

    def adopt(self, record: Record) -> None: ...

    reopen = finish


class CopyingPanel:
    """Stands in for advisors on other machines. Each answer is a copy of what the real model said of a middlegame."""

    def __init__(self) -> None:
        with Counsel() as counsel:
            quick = counsel.advise(board := chess.Board(MIDDLEGAME), white=1500, black=1600, deep=False)
            deep = counsel.deepen(board, quick, white=1500, black=1600)
        self._quick, self._deep = (ANSWERED + advice.model_dump_json().encode() for advice in (quick, deep))
        self._fen = quick.fen.encode()

    def members(self) -> list[str]:
        return [f"advisor {number}" for number in range(ADVISORS)]

    async def consult(self, member: str, call: bytes) -> bytes:
        asked = Advise.model_validate_json(call)
        await asyncio.sleep(DEEP_SECONDS if asked.quick else QUICK_SECONDS)
        fen = asked.quick.fen if asked.quick else asked.position.board().fen()
        return (self._deep if asked.quick else self._quick).replace(self._fen, fen.encode())

    def close(self) -> None: ...


def fill_archive(data: Path, games: int, boards: int) -> None:
    """Whole rounds of past events, with their players. One game is stored, and copied by SQL."""
    rounds, chance = range(1, games // boards + 1), random.Random(0)
    events = [GameStarted(game=1, start_fen=chess.STARTING_FEN), *_moves(_line(0, ARCHIVED_PLIES), 0, ARCHIVED_PLIES)]
    events = [event for event in events if event.type != "settled"]
    events.append(StatusChanged(game=1, status="finished", result="1-0"))
    documents: list[Document] = [Player(id=n, name=f"Past Player {n:04d}") for n in range(1, ARCHIVED_PLAYERS + 1)]
    documents += [Tournament(id=n, name=f"Event {n}") for n in range(1, len(rounds) // ROUNDS_AN_EVENT + 3)]
    for game in rounds:
        event, number = divmod(game - 1, ROUNDS_AN_EVENT)
        documents.append(Round(id=game, tournament=event + 1, number=number + 1, state="closed", started=1, closed=2))
        for board in range(1, boards + 1):
            white, black = (Seat(player=n) for n in chance.sample(range(1, ARCHIVED_PLAYERS + 1), 2))
            documents.append(Pairing(id=len(documents), round=game, board=board, game=game, white=white, black=black))
    with closing(Store(data)) as store:
        store.append(0, 1, Update(events))
        copies = [(board, game, len(events), time.time() - 86400) for game in rounds for board in range(1, boards + 1)]
        with store.database.transaction() as db:
            db.executemany(
                """INSERT INTO events SELECT ?1, seq + (?2 - 1) * ?3, ?2, ?4 + ?2,
                replace(body, '"game":1,', '"game":' || ?2 || ',') FROM events WHERE board = 0""",
                sorted(copies),
            )
            query = "INSERT INTO games SELECT ?1, ?2, ?2 * ?3, ?4 + ?2, ?4 + ?2, 0, digest FROM games WHERE board = 0"
            db.executemany(query, copies)
            db.execute("DELETE FROM events WHERE board = 0")
            db.execute("DELETE FROM games WHERE board = 0")
            rows = ((each.kind, each.id, each.model_dump_json()) for each in documents)
            db.executemany("INSERT INTO documents VALUES (?, ?, ?)", rows)
