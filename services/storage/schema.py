"""The database's tables, as the migrations that lead from one schema version to the next.

Some stored names differ from the code's: `footage` is a source's id, the table `notes` holds the trackers'
checkpoints, and `deed` is the action that a journal entry records.
"""

from ...broadcast.schemas.documents import UPLOAD_BOARD

APPLICATION_ID = int.from_bytes(b"BCst")
UNCHECKED = """json_extract(digest, '$.plies') AND NOT json_extract(digest, '$.signed')
    AND (json_extract(digest, '$.doubts') OR json_extract(digest, '$.status') != 'finished')"""
"""The condition for games that a person has yet to check. SQLite uses their index only for this exact text."""
UNSIGNED_UPLOAD = f"+board = {UPLOAD_BOARD} AND NOT aside AND NOT json_extract(digest, '$.signed')"
"""The same for uploaded games, which all need a signature. The `+` keeps SQLite from using the primary key."""

STEPS = (
    f"""
    CREATE TABLE events (
        board INTEGER NOT NULL, seq INTEGER NOT NULL, game INTEGER NOT NULL, stored_at REAL NOT NULL,
        body TEXT NOT NULL, PRIMARY KEY (board, seq)
    );
    CREATE INDEX events_of_game ON events (board, game, seq);
    CREATE TRIGGER events_stay BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
    CREATE TABLE pictures (board INTEGER NOT NULL, key TEXT NOT NULL, jpeg BLOB NOT NULL, PRIMARY KEY (board, key));
    CREATE TABLE bookmarks (
        board INTEGER NOT NULL, footage TEXT NOT NULL, time REAL NOT NULL, ended INTEGER NOT NULL,
        PRIMARY KEY (board, footage)
    );
    PRAGMA application_id = {APPLICATION_ID};
    """,
    # Pictures kept under version 1 get no time, and so never expire: they were stored on that promise.
    """
    ALTER TABLE pictures ADD COLUMN stored_at REAL;
    CREATE INDEX pictures_by_age ON pictures (stored_at);
    CREATE TABLE games (
        board INTEGER NOT NULL, game INTEGER NOT NULL, seq INTEGER NOT NULL, started REAL NOT NULL,
        updated REAL NOT NULL, aside INTEGER NOT NULL, digest TEXT, PRIMARY KEY (board, game)
    );
    CREATE INDEX games_by_date ON games (started);
    INSERT INTO games SELECT board, game, MAX(seq), MIN(stored_at), MAX(stored_at), 0, NULL FROM events GROUP BY 1, 2;
    CREATE TABLE documents (kind TEXT NOT NULL, id INTEGER NOT NULL, body TEXT, PRIMARY KEY (kind, id));
    CREATE TABLE journal (id INTEGER PRIMARY KEY, deed TEXT NOT NULL, undo TEXT, undone INTEGER NOT NULL DEFAULT 0);
    """,
    # From version 3 the log may also hold `clock` events.
    f"""
    CREATE INDEX games_unchecked ON games (started) WHERE {UNCHECKED};
    CREATE TABLE notes (board INTEGER PRIMARY KEY, footage TEXT NOT NULL, body TEXT NOT NULL);
    """,
    # From version 4 a double forfeit is `0-0`, so its digest is made again, and times are by the log's clock.
    f"""
    ALTER TABLE games ADD COLUMN sort_key REAL;
    CREATE INDEX uploads_unsigned ON games (started) WHERE {UNSIGNED_UPLOAD};
    UPDATE games SET digest = NULL
        WHERE json_extract(digest, '$.status') = 'finished' AND json_extract(digest, '$.result') = '*';
    """,
)
