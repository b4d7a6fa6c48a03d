"""How the board lies in the picture, and proposals that it has been turned or is mirrored.

The mirror image of a legal game is a legal game too, with kings and queens swapped, until a king or a queen makes a
move that the other could not.
"""

from collections.abc import Iterator
from dataclasses import replace

import chess

from ..reading import ORIENTATIONS, wrong_colour_certainty
from . import costs
from .beam import Beam
from .history import Node
from .hypothesis import Hypothesis

MAX_MIRRORABLE_PLIES = 60
"""No real game goes on for longer than this without a move that rules out its mirror image."""


def is_mirrored(orientation: int) -> bool:
    return orientation >= 4


def orientation_cost(orientation: int, far_left_light: float) -> float:
    """Nats for the board lying in this orientation, given the colour of the far left square."""
    mirror_cost = costs.MIRRORED if is_mirrored(orientation) else 0.0
    return mirror_cost + costs.WRONG_COLOURS * wrong_colour_certainty(orientation, far_left_light)


def mirrored_history(tip: Node) -> Node | None:
    """The history with the a-file and the h-file swapped, or None if that is not a legal game."""
    if tip.depth > MAX_MIRRORABLE_PLIES or tip.root.kind != "start" or tip.board.chess960:
        return None

    mirrored = replace(tip.root, observations=None)
    for node in tip.path_after(0):
        if node.move is None or node.touched.sum() == 4:  # Castling has no mirror image.
            return None
        move = chess.Move(node.move.from_square ^ 7, node.move.to_square ^ 7, node.move.promotion)
        if move not in mirrored.move_table.moves:
            return None
        mirrored = replace(mirrored.play(move, node.moment).seen_like(node), takeback=None)
    return mirrored


def propose_mirror_image(beam: Beam, source: Hypothesis, far_left_light: float) -> Iterator[Hypothesis]:
    """Propose that the whole game is the mirror image of the source's."""
    tip = mirrored_history(source.tip)
    if tip is None:
        return
    orientation = _swap_files(source.orientation)
    extra_cost = orientation_cost(orientation, far_left_light) - orientation_cost(source.orientation, far_left_light)
    yield from beam.reinterpret(source, tip, max(extra_cost, 0) + costs.MIRROR_IMAGE, orientation)


def propose_rotations(
    beam: Beam, source: Hypothesis, far_left_light: float, *, new_viewpoint: bool
) -> Iterator[Hypothesis]:
    """Propose the same position in each other orientation. Only a new viewpoint can mirror the picture."""
    for orientation in range(len(ORIENTATIONS)):
        if orientation == source.orientation:
            continue
        if new_viewpoint:
            yield beam.branch(
                source, source.tip, orientation_cost(orientation, far_left_light) / 2, orientation=orientation
            )
        elif is_mirrored(orientation) == is_mirrored(source.orientation):
            yield beam.branch(source, source.tip, costs.ROTATION, orientation=orientation)


def _swap_files(orientation: int) -> int:
    """The orientation that has the a-file where this one has the h-file."""
    swapped = ORIENTATIONS[orientation].reshape(8, 8)[:, ::-1].ravel()
    return int((swapped == ORIENTATIONS).all(1).argmax())
