import random
from dataclasses import replace

import numpy as np
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.models.vision.geometry.crop import BoardCrop
from boardcast.models.vision.geometry.homography import BOARD_CORNERS, VIEW_HEIGHT, VIEW_WIDTH
from boardcast.models.vision.reading.board_image import BoardImage, GridFeedback

VIEW = np.broadcast_to(np.arange(VIEW_WIDTH)[:, None] * [0.2, 0.5, 0.7], (VIEW_HEIGHT, VIEW_WIDTH, 3)).astype(np.uint8)
CROP = BoardCrop.of(VIEW, BOARD_CORNERS * 30 + 40)
IMAGE = BoardImage(1.8e9 + 0.123456, VIEW, 2**50, -0.5, np.arange(64) % 3 == 0, CROP, timed=False, slipped=True)
FEEDBACK = GridFeedback(3.25, 7, 0.75, lost=False, sure=True, sides=np.arange(64) % 4 - 1, grid=BOARD_CORNERS + 0.125)


@pytest.mark.parametrize(
    "sent",
    [
        IMAGE,
        replace(IMAGE, checked=True, off_picture=np.arange(64) > 55, from_diagram=True),
        replace(IMAGE, off_picture=np.zeros(64, bool)),
        FEEDBACK,
    ],
)
def test_every_field_survives_encoding(sent):
    received = vars(type(sent).from_bytes(sent.to_bytes()))
    for name, value in vars(sent).items():
        if name == "view":
            assert np.abs(received[name].astype(int) - value).mean() < 1
        elif name == "crop":
            assert received[name].jpeg == value.jpeg
            assert np.allclose(
                received[name].pose.to_pixels(BOARD_CORNERS, 1.0), value.pose.to_pixels(BOARD_CORNERS, 1.0)
            )
        else:
            assert np.array_equal(received[name], value), name


@pytest.mark.parametrize("sent", [IMAGE, FEEDBACK])
def test_damaged_bytes_are_refused(sent):
    data, rng = sent.to_bytes(), random.Random(0)
    for at in rng.sample(range(len(data)), 100):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ rng.randint(1, 255)]) + data[at + 1 :]):
            with pytest.raises(BoardcastError):
                type(sent).from_bytes(damaged)


@pytest.mark.parametrize(
    "sent",
    [
        replace(IMAGE, view=VIEW[:100]),
        replace(IMAGE, time=float("nan")),
        replace(IMAGE, crop=replace(CROP, jpeg=b"no picture")),
        replace(IMAGE, crop=BoardCrop.of(np.tile(VIEW, (4, 4, 1)), BOARD_CORNERS * 140 + 40, max_side=2000)),
        replace(FEEDBACK, grid=BOARD_CORNERS * np.nan),
    ],
)
def test_invalid_fields_are_refused_despite_a_good_checksum(sent):
    with pytest.raises(BoardcastError, match="malformed"):
        type(sent).from_bytes(sent.to_bytes())
