"""Rendered scenes, saved as the data sets that people train detectors on."""

import json
from functools import cache
from typing import NamedTuple

import chess
import cv2
import numpy as np
from boardcast.game.reading import CLASSES
from boardcast.models.training.render.samples import HEIGHT, WIDTH, SceneSampler
from boardcast.models.training.spoil import GAMMA

NAMES = [f"{chess.COLOR_NAMES[sign.isupper()]}-{chess.piece_name(CLASSES.index(sign.upper()))}" for sign in CLASSES[1:]]
SIZE = np.array([WIDTH, HEIGHT])


class Scene(NamedTuple):
    image: np.ndarray
    corners: np.ndarray
    cells: np.ndarray
    boxes: np.ndarray


@cache
def scenes():
    """An abstract set, a plain view, a very low one and a dim one. No hand hides a piece."""
    sampler, found = SceneSampler(11), []
    while len(found) < 4:
        for light, corners, cells, hidden, boxes in zip(*sampler.batch(2), strict=True):
            inside = (boxes[:, 1:] > 0).all() and (boxes[:, 3:] < SIZE).all()
            if inside and not hidden.any() and len(boxes) == np.count_nonzero(cells) >= 8:
                image = (light.clip(0, 1) ** (1 / GAMMA) * 255).astype(np.uint8).transpose(1, 2, 0)[..., ::-1]
                found.append(Scene(np.ascontiguousarray(image), corners, cells, boxes))
    return found[:4]


def write_yolo(folder):
    """As Roboflow exports it, with the classes in alphabetical order and the last picture held apart."""
    names = sorted(NAMES)
    for number, scene in enumerate(scenes()):
        part = folder / ("valid" if number == 3 else "train")
        for kind in ("images", "labels"):
            (part / kind).mkdir(parents=True, exist_ok=True)
        cv2.imwrite(part / "images" / f"{number}.png", scene.image)
        low, high = scene.boxes[:, 1:3] / SIZE, scene.boxes[:, 3:] / SIZE
        kinds = [names.index(NAMES[int(kind) - 1]) for kind in scene.boxes[:, 0]]
        np.savetxt(part / "labels" / f"{number}.txt", np.c_[kinds, (low + high) / 2, high - low], "%g")
    (folder / "data.yaml").write_text(f"train: ../train/images\nval: ../valid/images\n\nnc: 12\nnames: {names}\n")
    return folder


def write_chessred(folder):
    """The last picture is in the test split. One more is listed with no corners, as most of ChessReD's are."""
    (folder / "images").mkdir(parents=True)
    images, pieces, boards = [], [], []
    for id, scene in enumerate([*scenes(), scenes()[0]]):
        cv2.imwrite(folder / "images" / f"{id}.png", scene.image)
        images.append({"id": id, "path": f"images/{id}.png", "width": WIDTH, "height": HEIGHT, "game_id": 0})
        for cell, (kind, *box) in zip(np.flatnonzero(scene.cells), scene.boxes.tolist(), strict=True):
            piece = {"image_id": id, "category_id": int(kind) - 1, "chessboard_position": chess.square_name(cell ^ 56)}
            pieces.append(piece | ({"bbox": [*box[:2], box[2] - box[0], box[3] - box[1]]} if id < 4 else {}))
        named = zip(("top_left", "top_right", "bottom_right", "bottom_left"), scene.corners.tolist(), strict=True)
        boards += [{"image_id": id, "corners": dict(sorted(named))}] * (id < 4)
    annotations = {
        "images": images,
        "annotations": {"pieces": pieces, "corners": boards},
        "categories": [{"id": id, "name": name} for id, name in enumerate([*NAMES, "empty"])],
        "splits": {"train": {"image_ids": [0, 1, 2, 4]}, "test": {"image_ids": [3]}},
    }
    (path := folder / "annotations.json").write_text(json.dumps(annotations))
    return path
