"""Pictures that are hard to follow: diagrams, cuts, a cropped board, wide lenses, shake, flicker and time-lapses."""

import math
from dataclasses import replace

import chess
import cv2
import numpy as np
import pytest
from boardcast.game.events import fold
from boardcast.game.reading import ORIENTATIONS, SIDES
from boardcast.models.vision.finding.locator import Locator
from boardcast.models.vision.finding.multi_board import ONLY_DIAGRAM
from boardcast.models.vision.geometry.homography import BOARD_CORNERS, homography
from boardcast.models.vision.photo.annotate import draw_reading
from boardcast.models.vision.photo.read import read_photo
from boardcast.models.vision.reading.onnx_reader import OnnxReader
from boardcast.services.pipeline.board_pipeline import BoardPipeline
from boardcast.stream.frame import Frame
from boardcast.stream.sources.factory import open_source

from benchmarks.spoiled.obstacles import draw_diagram
from tests.support.phones import OUTLINE, SIZE, demo_pictures
from tests.support.split_pipeline import split_pipeline_readings

OPENING = ["e4", "e5", "Nf3"]
DEMO_GAME = "e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5 Bxd1 Bxf7+ Ke7 Nd5#"
MATE = 13


def opening():
    return [demo_pictures()[ply] for ply in range(4)]


def filmed(pictures, seconds=2.0, fps=5):
    shown = [picture for picture in pictures for _ in range(round(seconds * fps))]
    return [Frame(picture, number / fps) for number, picture in enumerate(shown)]


def games_in(frames, pipeline=None):
    pipeline = pipeline or BoardPipeline()
    events = [event for frame in frames for event in pipeline.see(frame).events] + pipeline.finish().events
    return [[ply.san for ply in record.plies] for record in fold(events)]


def diagram():
    board = chess.Board()
    board.push_san("d4")
    return cv2.copyMakeBorder(draw_diagram(board, 42), 8, 8, 72, 72, cv2.BORDER_CONSTANT, value=(60, 60, 60))


def test_a_real_board_is_followed_beside_a_larger_diagram_even_if_it_appears_later():
    pictures = [np.zeros_like(opening()[0]), *opening()[:1] * 3, *opening()]
    assert games_in(filmed([np.hstack([picture, diagram()]) for picture in pictures])) == [OPENING]


def test_a_whole_board_is_followed_beside_part_of_a_larger_one():
    neighbour = cv2.resize(demo_pictures()[MATE], None, fx=1.25, fy=1.25)[44:396, :350]
    assert games_in(filmed([np.hstack([picture, neighbour]) for picture in opening()])) == [OPENING]


def test_a_photo_is_read_from_its_real_board():
    reading = read_photo(np.hstack([diagram(), opening()[0]]))
    assert reading.fen == chess.STARTING_FEN


def test_a_diagram_is_read_as_such_and_never_after_a_real_board():
    pipeline = BoardPipeline()
    assert pipeline.read(Frame(diagram(), 0.0)).from_diagram
    assert not pipeline.read(Frame(opening()[0], 5.0)).from_diagram
    assert pipeline.read(Frame(diagram(), 10.0)) is None
    assert pipeline.problem == ONLY_DIAGRAM


def test_a_cut_to_another_board_and_back_leaves_one_game():
    other = np.ascontiguousarray(demo_pictures()[MATE][::-1, ::-1, ::-1])
    start, e4, e5, nf3 = opening()
    assert games_in(filmed([start, e4, other, other, other, e5, nf3])) == [OPENING]


@pytest.mark.parametrize("rows", [0.5, 1])
def test_a_board_that_runs_off_the_picture_keeps_its_grid_through_the_redis_roles(rows):
    from_above = (BOARD_CORNERS * [40, 34] + [80, 50]).astype(np.float32)
    to_picture = homography(np.array(OUTLINE) * SIZE, from_above)
    size = (SIZE[0], round(50 + 34 * (8 - rows)))
    picture = cv2.warpPerspective(opening()[0], to_picture, size, borderMode=cv2.BORDER_REPLICATE)
    (reading,) = split_pipeline_readings([Frame(picture, 0.0)], late=0)
    (whole,) = split_pipeline_readings([Frame(opening()[0], 0.0)], late=0)

    agrees = SIDES[reading.probabilities.argmax(1)][ORIENTATIONS[:4]] == SIDES[whole.probabilities.argmax(1)]
    turns = agrees.sum(1).argmax()
    assert agrees[turns, :48].sum() >= 46  # A grid one row off would leave at most 40.
    assert whole.off_picture is None
    if rows == 1:
        assert np.flatnonzero(reading.off_picture[ORIENTATIONS[turns]]).tolist() == list(range(56, 64))
        assert (reading.hidden[reading.off_picture] == 1).all()
        assert "the board runs off the picture" in read_photo(picture).warnings
    else:
        assert reading.off_picture.tolist() == [False] * 64


def through_fisheye(picture, degrees):
    """The picture from close by, through an equidistant lens that is so many degrees across."""
    offsets = np.dstack(np.meshgrid(np.arange(640) - 319.5, np.arange(480) - 239.5))
    angles = np.minimum(np.linalg.norm(offsets, axis=2) / 320 * math.radians(degrees / 2), 1.5)
    focal_length = 0.6 * SIZE[0] / math.tan(math.radians(degrees / 2))
    directions = offsets / np.linalg.norm(offsets, axis=2, keepdims=True)
    sources = directions * focal_length * np.tan(angles)[..., None] + np.divide(SIZE, 2)
    return cv2.remap(picture, sources.astype(np.float32), None, cv2.INTER_LINEAR, borderValue=(90, 90, 90))


def test_a_game_is_followed_through_an_action_cameras_lens():
    pipeline = BoardPipeline()
    assert games_in(filmed([through_fisheye(picture, 120) for picture in opening()]), pipeline) == [OPENING]
    assert pipeline.board_capture.corner_tracker.grid.lens.distortion > 0.2


def test_a_photo_is_straightened_only_if_its_lens_is_wide():
    photo = through_fisheye(opening()[0], 120)
    reading = read_photo(photo)
    assert reading.fen == chess.STARTING_FEN
    assert all(0 < x < 640 and 0 < y < 480 for x, y in reading.corners.values())
    assert draw_reading(photo, reading).any()
    assert Locator(OnnxReader()).find(opening()[0]).grid.lens.distortion == 0


def shaken(frame):
    warp = cv2.getRotationMatrix2D(np.divide(SIZE, 2), 2 * math.sin(2.3 * frame.time), 1)
    warp[:, 2] += 12 * math.sin(3.1 * frame.time), 10 * math.sin(4.3 * frame.time)
    return replace(frame, pixels=cv2.warpAffine(frame.image, warp, SIZE, borderMode=cv2.BORDER_REPLICATE))


def flickering(frame):
    """Bright enough to overexpose the light squares in each bright band."""
    gains = 1.2 + 0.3 * np.sin(np.arange(SIZE[1]) / 15 + 4.4 * frame.time, dtype=np.float32)
    return replace(frame, pixels=(frame.image * gains[:, None, None]).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("spoil", [shaken, flickering])
def test_shake_and_flicker_are_not_taken_for_moves(spoil):
    pipeline = BoardPipeline()
    assert games_in(map(spoil, filmed(opening(), seconds=3)), pipeline) == [OPENING]
    assert pipeline.readings <= 3 * len(opening())  # Each position, and two more looks at it.


@pytest.mark.parametrize("fps", [15, 60])
def test_every_position_of_a_slide_show_is_read_after_a_title(fps):
    pictures = [np.full_like(opening()[0], 30)] * 3 + opening()
    pipeline = BoardPipeline()
    readings = [pipeline.read(Frame(picture, index / fps, recorded=True)) for index, picture in enumerate(pictures)]
    assert [reading is not None for reading in readings] == [False] * 3 + [True] * 4


def test_a_slide_show_is_noticed_after_a_pause():
    pictures = opening()[:1] * 30 + opening()[1:]
    pipeline = BoardPipeline()
    readings = [pipeline.read(Frame(picture, index / 30, recorded=True)) for index, picture in enumerate(pictures)]
    assert [reading is not None for reading in readings[-4:]] == [False, True, True, True]


def test_hands_in_real_time_are_not_taken_for_a_time_lapse(shared_data):
    pipeline = BoardPipeline()
    games_in(open_source(shared_data / "games" / "nandovm_italian" / "video.mp4"), pipeline)
    assert pipeline.readings <= 21  # It would be 28 if each frame with a moving arm were read.


def test_a_time_lapse_with_hands_gives_the_same_game(shared_data):
    assert games_in(open_source(shared_data / "field" / "timelapse" / "timelapse.mp4")) == [DEMO_GAME.split()]
