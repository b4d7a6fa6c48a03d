"""Everything that happens at a board other than the next legal move, each offered to the beam at its price."""

from collections.abc import Iterator
from itertools import islice, permutations

import chess
import numpy as np

from . import starts
from .advance import MOST_PLIES
from .amend import amended
from .beam import Beam, Hypothesis
from .history import Step
from .placement import naturalness
from .reading import EMPTY, ORIENTATIONS, SIDES, SQUARES, Mask

TAKEBACK_COST, FURTHER_TAKEBACK_COST = 9.0, 1.5
"""Two plies back cost a little more than two forward, so a repetition seen in one leap is kept, and doubted."""
CONTINUED_TAKEBACK_COST = 3.0
"""Once players are going back, they are likely to go further."""
DEEPEST_TAKEBACK = 3
REWIND_COST = 13.0
CORRECTION_COST = 8.0
"""For a piece that only paused on a square, or a king or rook that turned out to be castling."""
IGNORED_CHECK_COST, STILL_IGNORED_COST, ILLEGAL_COST, OUT_OF_TURN_COST = 11.0, 5.0, 15.0, 17.0
SIGNAL_COST = 8.0
AMENDMENT_COST = 3.0
TURN_COST = 10.0
NEW_GAME_COST = 13.0
JUMP_COST, UNPROMPTED_JUMP_COST, JUMP_COST_A_SQUARE = 12.0, 20.0, 2.5
CENTRE = (chess.D4, chess.E4, chess.D5, chess.E5)


def takebacks(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """The last few plies taken back; or the last one finished on another square."""
    tip = source.tip
    if not beam.room(source) or not source.on_board(beam.evidence.visible)[tip.touched].any():
        return
    first_cost = CONTINUED_TAKEBACK_COST if source.undone > tip.moment.tick else TAKEBACK_COST
    for count, earlier in enumerate(islice(tip.back(), 1, DEEPEST_TAKEBACK + 1)):
        yield _undone(beam, source, earlier, first_cost + FURTHER_TAKEBACK_COST * count)
    if tip.parent is None or tip.move is None:
        return
    options, table = tip.parent.options, beam.table(source)
    same_piece = (options.before // 13 == tip.move.from_square ^ 56) & (options.before != options.after)
    gains = np.where(same_piece.any(1), (table[options.after] - table[options.before]).sum(1), -np.inf)
    for index in np.argsort(-gains)[:2]:
        if gains[index] > 0 and (move := options.moves[index]) != tip.move:
            corrected = beam.branch(source, tip.parent.play(move, beam.moment), CORRECTION_COST + options.costs[index])
            corrected.undone = beam.moment.tick
            yield corrected


def rewinds(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """The earlier positions of the game that best fit the picture."""
    earlier = list(islice(source.tip.back(), DEEPEST_TAKEBACK + 1, None))
    if earlier:
        fits = beam.table(source)[SQUARES * 13 + np.array([step.cells for step in earlier])].sum(1)
        for index in np.argsort(-fits, kind="stable")[:2]:
            yield _undone(beam, source, earlier[index], REWIND_COST)


def _undone(beam: Beam, source: Hypothesis, earlier: Step, cost: float) -> Hypothesis:
    hypothesis = beam.branch(source, earlier, cost)
    hypothesis.undone = beam.moment.tick
    return hypothesis


def illegal_moves(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """A piece that has plainly gone from one square to another, though the rules forbid it."""
    tip, board = source.tip, source.tip.board
    leaping = tip.moment is beam.moment and tip.move is not None
    if not tip.options.moves or (leaping and (tip.leap > 1 or tip.kind == "illegal")):
        return
    table = beam.table(source).reshape(64, 13)
    gains = table - table[SQUARES, tip.cells, None]
    found = castlings = _forbidden_castlings(board)
    for origin in _top(np.where(tip.cells != EMPTY, gains[:, EMPTY], 0), 4):
        piece = tip.cells[origin]
        open_squares = (SIDES[tip.cells] != SIDES[piece]) & ~_kings(tip)
        for target in _top(np.where(open_squares, gains[:, piece], 0), 2):
            promotes = piece % 6 == chess.PAWN and target // 8 in (0, 7)
            found = [*found, chess.Move(origin ^ 56, target ^ 56, chess.QUEEN if promotes else None)]
    for move in found:
        if move in tip.options.moves:
            continue
        if board.color_at(move.from_square) != board.turn:
            cost = OUT_OF_TURN_COST
        elif board.is_pseudo_legal(move):
            cost = STILL_IGNORED_COST if tip.parent and tip.parent.board.was_into_check() else IGNORED_CHECK_COST
        else:
            cost = ILLEGAL_COST
        leaps = board.piece_type_at(move.from_square) == chess.KING and move.from_square in (chess.E1, chess.E8)
        if move in castlings or not (leaps and abs(move.to_square - move.from_square) in (2, 3, 4)):  # half castled
            step = tip.play(move, beam.moment, "illegal")
            step.leap += leaping
            if step.board.kings & ~chess.BB_CENTER:  # both kings in the centre are a signal
                yield beam.branch(source, step, cost)


def _forbidden_castlings(board: chess.Board) -> list[chess.Move]:
    """Castling wherever king and rook stand ready, whatever the rights and the checks."""
    home = chess.E1 if board.turn == chess.WHITE else chess.E8
    rooks = board.pieces(chess.ROOK, board.turn)
    if board.chess960 or board.king(board.turn) != home:
        return []
    ready = [(rook, to) for rook, to in ((home + 3, home + 2), (home - 4, home - 2)) if rook in rooks]
    return [chess.Move(home, to) for rook, to in ready if not chess.between(home, rook) & board.occupied]


def _kings(step: Step) -> Mask:
    return (step.cells % 6 == 0) & (step.cells != EMPTY)


def _top(gains: np.ndarray, count: int) -> list[int]:
    return [int(index) for index in np.argsort(-gains)[:count] if gains[index] > 1]


def signals(beam: Beam, source: Hypothesis) -> Iterator[Hypothesis]:
    """Both kings on centre squares. They touch there, so this is never a position of the game."""
    tip = source.tip
    if tip.kind == "signal":
        return
    shown = source.on_board(beam.evidence.latest).argmax(1)
    sides = np.where(_kings(tip), SIDES[tip.cells], SIDES[shown])
    for white, black in permutations(CENTRE, 2):
        if (sides[white ^ 56], sides[black ^ 56]) == (1, 2):
            board = tip.board.copy()
            for king in chess.SquareSet(board.kings):
                board.remove_piece_at(king)
            for square in CENTRE:  # players clear the centre to make room
                if shown[square ^ 56] == EMPTY:
                    board.remove_piece_at(square)
            board.set_piece_at(white, chess.Piece(chess.KING, chess.WHITE))
            board.set_piece_at(black, chess.Piece(chess.KING, chess.BLACK))
            vacated = _kings(tip) & ~np.isin(SQUARES ^ 56, CENTRE)
            if (shown[vacated] == EMPTY).all():
                yield beam.branch(source, Step(tip, "signal", board, beam.moment), SIGNAL_COST)


def amendments(beam: Beam, source: Hypothesis, *, stuck: bool) -> Iterator[Hypothesis]:
    """Other kinds for pieces that were only ever read: as they look now or, if `stuck`, as they seem to move."""
    tip = source.tip
    if tip.kinds_known:
        return
    spell = source.on_board(beam.evidence.spell)
    gains = spell - spell[SQUARES, tip.cells, None]
    changes = {(index, int(gains[index].argmax())) for index in _top(gains.max(1), 4)}
    if stuck:
        for index in _top(np.where(tip.cells != EMPTY, gains[:, EMPTY], 0), 2):
            changes |= {(index, int(other)) for other in np.flatnonzero(SIDES[tip.cells[index]] == SIDES)}
    for index, wanted in sorted(changes):
        if wanted != tip.cells[index] and (other := amended(tip, index, wanted)):
            # Only a square that has not just changed can have been misread all along.
            recast = SIDES[wanted] == SIDES[tip.cells[index]]
            if recast or not source.on_board(beam.evidence.changed)[index]:
                hypothesis = beam.branch(source, tip, AMENDMENT_COST * (1 if recast else 3))
                altered = source.in_picture(other.cells != tip.cells)
                hypothesis.seen = np.where(altered, source.in_picture(other.cells), source.seen)
                hypothesis.tip, hypothesis.table = other, None
                hypothesis.score += beam.fit(hypothesis) - beam.fit(source)
                yield hypothesis


def turns(beam: Beam, source: Hypothesis, far_left_light: float, *, new_camera: bool) -> Iterator[Hypothesis]:
    """The same position, lying another way in the picture. Only another camera can mirror it."""
    for orientation in range(len(ORIENTATIONS)):
        flipped = starts.is_mirrored(orientation) != starts.is_mirrored(source.orientation)
        if orientation != source.orientation and (new_camera or not flipped):
            cost = starts.orientation_cost(orientation, far_left_light) / 2 if new_camera else TURN_COST
            yield beam.branch(source, source.tip, cost, orientation)


def new_games(beam: Beam, source: Hypothesis, game: int, far_left_light: float, cost: float) -> Iterator[Hypothesis]:
    """The pieces on their starting squares, whichever way round."""
    standard = Step(None, "start", chess.Board(), beam.moment, cells=starts.STANDARD)
    for orientation, order in enumerate(ORIENTATIONS):
        scores = beam.evidence.spell[order]
        shown = SIDES[scores.argmax(1)]
        if cost and ((shown > 0) & (shown != SIDES[starts.STANDARD])).sum() > MOST_PLIES + 2:
            continue
        roots = [(standard, 0.0)]
        if not starts.is_mirrored(orientation) and (board := starts.chess960_start(scores)):
            roots.append((Step(None, "start", board, beam.moment), starts.CHESS960_COST))
        for root, extra in roots:
            price = cost + extra + starts.orientation_cost(orientation, far_left_light)
            hypothesis = beam.branch(source, root, price, orientation)
            hypothesis.game = game
            yield hypothesis


def jumps(
    beam: Beam, source: Hypothesis, far_left_light: float, *, prompted: bool, new_game: int | None, over: bool
) -> Iterator[Hypothesis]:
    """Whatever position the picture shows.

    It follows on from the source if play could have led there and that game is not `over`. Otherwise it begins
    `new_game`; or, where none may begin, the pieces have been rearranged.
    """
    tip, spell = source.tip, beam.evidence.spell
    shown = spell.argmax(1)

    def oddness(orientation: int) -> float:
        natural = naturalness(shown[ORIENTATIONS[orientation]])
        return starts.orientation_cost(orientation, far_left_light) - natural / 2

    def distance(orientation: int) -> int:
        return int((SIDES[shown[ORIENTATIONS[orientation]]] != SIDES[tip.cells]).sum())

    choices = range(len(ORIENTATIONS)) if prompted else [source.orientation]
    nearest = min(choices, key=lambda each: JUMP_COST_A_SQUARE * distance(each) + oddness(each))
    price = (JUMP_COST if prompted else UNPROMPTED_JUMP_COST) + JUMP_COST_A_SQUARE * distance(nearest)
    scores = spell[ORIENTATIONS[nearest]]
    if not over and starts.could_follow(tip.cells, shown[ORIENTATIONS[nearest]]):
        for board in starts.positions_seen(scores, tip.board):
            yield beam.branch(source, Step(tip, "gap", board, beam.moment), price, nearest)
    elif new_game is None:
        for board in starts.positions_seen(scores, None):
            yield beam.branch(source, Step(tip, "rearranged", board, beam.moment), price, nearest)
    else:
        likeliest = sorted(range(len(ORIENTATIONS)), key=oddness)[:3]
        for orientation in likeliest:
            for board in starts.positions_seen(spell[ORIENTATIONS[orientation]], None):
                extra = min(oddness(orientation) - oddness(likeliest[0]), NEW_GAME_COST)
                hypothesis = beam.branch(source, Step(None, "joined", board, beam.moment), price + extra, orientation)
                hypothesis.game = new_game
                yield hypothesis
