"""The extra `detectors`: whether it is there, and importing ultralytics so that it keeps to itself."""

import logging
import os
from functools import cache
from importlib.util import find_spec

import cv2
import numpy as np
import PIL.Image
from platformdirs import user_cache_path

from ....game.errors import BoardcastError

DETECTORS_EXTRA = ("torch", "ultralytics", "transformers", "yaml")
QUIET = {
    "YOLO_OFFLINE": "1",  # no analytics, crash reports or probes for a network
    "YOLO_AUTOINSTALL": "false",
    "YOLO_VERBOSE": "false",  # it logs to standard output, where our FEN and PGN go
    "ULTRALYTICS_SAFE_LOAD": "1",  # a .pt file is a pickle, which could otherwise run any code
}


def require_detectors_extra(purpose: str) -> None:
    if missing := [name for name in DETECTORS_EXTRA if find_spec(name) is None]:
        raise BoardcastError(
            f"{purpose} needs the detectors extra ({missing[0]} is missing): "
            "in Boardcast's folder, run pip install '.[detectors]'"
        )


@cache
def tame_ultralytics() -> None:
    """Call it before importing any part of ultralytics, which reads its switches once."""
    import torch  # noqa: F401  # First, or ultralytics would hold it to one thread.

    settings = user_cache_path("boardcast") / "ultralytics"  # The user's own are neither read nor changed.
    os.environ.update(QUIET, YOLO_CONFIG_DIR=str(settings))
    try:
        settings.mkdir(parents=True, exist_ok=True)
    except OSError:
        logging.getLogger(__name__).debug("ultralytics will keep its settings in a temporary folder")
    threads, opener = cv2.getNumThreads(), PIL.Image.open
    with np.printoptions():
        from ultralytics import utils
        from ultralytics.nn import tasks
        from ultralytics.utils import checks
    cv2.setNumThreads(threads)
    PIL.Image.open = opener  # Its own tries to install a decoder when a picture is damaged.
    # A program that calls us may have imported it already, with the switches unset.
    from ultralytics.utils.events import events

    events.enabled, checks.AUTOINSTALL, tasks.SAFE_LOAD = False, False, True  # pyright: ignore[reportPrivateImportUsage]
    utils.LOGGER.setLevel(logging.ERROR)
