"""The reader `dino`: each box is cut out, a frozen DINOv2 describes it, and a small network of ours names it."""

import threading
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from ....game.errors import BoardcastError
from ....game.reading import Floats
from ...runtime import WEIGHTS
from ..geometry import Image
from .boxes import overlaps
from .extra import require_detectors_extra

BACKBONE, DINO_HEAD = "facebook/dinov2-small", "dino-head.npz"
WIDTHS = (384, 256, 128, 12)
CROP, CONTEXT = (84, 112), 1.05
"""A crop's width and height, in patches of 14 pixels; and how much larger than its box it is."""
MEAN, SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
AT_ONCE = 32
SAME_BOX, SAME_LOOK, KEPT = 0.75, 0.05, 96
"""A crop has not changed if its box overlaps an earlier one so much, and their pixels differ so little."""


class Backbone:
    def __init__(self) -> None:
        require_detectors_extra("the reader dino")
        import torch
        from transformers import Dinov2Model
        from transformers.utils import logging

        from ...bfloat16 import has_bfloat16

        logging.disable_progress_bar()
        try:
            try:  # Halls are often offline, and the hub would be waited for.
                network = Dinov2Model.from_pretrained(BACKBONE, local_files_only=True)
            except OSError:
                network = Dinov2Model.from_pretrained(BACKBONE)
        except Exception as error:  # the hub's and its HTTP client's errors share no narrower base
            raise BoardcastError(
                f"cannot download {BACKBONE} from Hugging Face ({type(error).__name__}): run this once while online"
            ) from error
        self._device, self._turn = torch.device("cuda" if torch.cuda.is_available() else "cpu"), threading.Lock()
        self._type = torch.bfloat16 if has_bfloat16(self._device) else torch.float32
        self._network = torch.nn.Module.to(network, self._device, self._type).eval()

    def tokens(self, crops: Sequence[Image]) -> Floats:
        """Each crop's class token."""
        import torch

        tokens = [np.zeros((0, WIDTHS[0]), np.float32)]
        for first in range(0, len(crops), AT_ONCE):
            pixels = (np.stack(crops[first : first + AT_ONCE])[..., ::-1] / np.float32(255) - MEAN) / SPREAD
            with self._turn, torch.inference_mode():
                seen = self._network(torch.from_numpy(pixels).permute(0, 3, 1, 2).to(self._device, self._type))
                tokens.append(seen.pooler_output.float().cpu().numpy())
        return np.concatenate(tokens)


shared_backbone = cache(Backbone)


class Head:
    """`weights0`, `biases0` and so on, for each of three layers."""

    def __init__(self, path: Path | None = None) -> None:
        path = path or WEIGHTS / DINO_HEAD
        try:
            with np.load(path) as file:
                self._layers = [(file[f"weights{n}"].astype(np.float32), file[f"biases{n}"]) for n in range(3)]
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise BoardcastError(f"{path}: not a file that `boardcast train dino` wrote") from error
        if [(*each.shape, *biases.shape) for each, biases in self._layers] != [(a, b, b) for a, b in pairwise(WIDTHS)]:
            raise BoardcastError(f"{path}: its layers are not {'-'.join(map(str, WIDTHS))}")

    def kinds(self, tokens: Floats) -> Floats:
        for weights, biases in self._layers[:-1]:
            tokens = np.maximum(tokens @ weights + biases, 0)
        scores = tokens @ self._layers[-1][0] + self._layers[-1][1]
        odds = np.exp(scores - scores.max(1, keepdims=True))
        return odds / odds.sum(1, keepdims=True)


@dataclass(frozen=True, eq=False)
class _Kept:
    box: Floats
    look: Floats
    kinds: Floats


class Dino:
    """For one board: it keeps its answers for the crops that have not changed."""

    def __init__(self, head: Head, backbone: Backbone) -> None:
        self._backbone, self._head, self._kept = backbone, head, list[_Kept]()
        self.asked = self.computed = 0

    def name(self, canvas: Image, boxes: Floats) -> Floats:
        shared = overlaps(boxes, np.array([kept.box for kept in self._kept]).reshape(-1, 4))
        answers = {box: kept for box, row in enumerate(shared) if (kept := self._unchanged(canvas, row))}
        new = [box for box in range(len(boxes)) if box not in answers]
        kinds = self._head.kinds(self._backbone.tokens([cut(canvas, boxes[box]) for box in new]))
        answers |= {box: _Kept(boxes[box], _look(canvas, boxes[box]), row) for box, row in zip(new, kinds, strict=True)}
        self._kept = list(dict.fromkeys([*answers.values(), *self._kept]))[:KEPT]
        self.asked, self.computed = self.asked + len(boxes), self.computed + len(new)
        return np.array([answers[box].kinds for box in range(len(boxes))]).reshape(-1, 12)

    def _unchanged(self, canvas: Image, shared: Floats) -> _Kept | None:
        """Compared in the earlier box, and with the crop that was answered, so that slow changes add up."""
        near = (self._kept[index] for index in np.flatnonzero(shared > SAME_BOX))
        return next((kept for kept in near if _distance(_look(canvas, kept.box), kept.look) < SAME_LOOK), None)


def cut(canvas: Image, box: Floats) -> Image:
    """Stretched to fill the crop: with its shape kept, the squares around it would fill more of the token."""
    scale = np.maximum((box[2:] - box[:2]) * CONTEXT / CROP, 0.01)
    back = np.c_[np.diag(scale), (box[:2] + box[2:]) / 2 - (np.array(CROP) - 1) / 2 * scale - 0.5]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(canvas, back, CROP, flags=flags, borderMode=cv2.BORDER_REPLICATE), np.uint8)


def _look(canvas: Image, box: Floats) -> Floats:
    """Coarse pixels, as shares of their mean, so that a change of exposure is none."""
    left, top = np.clip(box[:2], 0, np.array(canvas.shape[1::-1]) - 1).astype(int)
    right, bottom = np.maximum(box[2:], [left + 1, top + 1]).astype(int)
    coarse = cv2.resize(canvas[top:bottom, left:right], (6, 8), interpolation=cv2.INTER_AREA).astype(np.float32) + 16
    return coarse / coarse.mean()


def _distance(look: Floats, earlier: Floats) -> float:
    return float(np.sqrt(((look - earlier) ** 2).mean()))
