import json
from types import SimpleNamespace

import chess
import cv2
import numpy as np

from benchmarks.accuracy import photos

TRUTH = "4k3/8/8/8/8/8/4P3/R3K3"


def scored(folder, placement):
    cv2.imwrite(str(folder / "a.png"), np.zeros((8, 8, 3), np.uint8))
    labels = [{"image": "a.png", "placement": TRUTH}, {"image": "unlabelled.png", "placement": None}]
    (folder / "labels.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, labels)), encoding="utf-8")
    reading = SimpleNamespace(fen=f"{placement} w - - 0 1", confidence=dict.fromkeys(chess.SQUARE_NAMES, 1.0))
    (label,) = photos.read_photo_labels([folder])
    return photos.score_photo(SimpleNamespace(read=lambda _: reading), label)


def test_an_upside_down_reading_is_exact_but_not_the_right_way_round(tmp_path):
    result = scored(tmp_path, TRUTH[::-1])
    assert (result.wrong, result.right_way_round) == (0, False)


def test_a_mirrored_reading_is_wrong(tmp_path):
    assert scored(tmp_path, "3k4/8/8/8/8/8/3P4/3K3R").wrong > 0


def test_errors_are_counted_by_kind_colour_and_absence(tmp_path):
    result = scored(tmp_path, "4q3/8/8/8/8/8/8/r3K3")
    rows = {line[:20].strip(): line[20:].split()[2:5] for line in photos.error_table(result.truth, result.cells)}
    assert [rows["black king"], rows["white rook"], rows["white pawn"]] == [list("100"), list("010"), list("001")]


def test_a_photo_counts_as_listed_only_if_every_wrong_square_is():
    right = np.ones((3, 64), bool)
    right[:2, :2] = False
    confidence = np.ones((3, 64))
    confidence[0, :3] = confidence[1, 0] = 0.9
    _, misread, exact = (line[20:].split() for line in photos.doubt_table(right, confidence))
    assert (misread, exact) == (["2", "1", "0", "2.0"], ["1", "1", "1", "0.0"])
