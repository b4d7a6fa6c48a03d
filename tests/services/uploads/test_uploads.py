"""Uploads to a real server."""

import asyncio
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from boardcast.services.relay.url import KEY_VARIABLE
from boardcast.services.storage.database import CannotWrite
from boardcast.services.storage.event_store import EventStore
from boardcast.services.uploads import child, queue
from boardcast.services.uploads.importer import GameImporter
from boardcast.services.uploads.limits import RESERVE

from tests.support.clocks import ShiftedClocks
from tests.support.games import jpeg, write_video
from tests.support.live import sans
from tests.support.relays import KEY, PublicServer
from tests.support.server import eventually, ok, running_server
from tests.support.uploads import UPLOADED, announce, ended, report, send

CLUB_PGN = """[Event "Club night"]
[Date "2019.03.14"]
[Round "3"]
[White "Zoë Zed"]
[Black "Bob Brown"]
[WhiteElo "1500"]
[Result "1-0"]

1. e4 { doubt: it may have been e3 } e5 1-0

[Event "Zoë Zed - Cy Cole"]
[Site "https://example.org/game/1"]
[White "Zoë Zed"]
[Black "Cy Cole"]

1. d4 *

[Date "1858.??.??"]

1. f3 e5 2. g4 Qh4# 0-1
"""
CLUB = {"Zoë Zed.pgn": CLUB_PGN.encode("cp1252")}


@pytest.fixture
def hall(tmp_path, monkeypatch):
    monkeypatch.setattr(queue, "RETRY_DELAY", 0.05)
    with running_server(tmp_path, model="none") as running:
        yield running


@pytest.fixture
def in_process(monkeypatch):
    """Read uploads in a thread, since starting a process would cost more than the rest of a test."""

    async def run_reader(request, on_progress):
        result = await asyncio.to_thread(child.read_upload, request, on_progress)
        Path(request.result).write_text(result.model_dump_json(), "utf-8")
        return 0

    monkeypatch.setattr(queue, "run_reader", run_reader)


def files_kept(hall):
    return {path.name for path in (hall.data / "uploads").rglob("*") if path.is_file()}


def archived(client):
    return sorted(listing["game"] for listing in ok(client.get("/api/archive"))["games"])


def test_chapters_become_a_game_in_sign_off_through_a_broken_upload_and_restarts(hall, shared_data):
    folder = shared_data / "field" / "gopro_chapters"
    files = {name: (folder / name).read_bytes() for name in ("GH020042.MP4", "GH010042.MP4")}
    first = ok(announce(hall.staff, files, white="Ann", date="14 March 2024"))
    part = f"/api/uploads/{first['id']}/files/0"
    for _ in range(2):
        ok(hall.staff.put(part, content=files["GH020042.MP4"][:1000]))
    assert "the server has 1000 bytes" in hall.staff.put(f"{part}?offset=2000", content=b"x").text

    with hall.down():
        pass
    assert report(hall.staff, first["id"])["received"] == [1000, 0]
    assert send(hall.staff, files) == first["id"]
    eventually(lambda: report(hall.staff, first["id"])["state"] == "reading")
    with hall.down():
        pass
    assert eventually(lambda: report(hall.staff, first["id"])["progress"])["duration"] == pytest.approx(38, abs=0.1)
    assert ended(hall.staff, first["id"])["games"] == [1]

    (listing,) = hall.console()["to_sign"]
    assert (listing["result"], listing["sheet"]["white"]["name"], listing["sheet"]["date"]) == (
        "1-0",
        "Ann",
        "2024.03.14",
    )
    record = ok(hall.staff.get(f"{UPLOADED}/1"))
    assert " ".join(sans(record)) == "e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5 Bxd1 Bxf7+ Ke7 Nd5#"
    hall.set_up(public_pictures=True)
    for ply in record["plies"]:
        picture = f"/api/boards/1000/pictures/{ply['picture']}.jpg"
        assert (hall.staff.get(picture).status_code, hall.public.get(picture).status_code) == (200, 403)
    assert files_kept(hall) == {"upload.json"}
    assert ok(hall.public.get("/api/boards")) == []
    hall.command(1000, 1, type="sign")
    assert hall.console()["to_sign"] == []


def test_a_pgn_waits_out_the_delay_reaches_the_relay_and_keeps_an_erasure(tmp_path, monkeypatch, in_process):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    clocks = ShiftedClocks(monkeypatch)
    with (
        PublicServer(tmp_path / "public") as relay,
        running_server(tmp_path, model="none", relays=[relay.address]) as hall,
    ):
        hall.set_up(name="Open", delay_minutes=1, time_control="5+3")
        assert ended(hall.staff, send(hall.staff, CLUB))["games"] == [1, 2, 3]
        assert archived(hall.public) == archived(relay.client) == []
        assert [(game["doubts"], game["status"]) for game in hall.console()["to_sign"]] == [
            (0, "finished"),
            (0, "result_needed"),
            (1, "finished"),
        ]
        pgn = hall.staff.get("/games.pgn").text
        for tag in ('Event "Club night"', 'Date "2019.03.14"', 'Round "3"', 'WhiteElo "1500"', 'Date "1858.??.??"'):
            assert f"[{tag}]" in pgn
        assert not any(word in pgn for word in ('"Open"', "Board", "TimeControl", "example.org"))

        (zoe,) = ok(hall.staff.get("/api/players?search=zoe"))
        ok(hall.staff.delete(f"/api/players/{zoe['id']}"))
        clocks.later(2)
        eventually(lambda: archived(relay.client) == [1, 2, 3])
        assert relay.client.get("/games.pgn").text == hall.public.get("/games.pgn").text
        eventually(lambda: "Zed" not in hall.staff.get("/api/uploads").text)
        assert not any(b"Zed" in path.read_bytes() for path in hall.data.rglob("*") if path.is_file())

        ended(hall.staff, send(hall.staff, {"more.pgn": b'[White "Zo\xc3\xab Zed"]\n1. c4 *'}))
        assert "Zed" not in hall.staff.get("/games.pgn").text


def test_no_game_is_lost_or_stored_twice_through_a_full_disk_a_restart_and_a_second_upload(
    hall, monkeypatch, in_process
):
    append_all = EventStore.append_all
    store_game = GameImporter.store_game
    failures = [CannotWrite("the disk is full")]

    def full_once(store, updates):
        if failures and updates[0].update.events[0].game == 2:
            raise failures.pop()
        return append_all(store, updates)

    async def hanging_after_second(importer, source_id, game, pictures):
        number = await store_game(importer, source_id, game, pictures)
        return await asyncio.Future() if number == 2 else number

    with monkeypatch.context() as patch:
        patch.setattr(EventStore, "append_all", full_once)
        patch.setattr(GameImporter, "store_game", hanging_after_second)
        upload = send(hall.staff, CLUB)
        eventually(lambda: archived(hall.staff) == [1, 2])
        hall.stop()
    hall.start()
    done = ended(hall.staff, upload)
    assert (done["games"], done["repeats"], failures) == ([1, 2, 3], 0, [])

    removal = hall.staff.delete(f"{UPLOADED}/2")
    assert archived(hall.public) == [1, 3]
    ok(hall.staff.post(f"/api/journal/{removal.headers['Journal-Entry']}/undo"))
    ok(hall.staff.delete(f"{UPLOADED}/3"))
    again = ended(hall.staff, send(hall.staff, CLUB))
    assert (again["games"], again["repeats"], archived(hall.public)) == ([1, 2, 4], 2, [1, 2, 4])


def test_files_with_no_game_say_why_and_hold_up_no_other(hall, tmp_path, in_process):
    noise = write_video(tmp_path / "noise.mp4", seconds=0.4).read_bytes()
    problems = {
        "noise.mp4: no chess board in view": {"noise.mp4": noise},
        "_.._cut.mp4: not a video": {"../../cut.mp4": noise[:500]},
        "a.jpg and 1 more: no chess board in view": {"a.jpg": jpeg(9), "b.jpg": jpeg(99)},
        "bad.pgn, game 2: illegal": {"bad.pgn": b"1. e4 *\n\n1. e4 e4 *"},
    }
    uploads = {problem: send(hall.staff, files) for problem, files in problems.items()}
    for problem, upload in uploads.items():
        failed = ended(hall.staff, upload)
        assert (failed["state"], failed["problem"][: len(problem)]) == ("failed", problem)
    assert (archived(hall.staff), files_kept(hall)) == ([], {"upload.json"})


def test_a_reader_that_keeps_crashing_is_given_up_and_a_stuck_one_can_be_cancelled(hall, monkeypatch):
    statuses = [child.CANNOT_WRITE, -9, -9, -9]

    async def run_reader(*_):
        return statuses.pop(0) if statuses else await asyncio.Future()

    monkeypatch.setattr(queue, "run_reader", run_reader)
    crashing = send(hall.staff, CLUB)
    assert (ended(hall.staff, crashing)["problem"], statuses) == (queue.CRASHED, [])
    stuck = send(hall.staff, CLUB)
    eventually(lambda: report(hall.staff, stuck)["state"] == "reading")
    for upload in (stuck, crashing):
        ok(hall.staff.delete(f"/api/uploads/{upload}"))
    assert (ok(hall.staff.get("/api/uploads")), files_kept(hall)) == ([], set())


def test_what_is_too_large_unknown_or_not_allowed_is_refused_before_it_is_sent(hall, monkeypatch):
    def status(name, size, client=hall.staff):
        return client.post("/api/uploads", json={"files": [{"name": name, "size": size}]}).status_code

    disk = SimpleNamespace(free=RESERVE + 1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    assert [status("a.mp4", 20 * 10**9 + 1), status("a.pgn", 10**6 + 1), status("a.mp4", 1001)] == [413, 413, 507]
    assert [status("a.m3u8", 9), status("mp4", 9), status("a.mp4", 0), status("a.jpg", 9)] == [409] * 4

    commentator = hall.client(ok(hall.staff.post("/api/tokens", json={"name": "C", "role": "commentator"}))["token"])
    for client, refusal in ((hall.public, 401), (commentator, 403)):
        assert status("a.mp4", 9, client) == client.get("/api/uploads").status_code == refusal
    assert hall.staff.post(UPLOADED).status_code in (404, 409)
    assert files_kept(hall) == set()

    upload = ok(announce(hall.staff, {"a.mp4": bytes(600)}))
    assert status("b.mp4", 600) == 507
    part = f"/api/uploads/{upload['id']}/files/0"
    assert hall.staff.put(part, content=bytes(601)).status_code == 409
    disk.free = RESERVE
    assert hall.staff.put(part, content=bytes(100)).status_code == 507

    monkeypatch.setattr(queue, "STALLED_SECONDS", 0)
    assert ended(hall.staff, upload["id"])["problem"] == queue.STALLED
