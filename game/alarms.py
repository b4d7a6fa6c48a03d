"""What to tell a person: that the board does not fit the record, or that the game began oddly."""

import math

from . import hindsight, rules, starts
from .beam import Hypothesis
from .doubts import DOUBT_MARGIN
from .history import Moment
from .mirror import mirrored
from .reading import Mask, square_names
from .record import Notice
from .witness import HOLD_SECONDS, Witness

PATIENCE_SECONDS, PATIENCE_FOR_ONE_SQUARE = 8.0, 60.0
"""How long the board may disagree with the record before a person is called."""
MOST_SQUARES_NAMED = 8
LONGEST_UNDECIDED = 24
"""Plies for which it may stay open whether the picture is mirrored, before that is a doubt."""
ODD_LIES = {  # by whether the moves are mirrored, and whether a8 is then dark
    (True, False): "the picture is mirrored, or the board set up a quarter turn off; the moves are put right",
    (False, True): "the board was set up wrongly, with a dark square at each player's right",
    (True, True): "the board was set up wrongly, kings and queens swapped: written as if mirrored",
}


def trouble(
    witness: Witness, best: Hypothesis, anchor: Hypothesis, now: Moment, since: float, final: bool
) -> str | None:
    """Why a board that has disagreed with the record since that time needs attention, if it does yet."""
    new = best.tip.beyond(anchor.tip) if best.game == anchor.game else []
    illegal = next((step for step in new if step.kind == "illegal" and step.landed), None)
    if illegal and (final or now.time - illegal.moment.time >= HOLD_SECONDS) and witness.suspects(best).sum() <= 1:
        return f"illegal move {rules.label(illegal)}: {rules.fault(illegal)}"
    return _lasting("no legal moves explain the board", witness.suspects(anchor), now.time - since, final)


def dispute(squares: Mask, now: Moment, since: float, final: bool) -> str | None:
    """Likewise, for the squares on which the board disagrees with what a person has set."""
    return _lasting("the board does not show what the arbiter entered", squares, now.time - since, final)


def _lasting(complaint: str, squares: Mask, lasted: float, final: bool) -> str | None:
    names = square_names(squares)
    patience = PATIENCE_FOR_ONE_SQUARE if len(names) < 2 else -math.inf if final else PATIENCE_SECONDS
    if lasted < patience:
        return None
    more = " and more" if len(names) > MOST_SQUARES_NAMED else ""
    return f"{complaint}: see {', '.join(names[:MOST_SQUARES_NAMED])}{more}"


def oddities(line: Hypothesis, far_left_light: float, *, final: bool) -> list[Notice]:
    """What is unusual about how a game began and how its board lies."""
    root, found = line.tip.root, list[tuple[str, bool]]()
    if root.kind == "joined":
        found.append(("joined in progress: the first position was read from the picture", True))
    settled = final or line.tip.depth in range(hindsight.FURTHEST_FROM_START, hindsight.FURTHEST_FROM_START + 4)
    if settled and root.kind == "start" and root.board.chess960 and hindsight.array_lead(line.tip) < DOUBT_MARGIN:
        found.append(("Chess960: the first position was hard to read from the picture", True))
    flipped, wrong_colours = (
        starts.is_mirrored(line.orientation),
        starts.colours_wrong(line.orientation, far_left_light) > 0.5,
    )
    if flipped or wrong_colours:
        text = ODD_LIES[flipped, wrong_colours]
        if mirrored(line.tip) is None:
            found.append((text, False))
        elif final or line.tip.depth >= LONGEST_UNDECIDED:
            found.append((f"{text}; but no king or queen has yet moved so as to prove it", True))
        else:
            found.append(("the picture is mirrored or the board set up wrongly: kings and queens will tell", False))
    return [Notice(ply=0, text=text, doubt=doubt) for text, doubt in found]
