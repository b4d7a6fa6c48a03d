"""Boardcast as a user installs it: into an empty environment, and run far from the checkout."""

import io
import json
import os
import subprocess
import sys
import tempfile
import venv
import zipfile
from importlib.util import find_spec
from pathlib import Path

import chess.pgn
import pytest

from tests.support.phones import write_stills

ROOT = Path(__file__).parents[2]
FOLDERS = ["game", "stream", "models", "broadcast", "services"]
TIMEOUT = 600


def run(*command, cwd, check=True):
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GIT_DIR"))}
    done = subprocess.run(command, cwd=cwd, env=clean, capture_output=True, text=True, timeout=TIMEOUT)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def pip(home, *arguments):
    """The environment has no pip of its own, which saves seconds and shows that Boardcast needs none."""
    return run(sys.executable, "-m", "pip", "--python", home / "venv", *arguments, cwd=home).stdout


def moves_of(pgn):
    game = chess.pgn.read_game(io.StringIO(pgn))
    assert game.errors == []
    return list(game.mainline_moves()), game.headers["Result"]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree, less what git ignores, as a repository of its own."""
    folder = tmp_path_factory.mktemp("clone")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "core.compression=0"]
    run(*git, "init", cwd=folder)
    run(*git, f"--git-dir={folder / '.git'}", f"--work-tree={ROOT}", "add", "--all", cwd=ROOT)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Snapshot", cwd=folder)
    run(*git, "restore", ".", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(clone):
    run(sys.executable, "-m", "build", cwd=clone)  # by way of the source archive, which must therefore be whole
    return next((clone / "dist").glob("*.whl"))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    if find_spec("pip") is None:
        pytest.skip("needs pip, which this environment lacks")
    folder = tmp_path_factory.mktemp("home")
    venv.create(folder / "venv", symlinks=os.name != "nt")
    return folder


@pytest.fixture(scope="module", params=["wheel", "git"])
def boardcast(request, home, wheel, clone):
    """The second install finds only the first one's libraries."""
    pip(home, "install", "--no-compile", wheel if request.param == "wheel" else f"git+{clone.as_uri()}")
    yield home / "venv" / ("Scripts" if os.name == "nt" else "bin") / "boardcast"
    pip(home, "uninstall", "--yes", "boardcast")


def test_the_wheel_holds_every_file_of_the_five_folders_and_nothing_else(wheel, clone):
    sources = run("git", "ls-files", *FOLDERS, cwd=clone).stdout.splitlines()
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {f"boardcast/{name}" for name in sources}
    for needed in ("broadcast/web/watch/index.html", "models/weights/reader.onnx", "models/training/render/trace.cu"):
        assert f"boardcast/{needed}" in packed


def test_it_records_the_bundled_clip(boardcast, home):
    (clip,) = (home / "venv").rglob("boardcast/services/demo.mp4")
    recorded = run(boardcast, "record", clip, cwd=home).stdout
    assert moves_of(recorded) == moves_of(clip.with_suffix(".pgn").read_text())


def test_yolo_needs_no_extra_and_dino_asks_for_it(boardcast, home):
    stills = write_stills(Path(tempfile.mkdtemp(dir=home)) / "stills", 0, 1)
    assert "1. e4 *" in run(boardcast, "record", stills, "--finder=yolo", "--reader=yolo", cwd=home).stdout
    (line,) = run(boardcast, "record", stills, "--reader=dino", cwd=home, check=False).stderr.splitlines()
    assert "pip install '.[detectors]'" in line


def test_it_brings_neither_torch_nor_node(boardcast, home):
    names = [package["name"].lower() for package in json.loads(pip(home, "list", "--format=json"))]
    assert "boardcast" in names
    assert [name for name in names if name.startswith(("torch", "node", "playwright", "nvidia"))] == []


@pytest.mark.parametrize("command", [["train", "reader"], ["learn", "."]])
def test_training_asks_for_its_extra(boardcast, home, command):
    refused = run(boardcast, *command, cwd=home, check=False)
    assert refused.returncode == 1
    (line,) = refused.stderr.splitlines()
    assert "pip install '.[train]'" in line
