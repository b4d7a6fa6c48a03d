"""The notices that a hypothesis gives its game: about how it began, what was taken back, and how it ended."""

from collections.abc import Iterator, Sequence

from ..beam.history import Node, shared_depth
from ..beam.hypothesis import Hypothesis, Rival
from ..beam.orientation import is_mirrored, mirrored_history
from ..beam.piece_identity import ARRAY_DECIDED_PLIES, starting_array_margin
from ..reading import EMPTY, STARTING_CELLS, Mask, square_names, wrong_colour_certainty
from ..record import Notice
from ..rules import MAX_TAKEBACK_PLIES
from .confidence import DOUBT_MARGIN
from .confirmation import FOLLOW_UP_PLIES
from .notation import quote_nodes

MAX_UNDECIDED_MIRROR_PLIES = 24
"""If it is still unproved after this many plies whether the picture is mirrored, that becomes a doubt."""
MAX_ANALYSIS_PLIES = 10
"""If more plies than this follow after a game, they may well be the game itself, and get a doubt."""
MISSING_PIECE_SCORE = -4.0
"""Nats. A piece that scores less than this in the average picture of the starting position is not there."""

# By whether the orientation is a mirrored one, and whether a8 is then a dark square.
_ORIENTATION_TEXTS = {
    (True, False): "the picture is mirrored, or the board set up a quarter turn off; the moves are put right",
    (False, True): "the board was set up wrongly, with a dark square at each player's right",
    (True, True): "the board was set up wrongly, kings and queens swapped: written as if mirrored",
}


def line_notice(text: str, nodes: Sequence[Node], *, doubt: bool) -> Notice:
    """A notice that quotes another line, which an arbiter can then put in the place of the record's."""
    is_legal = all(node.kind == "move" for node in nodes)
    moves = tuple(node.move.uci() for node in nodes if node.move is not None) if is_legal else ()
    return Notice(ply=nodes[0].depth - 1, text=f"{text}: {quote_nodes(nodes)}", doubt=doubt, moves=moves)


def start_notices(root: Node, hypothesis: Hypothesis, far_left_light: float, *, final: bool) -> Iterator[Notice]:
    """Yield notices about anything unusual in how a game began and how its board lies."""
    tip = hypothesis.tip
    if root.kind == "joined":
        text = "joined in progress: the first position was read from the picture"
        yield Notice(ply=0, text=text, doubt=True, code="joined_in_progress")
    missing = _missing_at_start(root)
    if missing.any():
        text = f"the game seems to have begun with no piece on {', '.join(square_names(missing))}"
        yield Notice(ply=0, text=text, doubt=True)

    # The array is checked over four plies, since several may be written at once.
    is_array_decided = final or ARRAY_DECIDED_PLIES <= tip.depth < ARRAY_DECIDED_PLIES + 4
    is_chess960 = root.kind == "start" and root.board.chess960
    if is_array_decided and is_chess960 and starting_array_margin(tip) < DOUBT_MARGIN:
        yield Notice(ply=0, text="Chess960: the first position was hard to read from the picture", doubt=True)

    mirrored = is_mirrored(hypothesis.orientation)
    wrong_colours = wrong_colour_certainty(hypothesis.orientation, far_left_light) > 0.5
    if not mirrored and not wrong_colours:
        return
    text = _ORIENTATION_TEXTS[mirrored, wrong_colours]
    if mirrored_history(tip) is None:  # The moves prove the orientation.
        yield Notice(ply=0, text=text)
    elif final or tip.depth >= MAX_UNDECIDED_MIRROR_PLIES:
        yield Notice(ply=0, text=f"{text}; but no king or queen has yet moved so as to prove it", doubt=True)
    else:
        yield Notice(ply=0, text="the picture is mirrored or the board set up wrongly: kings and queens will tell")


def _missing_at_start(root: Node) -> Mask:
    """The squares whose piece of the starting position was never there, by the moves or by the pictures."""
    missing = (root.kind == "odds") & (root.cells != STARTING_CELLS)
    seen = root.observations
    if root.kind == "start" and seen is not None:
        scores = seen.scores[range(64), root.cells]
        missing = (seen.scores.argmax(1) == EMPTY) & (scores < MISSING_PIECE_SCORE * seen.counts)
    return missing


def takeback_notices(nodes: Sequence[Node], *, is_over: bool) -> Iterator[Notice]:
    """Yield a notice for each takeback among a line's last nodes, once the game has gone another way or is over."""
    tip = nodes[-1]
    for node in nodes:
        if node.takeback is not None and node.undoes_settled_move:
            old_line = node.takeback.old_tip.path_beyond(tip)
            if old_line and (is_over or tip.depth >= old_line[0].depth):
                yield line_notice("taken back", old_line, doubt=True)


def longer_game_notices(line: Node, rivals: Sequence[Rival]) -> Iterator[Notice]:
    """Yield a notice if a likely rival has all of a game that is over, and more."""
    for rival in sorted(rivals, key=lambda rival: rival.margin):
        is_longer = rival.other.depth > line.depth and rival.other.key != line.key and rival.other.extends(line)
        if is_longer and rival.margin < DOUBT_MARGIN:
            yield line_notice("the game may have gone on", rival.other.path_beyond(line), doubt=True)
            return


def analysis_notices(line: Node, board: Node) -> Iterator[Notice]:
    """Yield a notice of what the board showed after the game, in case that was the game going on."""
    nodes = [node for node in board.path_beyond(line) if node.kind != "signal"]
    moves_seen = sum(node.kind == "move" and node.landed for node in nodes)
    if moves_seen < (1 if all(node.move for node in nodes) else FOLLOW_UP_PLIES):
        return
    is_like_takeback = line.depth - shared_depth(board, line) <= MAX_TAKEBACK_PLIES
    if is_like_takeback or len(nodes) > MAX_ANALYSIS_PLIES:
        yield line_notice("taken for analysis, but it may have been play", nodes, doubt=True)
    else:
        yield line_notice("seen afterwards and taken for analysis", nodes, doubt=False)


def hidden_move_notices(line: Node, unseen: Mask) -> Iterator[Notice]:
    """Yield a doubt if a last move could have been made on the `unseen` squares, which are in board order."""
    moves = line.move_table
    if line.ending is not None or not (unseen[moves.before // 13] | (moves.before == moves.after)).all(1).any():
        return
    if unseen.all():
        text = "the board could not be read from here to the end; moves may be missing"
    else:
        text = "part of the board was hidden at the end; a last move may be missing"
    yield Notice(ply=line.depth, text=text, doubt=True)
