"""Where a run of training has got to."""

import logging
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from ...game.errors import BoardcastError

log = logging.getLogger(__name__)

SECONDS_PER_CHECKPOINT = 60

Parts = Mapping[str, torch.nn.Module | torch.optim.Optimizer]


def save_checkpoint(path: Path, recipe: str, parts: Parts, step: int) -> None:
    write_state(path, recipe, {"step": step} | {name: part.state_dict() for name, part in parts.items()})


def load_checkpoint(path: Path, recipe: str, parts: Parts, device: torch.device) -> int:
    """The step to go on from: nought if there is no checkpoint."""
    if (state := read_state(path, recipe, device)) is None:
        return 0
    for name, part in parts.items():
        part.load_state_dict(state[name])
    log.info("Going on from step %d", state["step"])
    return state["step"]


def write_state(path: Path, recipe: str, state: Mapping[str, object]) -> None:
    partial = path.with_suffix(".partial")
    torch.save({"recipe": recipe, **state}, partial)
    partial.replace(path)


def read_state(path: Path, recipe: str, device: torch.device) -> dict[str, Any] | None:
    if not path.exists():
        return None
    try:
        state = torch.load(path, device, weights_only=True)
    except (OSError, RuntimeError, EOFError, KeyError, pickle.UnpicklingError) as error:
        raise BoardcastError(f"{path}: damaged; delete it to start again") from error
    if state["recipe"] != recipe:
        raise BoardcastError(f"{path}: belongs to a run with other options; delete it or change --out")
    return state
