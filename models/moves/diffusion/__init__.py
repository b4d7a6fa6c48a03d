"""A planner that denoises the next moves, and the positions between them, at once."""

from .model import DiffusionModel

__all__ = ["DiffusionModel"]
