"""For how long a change of the delay, a search, an export or a new round holds the event loop of `serve`.

    python -m benchmarks stalls [--games N] [--only WORD]... [--redis]

A hundred boards play to a thousand viewers meanwhile. Searches are made as staff, and then as the public.
"""

import argparse
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import httpx

from benchmarks.support.crowd import Crowd
from benchmarks.support.scripted_games import Workload
from benchmarks.support.scripted_server import ScriptedServer, scripted_server

BOARDS = 100
VIEWERS = [
    *(f"/ws?form=lean&board={number % BOARDS + 1}" for number in range(800)),
    *["/ws?form=wall"] * 195,
    *["/ws"] * 5,
]
DELAYS = {"Delay raised to 15 minutes": 15, "Delay lowered to 3 seconds": 0.05, "Delay set to zero": 0}
SEARCHES = {
    "Search with no filter": "/api/archive",
    "Search by player": "/api/archive?player=player+0007",
    "Search by a word in every name": "/api/archive?player=player",
    "Search by round": "/api/archive?round=1",
    "Search by date": "/api/archive?from=2020-01-01",
    "Search by event": "/api/archive?event=100",
    "Search for page 100": "/api/archive?offset=5000",
    "Search by an opening that nobody played": "/api/archive?opening=najdorf",
    "Export of a player as PGN": "/api/archive.pgn?player=player+0007",
    "Export of a round as PGN": "/api/rounds/1.pgn",
    "Export of an event as PGN": "/api/events/1.pgn",
    "Export of all games as CSV": "/api/archive.csv",
    "Export of all games as PGN": "/games.pgn",
    "List of events": "/api/events",
    "List of a board's games": "/api/boards/1/games",
    "Standings": "/api/events/1/standings",
}
STAFF_REQUESTS = {
    "Console": "/api/console",
    "Search for players": "/api/players?search=player",
    "List of games to publish": "/api/site?unsigned=true",
}
MAX_PGN_BYTES = 200_000
"""The rest of a longer PGN file is only more of the same steps, a game each."""
AFTERMATH_SECONDS = 1.0
"""Time for the snapshots and the advice that follow a change."""

Action = Callable[[], object]


def download(clients: list[httpx.Client], path: str) -> None:
    for client in clients:
        with client.stream("GET", path) as response:
            response.raise_for_status()
            for _ in response.iter_raw():
                if ".pgn" in path and response.num_bytes_downloaded > MAX_PGN_BYTES:
                    break


def change(staff: httpx.Client, method: str, path: str, body: object = None) -> httpx.Response:
    response = staff.request(method, path, json=body).raise_for_status()
    time.sleep(AFTERMATH_SECONDS)
    return response


def round_actions(staff: httpx.Client) -> dict[str, Action]:
    live_round = staff.get("/api/event").json()["current_round"]
    pairings = [
        {"board": board, "white": {"name": f"black player {board}"}, "black": {"name": f"white player {board}"}}
        for board in range(1, BOARDS + 1)
    ]
    return {
        "Round paired": partial(change, staff, "POST", "/api/rounds", {"pairings": pairings}),
        "Round closed": partial(change, staff, "POST", f"/api/rounds/{live_round}/close"),
    }


def actions(staff: httpx.Client, public: httpx.Client) -> dict[str, Action]:
    found: dict[str, Action] = {"Only the games": partial(time.sleep, 3)}
    for name, minutes in DELAYS.items():
        found[name] = partial(change, staff, "PATCH", "/api/event", {"delay_minutes": minutes})
    found |= {name: partial(download, [staff, public], path) for name, path in SEARCHES.items()}
    found |= {name: partial(download, [staff], path) for name, path in STAFF_REQUESTS.items()}
    return found | round_actions(staff)


@contextmanager
def watching(server: ScriptedServer) -> Iterator[Crowd]:
    """Have the viewers read in a thread during the block."""
    is_over = threading.Event()
    with Crowd(server.port) as crowd:
        crowd.join(VIEWERS)
        thread = threading.Thread(target=crowd.listen, args=[is_over.is_set])
        thread.start()
        try:
            yield crowd
        finally:
            is_over.set()
            thread.join()


def main(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--only", action="append", metavar="WORD", help="only the rows whose name has this word")
    parser.add_argument("--redis", action="store_true", help="measure a store that has a broadcaster")
    options = parser.parse_args()

    # A list or a search reads only the index, so short games do, and spare gigabytes of disk.
    workload = Workload(boards=BOARDS, rate=10, to_play=100, archived=options.games, archived_plies=6)
    with (
        scripted_server(workload, roles=options.redis) as server,
        server.staff() as staff,
        httpx.Client(base_url=server.url, trust_env=False, timeout=None) as public,
        watching(server) as crowd,
    ):
        server.play()
        print("| Longest stall, in ms | The loop's CPU | A timer's lag | Full collections | Seconds in all |")
        print("|---|---|---|---|---|")
        for name, action in actions(staff, public).items():
            if options.only and not any(word.lower() in name.lower() for word in options.only):
                continue
            server.longest_stall()
            start = time.monotonic()
            action()
            seconds = time.monotonic() - start
            stall = server.longest_stall()
            cells = [
                name,
                f"{1000 * stall.cpu:.0f}",
                f"{1000 * stall.lag:.0f}",
                stall.full_collections,
                f"{seconds:.1f}",
            ]
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    print(f"\nEvents out of order: {sum(viewer.count_gaps() for viewer in crowd.viewers.values())}")
