"""What training needs, checked before any work is done. This module imports none of it."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

from ...game.errors import BoardcastError

TRAIN_EXTRA = ("torch", "onnx", "onnxscript", "huggingface_hub", "safetensors", "peft", "scipy", "zstandard")


def require_train_extra() -> None:
    if missing := [name for name in TRAIN_EXTRA if find_spec(name) is None]:
        raise BoardcastError(
            f"this needs the train extra ({missing[0]} is missing): in Boardcast's folder, run pip install '.[train]'"
        )


def require_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise BoardcastError(f"{folder}: cannot write weights there ({error.strerror})") from error
