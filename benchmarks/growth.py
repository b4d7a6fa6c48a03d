"""What a move and a request cost `serve`, early and late in the games, and with and without 10,000 games stored.

A move's cost is the whole process's: the store, the delay, the advisor's scheduling, and a viewer of each form.
"""

import argparse
from dataclasses import replace

import httpx
import psutil
from crowd import Crowd
from script import Script
from showroom import showroom

EARLY = Script(boards=20, rate=50, played=5, to_play=15, delay_minutes=0.02)
CASES = {
    "Ply 5 to 20": EARLY,
    "Ply 295 to 310": replace(EARLY, played=295),
    "Ply 5 to 20, 10,000 games": replace(EARLY, archived=10_000),
}
REQUESTS = {
    "Console": "/api/console",
    "Featured": "/api/featured",
    "Archive": "/api/archive",
    "By round": "/api/archive?round=1",
    "By player": "/api/archive?player=player+0007",
}
REPEATS = 20


def costs(script: Script) -> list[float]:
    """Milliseconds of CPU: for a move, and for each request."""
    with showroom(script) as room, Crowd(room.port) as crowd:
        server, headers = psutil.Process(room.pid), {"Authorization": f"Bearer {room.token}"}

        def cpu() -> float:
            return 1000 * sum(server.cpu_times()[:2])

        crowd.join(f"/ws?form={form}" for form in ("full", "lean", "wall"))
        start, before = room.play(), cpu()
        crowd.listen_until_quiet(start + script.seconds + 60 * script.delay_minutes)
        figures = [(cpu() - before) / (script.boards * script.to_play)]
        with httpx.Client(base_url=f"http://127.0.0.1:{room.port}", headers=headers, trust_env=False) as client:
            for path in REQUESTS.values():
                client.get(path, timeout=None).raise_for_status()
                before = cpu()
                for _ in range(REPEATS):
                    client.get(path, timeout=None).raise_for_status()
                figures.append((cpu() - before) / REPEATS)
    return figures


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(f"| Milliseconds of CPU | A move | {' | '.join(REQUESTS)} |\n|---|---|{'---|' * len(REQUESTS)}")
    for name, script in CASES.items():
        print(f"| {name} | {' | '.join(f'{figure:.1f}' for figure in costs(script))} |", flush=True)


if __name__ == "__main__":
    main()
