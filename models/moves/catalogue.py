"""The move models by name."""

from pathlib import Path

from ...game.errors import BoardcastError
from .model import MoveModel

MODELS = ("human", "diffusion", "search")
DEFAULT_MODEL = "human"
"""The one that matches the most moves."""


def known_model(name: str | None) -> str:
    """A name from MODELS, the default for None. Raises BoardcastError for any other."""
    known = DEFAULT_MODEL if name is None else name.strip().lower()
    if known not in MODELS:
        raise BoardcastError(f"there is no model called {name!r:.40}: choose from {', '.join(MODELS)}")
    return known


def open_model(name: str | None, weights: Path | None = None) -> MoveModel:
    """`weights` is a folder that `boardcast train` wrote for this model. A model is imported only if it is used."""
    match known_model(name):
        case "diffusion":
            from .diffusion import DiffusionModel

            return DiffusionModel(weights)
        case "search":
            from .search import SearchModel

            return SearchModel(weights)
        case _:
            from .human import HumanModel

            return HumanModel(weights)
