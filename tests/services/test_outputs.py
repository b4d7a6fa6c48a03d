import os
import threading

import chess
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.game.events import Revised, StatusChanged, Update, fold
from boardcast.services.outputs import PgnFile, PictureFolder

from tests.support.games import events_of, plies_of


@pytest.mark.parametrize(
    ("name", "cause"), [("no/such.pgn", "No such file"), (".", "it is a folder"), ("game.mp4", "it is the source")]
)
def test_a_file_that_cannot_be_written_is_refused_before_the_game(tmp_path, name, cause):
    (tmp_path / "game.mp4").write_text("video")
    with pytest.raises(BoardcastError, match=f"cannot write .*: {cause}"):
        PgnFile(tmp_path / name, str(tmp_path / "game.mp4"))


def test_an_earlier_game_is_untouched_until_there_is_a_new_one_and_then_spared(tmp_path):
    (path := tmp_path / "game.pgn").write_text("old")
    file = PgnFile(path, "0")
    file.update("", final=True)
    assert path.read_text() == "old"
    file.update("1. e4")
    file.update("1. e4 e5")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"game.pgn": "1. e4 e5", "game.pgn.bak": "old"}


def test_a_failed_write_leaves_the_last_good_one(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    file = PgnFile(tmp_path / "game.pgn", "0")
    file.update("1. e4")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BoardcastError, match="No space left"):
        file.update("1. e4 e5")
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"game.pgn": "1. e4"}


@pytest.mark.skipif(os.name == "nt", reason="needs a named pipe")
def test_a_pipe_is_written_once_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    (reader := threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)).start()
    file = PgnFile(pipe, "0")
    file.update("1. e4")
    file.update("1. e4 e5", final=True)
    reader.join(60)
    assert (received, pipe.is_fifo()) == (["1. e4 e5"], True)


def test_the_pictures_are_those_of_the_plies_that_stand(tmp_path):
    folder, log = PictureFolder(tmp_path), []
    revision = Revised(game=1, index=1, plies=tuple(plies_of("e4 f5 Qh5+")[1:]), start_fen=chess.STARTING_FEN)
    for events, keys in (
        (events_of("e4 e5"), ["after-e4", "after-e5"]),
        ([StatusChanged(game=1, status="needs_attention", picture="odd")], ["odd"]),
        ([revision, StatusChanged(game=1, status="playing")], ["after-f5", "after-Qh5+"]),
        (events_of("d4", game=2), ["after-d4"]),
    ):
        log += events
        folder.update(Update(events, {key: key.encode() for key in keys}), dict(enumerate(fold(log), 1)))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "game1-001-e4.jpg": "after-e4",
        "game1-002-attention.jpg": "odd",
        "game1-002-f5.jpg": "after-f5",
        "game1-003-Qh5.jpg": "after-Qh5+",
        "game2-001-d4.jpg": "after-d4",
    }
