"""The Python API, and the examples in the docs."""

import io
import re
import shutil
from pathlib import Path

import av
import boardcast
import chess.pgn
import pytest
from boardcast.services import api
from boardcast.services.cli.demo import CLIP

from tests.support.games import truncate_file
from tests.support.live import SCHOLARS_MATE

DOCS = Path(__file__).parents[2] / "docs" / "reference"


def examples(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs an example beside the files that it names, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(CLIP, "game.mp4")
    with av.open(CLIP) as clip:
        next(clip.decode(video=0)).to_image().save("board.jpg")

    def run(example):
        exec(example, {})
        return capsys.readouterr().out

    return run


def test_the_examples_of_python_do_what_they_say(run):
    recorded, followed, reviewed, read, served = map(run, examples("python.md"))
    with CLIP.with_suffix(".pgn").open() as file:
        moves = list(chess.pgn.read_game(file).mainline_moves())
    game = chess.pgn.read_game(io.StringIO(recorded))
    assert (game.headers["Event"], list(game.mainline_moves())) == ("Club night", moves)
    assert followed.splitlines()[-1] == game.next().board().fen()
    assert "It allows mate in 1, with 4. Qxf7#." in reviewed
    assert read.split()[0] == chess.STARTING_BOARD_FEN
    assert served.startswith("http://127.0.0.1:")


def test_the_example_of_a_websocket_client_prints_a_move(run):
    (example,) = examples("api.md")
    with api.Server([CLIP], port=0, data="games") as server:
        printed = run(example.replace("ws://127.0.0.1:8000", server.url.replace("http", "ws")))
    assert re.fullmatch(r"1 \w+ \S+ [wb] .*\n", printed)


def test_every_public_name_is_documented():
    reference = (DOCS / "python.md").read_text("utf-8").partition("## Reference")[2]
    assert [name for name in api.__all__ if not re.search(rf"`{name}\b", reference)] == []


def test_every_public_name_is_also_in_the_top_package():
    assert boardcast.__all__ == api.__all__
    for name in api.__all__:
        assert getattr(boardcast, name) is getattr(api, name)


def test_the_error_for_a_truncated_file_carries_the_games_read(shared_data, tmp_path):
    with pytest.raises(api.Incomplete, match="truncated") as error:
        api.record(truncate_file(shared_data / "games" / "fahl_scholars" / "video.avi", 0.41, to=tmp_path / "cut.avi"))
    assert [[ply.san for ply in game.plies] for game in error.value.games] == [SCHOLARS_MATE[:4]]
