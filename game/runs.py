"""What two states of a game share. A fold keeps the plies that it does not change, so they are the same objects."""

from collections.abc import Sequence
from itertools import compress, count
from operator import is_not


def unchanged(before: Sequence[object], after: Sequence[object]) -> int:
    """How many leading items are the same objects in both. It takes no step in Python for each."""
    return next(compress(count(), map(is_not, before, after)), min(len(before), len(after)))
