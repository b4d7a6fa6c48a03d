"""Small TRF files, and short ways to import results and read standings."""

from tests.support.server import ok

SWISS = {
    "Abel, Ann": "4w1 2b= 3w1",
    "Bell, Bob": "5b+ 1w= 4b1",
    "Cole, Cy": "0-U 4w1 1b0",
    "Dunn, Dee": "1b0 3b0 2w0",
    "Egan, Ed": "2w- 0-H 0-Z",
}
"""Each round is the opponent, the colour and the result. It has every kind of unplayed round."""


def trf(players):
    lines = ["012 Test Open"]
    for rank, (name, rounds) in enumerate(players.items(), 1):
        cells = [f"{int(text[:-2]) or '0000':>4} {text[-2]} {text[-1].replace('*', ' ')}" for text in rounds.split()]
        details = f"001 {rank:4}      {name:33} {2100 - 100 * rank:4} ENG {400100 + rank:11}"
        lines.append(f"{details:91}{'  '.join(cells)}")
    return "\n".join(lines)


def import_results(venue, content, query=""):
    return ok(venue.staff.post(f"/api/results?{query}", content=content))


def standings(client, query="", event=1):
    return ok(client.get(f"/api/events/{event}/standings?{query}"))


def points(client, query=""):
    return {row["person"]["name"]: row["points"] for row in standings(client, query)["players"]}


def table(client, query="", event=1):
    rows = standings(client, query, event)["players"]
    return [(row["rank"], row["person"]["name"], row["points"], *row["tie_breaks"]) for row in rows]
