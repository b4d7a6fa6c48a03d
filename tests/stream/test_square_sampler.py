import av
import cv2
import numpy as np
import pytest
from boardcast.models.vision.geometry.board_grid import BoardGrid
from boardcast.models.vision.geometry.homography import square_patches
from boardcast.stream.frame import Frame
from boardcast.stream.sources.factory import open_source
from boardcast.stream.square_sampler import MESH, SquareSampler

from tests.support.games import write_video

CORNERS = np.float32([[60, 20], [230, 35], [270, 180], [25, 160]])
PICTURE = cv2.resize(np.random.default_rng(0).integers(30, 220, (5, 7, 3), np.uint8), (302, 200))


def sample(frame, corners):
    return SquareSampler(BoardGrid(corners, frame.size).to_picture(MESH)).sample(frame)


@pytest.mark.parametrize("layout", ["yuv420p", "yuvj422p", "yuv444p", "nv12", "yuyv422", "yuv420p10le", "bgr24"])
def test_the_samples_show_the_squares_however_the_camera_packs_its_pixels(layout):
    frame = Frame(av.VideoFrame.from_ndarray(PICTURE, format="bgr24").reformat(format=layout), 0.0)
    for corners in (CORNERS, CORNERS + 15):
        assert np.abs(sample(frame, corners) - square_patches(frame.image, corners)).mean() < 0.01


@pytest.mark.parametrize("rotation", [0, 90, -90, 180])
def test_the_samples_follow_the_cameras_rotation(tmp_path, rotation):
    frame = next(iter(open_source(write_video(tmp_path / "clip.mp4", seconds=1, rotation=rotation))))
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * np.float32(frame.size)
    assert frame.size == frame.image.shape[1::-1]
    upright = sample(Frame(frame.image, 0.0), corners)
    assert upright.std() > 0.05
    assert np.abs(sample(frame, corners) - upright).mean() < 0.02


def test_a_board_partly_outside_the_picture_is_sampled():
    assert np.isfinite(sample(Frame(PICTURE, 0.0), CORNERS * 3 - 200)).all()
