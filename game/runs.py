"""What two states of a game share. A fold keeps the plies that it does not change, so they are the same objects."""

from collections.abc import Callable, Sequence
from itertools import compress, count
from operator import is_not


def unchanged(
    before: Sequence[object], after: Sequence[object], differ: Callable[[object, object], bool] = is_not
) -> int:
    """How many leading items are the same objects in both, or do not `differ`. It takes no step in Python for each."""
    return next(compress(count(), map(differ, before, after)), min(len(before), len(after)))
