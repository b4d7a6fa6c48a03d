"""Checks what training needs before any work is done. This module itself needs no extra."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

from ...game.errors import BoardcastError

TRAIN_EXTRA = ("torch", "onnx", "onnxscript", "huggingface_hub", "safetensors", "peft", "scipy", "numba", "zstandard")


def require_train_extra() -> None:
    """Raise BoardcastError unless the packages of the `train` extra are installed."""
    missing = [name for name in TRAIN_EXTRA if find_spec(name) is None]
    if missing:
        raise BoardcastError(
            f"this needs the train extra ({missing[0]} is missing): in Boardcast's folder, run pip install '.[train]'"
        )


def require_writable(folder: Path) -> None:
    """Create a folder if need be, and raise BoardcastError unless files can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise BoardcastError(f"{folder}: cannot write weights there ({error.strerror})") from error
