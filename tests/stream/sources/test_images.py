import numpy as np
import PIL.Image
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.stream.sources import images
from boardcast.stream.sources.factory import open_source
from boardcast.stream.sources.images import load_image
from PIL import ExifTags

from tests.support.games import truncate_file


def photo(path, width=32, taken=None, fraction=None):
    """Told apart by its width."""
    exif = PIL.Image.Exif()
    details = {ExifTags.Base.DateTimeOriginal: taken, ExifTags.Base.SubsecTimeOriginal: fraction}
    exif[ExifTags.IFD.Exif] = {tag: value for tag, value in details.items() if value}
    PIL.Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, width, 3), np.uint8)).save(path, exif=exif)
    return path


def test_pictures_come_in_natural_order_and_other_files_are_ignored(tmp_path):
    for width, name in enumerate(["img1.JPG", "IMG2.png", "img2 (1).jpeg", "img09.WebP", "img10.jpg"], 1):
        photo(tmp_path / name, width)
    for name in ("notes.txt", "Thumbs.db", "._img1.JPG"):
        (tmp_path / name).write_text("not a picture")
    (tmp_path / "old.jpg").mkdir()
    frames = [(f.image.shape[1], f.time, f.still, f.timed) for f in open_source(tmp_path)]
    assert frames == [(width, 5.0 * (width - 1), True, False) for width in range(1, 6)]


def test_capture_times_are_used_when_all_have_them(tmp_path):
    photo(tmp_path / "1.jpg", taken="2025:12:31 23:59:50")
    photo(tmp_path / "2.jpg", taken="2025:12:31 23:59:50", fraction="25")
    photo(tmp_path / "3.png", taken="2026:01:01 00:01:00")
    assert [(f.time, f.timed) for f in open_source(tmp_path)] == [(0, True), (0.25, True), (70, True)]


@pytest.mark.parametrize("last", [None, "2025:01:01 10:00:00", "0000:00:00 00:00:00"])
def test_a_time_that_is_missing_or_does_not_increase_makes_all_nominal(tmp_path, last):
    photo(tmp_path / "1.jpg", taken="2025:01:01 10:00:00")
    photo(tmp_path / "2.jpg", taken=last)
    assert [(f.time, f.timed) for f in open_source(tmp_path)] == [(0, False), (5, False)]


def test_photos_go_by_their_capture_times_when_the_counter_rolls_over(tmp_path):
    for width, name in enumerate(["IMG_9998", "IMG_9999", "IMG_0001"], 1):
        photo(tmp_path / f"{name}.JPG", width, taken=f"2025:03:14 10:00:0{width}")
    for source in (open_source(tmp_path), open_source(sorted(tmp_path.iterdir()))):
        assert [(f.image.shape[1], f.time) for f in source] == [(1, 0), (2, 1), (3, 2)]
        assert str(source.date) == "2025-03-14"


def test_unreadable_stills_are_reported_after_the_rest(tmp_path):
    for number in range(1, 6):
        photo(tmp_path / f"{number}.jpg", 30 + number, taken=f"2025:01:01 10:00:0{number}")
    truncate_file(tmp_path / "2.jpg", 0.7)
    truncate_file(tmp_path / "4.jpg", 0)
    seen = []
    with pytest.raises(BoardcastError, match=r"2\.jpg: the picture is truncated or damaged \(2 of 5 pictures left out"):
        seen.extend((frame.image.shape[1], frame.time) for frame in open_source(tmp_path))
    assert seen == [(31, 0), (33, 2), (35, 4)]


@pytest.mark.parametrize("name", ["photo.jpg", "photo.HEIC"])
def test_a_phone_photo_comes_upright_and_in_bgr(tmp_path, name):
    pixels = np.zeros((64, 128, 3), np.uint8)
    pixels[:32, :32] = (255, 0, 0)
    exif = PIL.Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # To be turned clockwise.
    PIL.Image.fromarray(pixels).save(tmp_path / name, exif=exif.tobytes())
    image = load_image(tmp_path / name)
    assert image.shape == (128, 64, 3)
    assert image[8, -8] == pytest.approx((0, 0, 255), abs=12)


@pytest.mark.parametrize(("mode", "grey"), [("L", 128), ("I;16", 128 << 8), ("RGBA", (128,) * 4), ("LA", (128, 255))])
def test_every_kind_of_pixel_keeps_its_brightness(tmp_path, mode, grey):
    PIL.Image.new(mode, (8, 8), grey).save(tmp_path / "grey.png")
    assert np.array_equal(load_image(tmp_path / "grey.png"), np.full((8, 8, 3), 128))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.heic", "a.webp"])
def test_a_truncated_picture_of_any_kind_is_refused(tmp_path, name):
    with pytest.raises(BoardcastError, match="damaged"):
        load_image(truncate_file(photo(tmp_path / name, 64), 0.6))


def test_a_picture_past_the_limit_is_refused(tmp_path):
    PIL.Image.new("1", (15_001, images.MAX_PIXELS // 15_000)).save(tmp_path / "vast.png")
    with pytest.raises(BoardcastError, match="larger than 150 megapixels"):
        load_image(tmp_path / "vast.png")
