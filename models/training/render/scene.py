"""A scene as the bytes that trace.cu reads."""

from dataclasses import fields

import numpy as np
from numpy.typing import NDArray

from ....game.reading import Floats
from .camera import Pinhole
from .looks import LIGHTS, Lighting, Look

MOST_PIECES, MOST_CAPSULES = 48, 64

PIECE = np.dtype(
    [
        ("at", "f4", 3),
        *((name, "f4") for name in ("cosine", "sine", "shape", "width", "height", "reach", "top")),
        ("colour", "f4", 3),
    ]
)
_LOOK_FIELDS = [field for field in fields(Look) if field.name not in ("white", "black")]
LOOK = np.dtype([(field.name, "f4", () if field.type is float else (3,)) for field in _LOOK_FIELDS])
SCENE = np.dtype(
    [
        *((name, "f4", 3) for name in ("eye", "right", "down", "corner", "ambient")),
        ("look", LOOK),
        ("piece_count", "f4"),
        ("capsule_count", "f4"),
        ("lights", "f4", (LIGHTS, 7)),
        ("pieces", PIECE, MOST_PIECES),
        ("capsules", "f4", (MOST_CAPSULES, 10)),
    ]
)

Packed = NDArray[np.void]


def pack_pieces(at: Floats, turn: Floats, shape: NDArray[np.integer], size: Floats, colour: Floats) -> Packed:
    """One row a piece. `size` is a width and a height; a negative height hangs the piece upside down from `at`."""
    pieces = np.zeros(len(at), PIECE)
    pieces["at"], pieces["shape"], pieces["colour"] = at, shape, colour
    pieces["cosine"], pieces["sine"] = np.cos(turn), np.sin(turn)
    pieces["width"], pieces["height"] = size.T
    return pieces


def pack(camera: Pinhole, look: Look, lighting: Lighting, pieces: Packed, capsules: Floats) -> Packed:
    """An array of one scene."""
    if len(pieces) > MOST_PIECES or len(capsules) > MOST_CAPSULES:
        raise ValueError(f"a scene holds at most {MOST_PIECES} pieces and {MOST_CAPSULES} capsules")
    scene = np.zeros(1, SCENE)
    right, down = camera.basis[:2] / camera.focal
    scene["eye"], scene["right"], scene["down"] = camera.eye, right, down
    scene["corner"] = camera.basis[2] - right * camera.centre[0] - down * camera.centre[1]
    scene["ambient"], scene["lights"] = lighting.ambient, lighting.lamps
    scene["look"] = tuple(getattr(look, field.name) for field in _LOOK_FIELDS)
    scene["piece_count"], scene["capsule_count"] = len(pieces), len(capsules)
    scene["pieces"][0, : len(pieces)] = pieces
    scene["capsules"][0, : len(capsules)] = capsules
    return scene
