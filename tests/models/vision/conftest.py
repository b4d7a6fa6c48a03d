import json
from importlib.resources import files

import av
import cv2
import numpy as np
import pytest


@pytest.fixture(scope="session")
def rendered_start():
    """The first frame of the demo clip: the starting position."""
    with av.open(str(files("boardcast.services") / "demo.mp4")) as clip:
        return next(clip.decode(video=0)).to_ndarray(format="bgr24")


@pytest.fixture(scope="session")
def still(shared_data):
    """A real game's picture by number, and its board's corners from a8 round to a1."""

    def load(game, number=0):
        folder = shared_data / "games" / game
        corners = json.loads((folder / "meta.json").read_text())["corners"]
        if (folder / "frames").is_dir():
            image = cv2.imread(str(sorted((folder / "frames").iterdir())[number]))
        else:
            with av.open(str(next(folder.glob("video.*")))) as clip:
                image = next(frame for i, frame in enumerate(clip.decode(video=0)) if i == number).to_ndarray(
                    format="bgr24"
                )
        return image, np.float32([corners[name] for name in ("a8", "h8", "h1", "a1")])

    return load
