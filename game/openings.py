"""The names of openings."""

from .record import Frozen


class Opening(Frozen):
    eco: str
    name: str
