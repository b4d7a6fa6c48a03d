"""A data folder as an earlier release left it."""

import math
import sqlite3
import time
from contextlib import closing

from boardcast.game.events import StatusChanged, Update
from boardcast.services.storage.event_store import EventStore

from tests.support.games import events_of
from tests.support.server import ok, running_server

VERSION_1 = """
CREATE TABLE events (
    board INTEGER NOT NULL, seq INTEGER NOT NULL, game INTEGER NOT NULL, stored_at REAL NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (board, seq)
);
CREATE INDEX events_of_game ON events (board, game, seq);
CREATE TRIGGER events_stay BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TABLE pictures (board INTEGER NOT NULL, key TEXT NOT NULL, jpeg BLOB NOT NULL, PRIMARY KEY (board, key));
CREATE TABLE bookmarks (
    board INTEGER NOT NULL, footage TEXT NOT NULL, time REAL NOT NULL, ended INTEGER NOT NULL,
    PRIMARY KEY (board, footage)
);
PRAGMA application_id = 1111716724;
PRAGMA user_version = 1;
"""
FEN = "4k3/8/8/8/8/8/8/R3K3 w - - 0 1"
PLY = '{"kind":"move","uci":"a1a2","san":"Ra2","fen":"4k3/8/8/8/8/8/R7/4K3 b - - 1 1","time":1.5,"picture":"k"}'
BODIES = [
    f'"game","start_fen":"{FEN}","chess960":false',
    f'"move","index":0,"ply":{PLY}',
    f'"revision","index":0,"plies":[{PLY}],"start_fen":"{FEN}","chess960":false',
    '"assessment","index":0,"confidence":0.5,"doubt":"hidden"',
    '"settled","count":1',
    '"notice","notice":{"ply":1,"text":"mirrored","doubt":false}',
    '"status","status":"finished","result":"1-0","reason":"","squares":[],"picture":null',
]


def test_version_1_opens_whole_and_a_damaged_game_spoils_no_other(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    (data / "token").write_text("the-first-release-token\n")
    long_ago = time.time() - 400 * 86400
    with closing(sqlite3.connect(data / "games.sqlite")) as db, db:
        db.executescript(VERSION_1)
        db.execute("INSERT INTO events VALUES (4, 1, 1, ?, '{')", (long_ago,))
        rows = [(seq, long_ago, f'{{"game":2,"type":{body}}}') for seq, body in enumerate(BODIES, 2)]
        db.executemany("INSERT INTO events VALUES (4, ?, 2, ?, ?)", rows)
        db.execute("INSERT INTO pictures VALUES (4, 'k', x'ffd8')")
    with running_server(tmp_path, model="none") as old:
        assert old.token == "the-first-release-token"
        record = old.board(4, old.public)["record"]
        assert (record["plies"][0]["doubt"], record["settled"], record["notices"][0]["text"]) == (
            "hidden",
            1,
            "mirrored",
        )
        assert (record["start_fen"], record["plies"][0]["san"], record["result"]) == (FEN, "Ra2", "1-0")
        (listing,) = ok(old.public.get("/api/archive"))["games"]
        assert (listing["game"], listing["started"], listing["doubts"]) == (2, long_ago, 1)
        assert old.public.get("/api/boards/4/games/1").status_code == 500
        old.command(4, type="result", result="1/2-1/2")
        with old.down():
            pass
        assert (old.board(4)["record"]["result"], old.staff.get("/api/boards/4/pictures/k.jpg").content) == (
            "1/2-1/2",
            b"\xff\xd8",
        )


def test_version_2_gains_an_index_of_unchecked_games_and_the_console_reads_by_it(tmp_path):
    with closing(EventStore(tmp_path)) as store:
        store.append(1, 1, Update([*events_of("e4"), StatusChanged(game=1, status="finished", result="1-0")]))
        store.append(2, 1, Update(events_of("d4")))
        store.append(1000, 1, Update(events_of("c4")))
        store.database._writer.executescript(
            """DROP INDEX games_unchecked; DROP TABLE notes; DROP INDEX uploads_unsigned;
            ALTER TABLE games DROP COLUMN sort_key; PRAGMA user_version = 2"""
        )
    with closing(EventStore(tmp_path)) as store:
        queries = []
        store.database._reader.set_trace_callback(queries.append)
        assert [row.board for row in store.index(0, math.inf, unchecked=True)] == [2]
        assert "games_unchecked" in str(store.database.select(f"EXPLAIN QUERY PLAN {queries[0].replace('Inf', '9e9')}"))
        assert [row.board for row in store.unsigned_uploads(9)] == [1000]
        assert "uploads_unsigned" in str(store.database.select(f"EXPLAIN QUERY PLAN {queries[-1]}"))
        assert [row.board for row in store.index(0, math.inf)] == [1000, 2, 1]
