"""Games from an ingest through a worker to the store, and what the arbiter and phones do meanwhile."""

import itertools
import random
from contextlib import closing

import cv2
import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.game.events import StatusChanged, Update
from boardcast.models.vision.config import VisionConfig
from boardcast.models.vision.detect.corners import CornerDetector
from boardcast.models.vision.detect.yolo import PieceDetector, YoloNetwork
from boardcast.models.vision.geometry.homography import VIEW_HEIGHT, VIEW_WIDTH
from boardcast.models.vision.reading.board_image import BoardImage
from boardcast.services.cluster.ingest import resend_buffer
from boardcast.services.cluster.messages import (
    EventBatch,
    ImageAck,
    ImageMessage,
    IngestConfig,
    IngestStatus,
    LeaseList,
)
from boardcast.services.cluster.redis_rpc import RedisRpc
from boardcast.services.cluster.store.remote_cameras import INGEST_SILENT
from boardcast.services.cluster.store.remote_source import NO_INGEST, NO_WORKER
from boardcast.services.cluster.worker import leased_board
from boardcast.services.storage.event_store import EventStore
from boardcast.stream.source import Footage

from tests.support.games import events_of, jpeg, note_takebacks
from tests.support.phones import OUTLINE, add_phone, cameras_of, demo_pictures, phone, write_stills
from tests.support.server import eventually, ok

OPENING = ["e4", "e5", "Nf3"]


@pytest.fixture
def stills(tmp_path, monkeypatch):
    monkeypatch.setattr(Footage, "play", lambda footage, start: footage.frames(start))
    names = itertools.count()
    return lambda *plies: write_stills(tmp_path / f"stills{next(names)}", *plies)


def until_ended(split, *boards):
    eventually(lambda: all(split.camera(board).get("state") == "ended" for board in boards))


def test_boards_spread_over_workers_and_only_rectified_images_are_sent_with_losses(split, stills, monkeypatch):
    chance = random.Random(0)
    post = RedisRpc._post
    images = []
    may_be_lost = {
        kind.__name__ for kind in (ImageMessage, ImageAck, EventBatch, IngestConfig, LeaseList, IngestStatus)
    }

    def lossy(rpc, to, **fields):
        if fields["kind"] == ImageMessage.__name__:
            images.append(fields["body"]["image"])
        if fields["kind"] not in may_be_lost or chance.random() > 0.25:
            post(rpc, to, **fields)

    monkeypatch.setattr(RedisRpc, "_post", lossy)
    monkeypatch.setattr(resend_buffer, "LAST_RETRY", 0.5)
    monkeypatch.setattr(leased_board, "RESEND_TICKS", 1)
    workers = split.add_worker(), split.add_worker()
    split.add_ingest(stills(0, 1, 2, 3), stills(0, 1, 2), first=4)
    until_ended(split, 4, 5)
    eventually(lambda: (split.moves(4), split.moves(5)) == (OPENING, OPENING[:2]))
    eventually(lambda: [len(worker.role._boards) for worker in workers] == [1, 1])
    shapes = {BoardImage.from_bytes(image).view.shape for image in images if image}
    assert shapes == {(VIEW_HEIGHT, VIEW_WIDTH, 3)}


def test_a_workers_reader_reads_and_its_finder_is_used_by_the_ingest(split, stills, monkeypatch):
    used = set()
    run = YoloNetwork.run

    def noting_run(network, canvas):
        used.add(type(network))
        return run(network, canvas)

    monkeypatch.setattr(YoloNetwork, "run", noting_run)
    split.add_worker(VisionConfig("yolo", "yolo"))
    split.add_ingest(stills(0, 1, 2, 3))
    eventually(lambda: split.moves(1) == OPENING)
    assert used == {CornerDetector, PieceDetector}


def test_images_wait_for_a_worker_and_a_file_is_played_once_whatever_is_restarted(split, stills):
    folder = stills(0, 1, 2, 3)
    ingest = split.add_ingest(folder)
    eventually(lambda: split.camera(1).get("problem") == NO_WORKER and ingest.role._senders[1].ended)
    split.store.stop()
    split.add_worker()
    store = split.add_store()
    until_ended(split, 1)
    eventually(lambda: split.moves(1) == OPENING)
    ingest.stop()
    again = split.add_ingest(folder)
    eventually(lambda: 1 in again.role._senders and again.role._senders[1].ended)
    assert again.role._senders[1].captured == 0
    store.stop()
    with closing(EventStore(split.data)) as stored:
        assert stored.last_game(1) == 1
        assert [ply.san for ply in stored.game(1, 1).record.plies] == OPENING


def test_a_phone_is_followed_through_a_correction_a_change_of_worker_and_a_restart_of_the_store(split):
    pictures = demo_pictures()
    first = split.add_worker()
    ok(split.staff.post("/api/cameras", json={"type": "phone", "boards": [1]}))
    eventually(lambda: split.camera(1).get("problem") == NO_INGEST)
    assert cameras_of(split)[0]["problem"] == NO_INGEST
    ingest = split.add_ingest()
    eventually(lambda: cameras_of(split)[0]["problem"] not in (NO_INGEST, INGEST_SILENT))
    with phone(split, cameras_of(split)[0]["key"], pictures[0]) as sender:
        assert sender.call().status_code == 201
        eventually(lambda: split.state(1).get("record"))
        assert sender.status()["boards"][0]["outline"]
        for picture in ("camera", "frame"):
            assert cv2.imdecode(
                np.frombuffer(ok(split.staff.get(f"/api/boards/1/{picture}.jpg")).content, "u1"), 1
            ).size
        sender.track.picture = pictures[1]
        eventually(lambda: split.moves(1) == OPENING[:1])
        split.command(1, type="correct", index=0, move="e4")
        split.add_worker()
        first.stop()
        sender.track.picture = pictures[2]
        eventually(lambda: split.moves(1) == OPENING[:2])
        split.store.stop()
        sender.track.picture = pictures[3]
        split.add_store()
        eventually(lambda: split.moves(1) == OPENING)
        record = split.board(1)["record"]
        assert (record["game"], [ply["entered"] for ply in record["plies"]]) == (1, [True, False, False])
        eventually(lambda: split.staff.put("/api/boards/1/corners", json={"outline": OUTLINE}).is_success)
        eventually(lambda: cameras_of(split)[0]["boards"][0]["by_hand"])
        assert split.client(cameras_of(split)[0]["key"]).delete(sender.location).status_code == 200
    ingest.stop()
    eventually(lambda: split.camera(1) == {"state": "lost", "problem": NO_INGEST})


def test_a_stopped_game_goes_on_when_the_arbiter_says_so_and_a_paused_board_sends_nothing(split):
    split.store.stop()
    with closing(EventStore(split.data)) as store:
        store.append(1, 1, Update([*events_of("e4"), StatusChanged(game=1, status="result_needed")]))
    split.add_store()
    ingest = split.add_ingest()
    pictures = demo_pictures()
    eventually(lambda: split.staff.get("/api/cameras").is_success)
    with phone(split, add_phone(split, 1), pictures[1]) as sender:
        eventually(lambda: sender.call().status_code == 201)
        resume = {"game": 1, "command": {"type": "resume"}}
        eventually(lambda: split.camera(1).get("problem") == NO_WORKER)
        assert "no worker" in split.staff.post("/api/boards/1/commands", json=resume).json()["detail"]
        split.add_worker()
        eventually(lambda: split.staff.post("/api/boards/1/commands", json=resume).is_success)
        eventually(lambda: split.board(1)["record"]["status"] == "playing")
        ok(split.staff.put("/api/boards/1", json={"paused": True}))
        feed = ingest.role._senders[1]
        eventually(lambda: feed.paused)
        sender.track.picture = pictures[2]
        began = feed.frame.time
        eventually(lambda: feed.frame.time > began + 1)
        assert split.moves(1) == OPENING[:1]
        ok(split.staff.put("/api/boards/1", json={"paused": False}))
        eventually(lambda: split.moves(1) == OPENING[:2])


def test_images_that_overflow_leave_a_doubt(split, monkeypatch):
    monkeypatch.setattr(resend_buffer, "MAX_IMAGES", 2)
    pictures = demo_pictures()
    worker = split.add_worker()
    ingest = split.add_ingest()
    with phone(split, add_phone(split, 1), pictures[0]) as sender:
        eventually(lambda: sender.call().status_code == 201)
        eventually(lambda: split.state(1).get("record"))
        worker.stop()
        feed = ingest.role._senders[1]
        before = feed.captured
        sender.track.picture = pictures[1]
        eventually(lambda: feed.captured > before + 3)
        split.add_worker()
        eventually(lambda: split.moves(1) == OPENING[:1])
    notices = split.board(1)["record"]["notices"]
    assert (0, leased_board.GAP, True) in [(notice["ply"], notice["text"], notice["doubt"]) for notice in notices]


def test_what_cannot_work_is_refused_with_its_cause(split, stills, tmp_path, caplog):
    with pytest.raises(BoardcastError, match="another store uses this Redis"):
        split.add_store(tmp_path / "other").outcome.result()
    usb = split.staff.post("/api/cameras", json={"type": "usb", "boards": [9], "address": "0"})
    assert (usb.status_code, "give it to the ingest" in usb.text) == (409, True)
    table = tmp_path / "table.jpg"
    table.write_bytes(jpeg(120, width=320))
    split.add_ingest(table)
    eventually(lambda: split.camera(1) == {"state": "ended", "problem": "no chess board in view"})
    split.add_ingest(stills(0))
    eventually(lambda: "board 1 is another ingest's" in caplog.text)
    assert split.state(1)["record"] is None


def test_only_a_board_outside_a_round_has_takebacks(split, stills, monkeypatch):
    takebacks = note_takebacks(monkeypatch)
    split.round([("Ann", "Bob")])
    split.add_worker()
    split.add_ingest(stills(0, 1, 2), stills(0, 1))
    until_ended(split, 1, 2)
    assert (takebacks[2], takebacks[1]) == (False, True)
