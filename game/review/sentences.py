"""Words a turning point. Every clause states a fact from the analysis."""

from collections.abc import Sequence

import chess

from ..advice import LOWEST_RATING, NamedMove
from .analysis import SHARE_RATINGS
from .judgement import mating_side, winning_chances
from .material import material_loss
from .turning_points import RARE_SHARE, Decision, share_of

JUDGEMENT_NAMES = {"inaccuracy": "an inaccuracy", "mistake": "a mistake", "blunder": "a blunder"}
MAX_OTHER_MOVES = 3
COMMON_SHARE = 0.15
"""An error is called common if this share of players make it."""


def line_text(board: chess.Board, line: Sequence[NamedMove]) -> str:
    """Write moves with their numbers: `12... Nf6 13. e5`."""
    return board.variation_san(chess.Move.from_uci(move.uci) for move in line)


def describe_played_move(decision: Decision) -> str:
    """Say what was played and what it did, without giving the better move away."""
    label = decision.record.label(decision.index)
    if decision.played.judgement is None:
        return f"{label} was the best move{_gain(decision)}."

    side = chess.COLOR_NAMES[decision.mover].capitalize()
    before = winning_chances(decision.before, decision.mover)
    after = winning_chances(decision.after, decision.mover)
    cost = f"{label} took {side}'s winning chances from {before:.0%} to {after:.0%}."
    return f"{cost} {_consequence(decision)}".rstrip()


def describe_lesson(decision: Decision, rating: int) -> str:
    """Say what was better, or what others would have played, and who finds a good move."""
    if decision.played.judgement is None:
        usual = max(decision.bad_moves, key=lambda move: share_of([move], rating))
        share = _percent(share_of([usual], rating))
        kind = JUDGEMENT_NAMES[usual.judgement or "mistake"]
        return f"{_who_finds_it(decision, rating)} At {rating}, {share} play {usual.san}, which is {kind}."

    best, *others = decision.good_moves
    board = decision.record.board_before(decision.index)
    sentences = [f"Better was {line_text(board, [best])}{_gain(decision)}."]
    if others:
        names = [move.san for move in others[:MAX_OTHER_MOVES]]
        sentences.append(f"Also good {'was' if len(names) == 1 else 'were'} {_listed(names)}.")
    sentences.append(_who_finds_it(decision, rating))

    same_error = share_of([decision.played], rating)
    if same_error >= COMMON_SHARE:
        sentences.append(f"The error is common: at {rating}, {_percent(same_error)} play {decision.played.san}.")
    return " ".join(sentences)


def describe_hard_error(decision: Decision, rating: int) -> str:
    """Say why a player's costliest error is not among their turning points."""
    label = decision.record.label(decision.index)
    best = line_text(decision.record.board_before(decision.index), decision.good_moves[:1])
    return f"{label} cost the most, but {best} was hard to see. {_who_finds_it(decision, rating)}"


def _who_finds_it(decision: Decision, rating: int) -> str:
    good_moves = decision.good_moves
    target = "it" if len(good_moves) == 1 else "a good move here"
    share = share_of(good_moves, rating)
    peers = f"Of players rated {rating}, {_percent(share)} find {target}"
    majority = decision.majority_rating()
    if majority is None or (share > 0.5 and majority > rating):
        is_hard_for_all = all(share_of(good_moves, each) <= RARE_SHARE for each in SHARE_RATINGS)
        return f"{peers}, and few do at any rating." if is_hard_for_all else f"{peers}."
    if majority == LOWEST_RATING:
        return f"{peers}, as most do at every rating."
    return f"{peers}, and most do from {majority} up."


def _consequence(decision: Decision) -> str:
    """Say how the opponent can punish an error."""
    record = decision.record
    after = decision.after
    board = record.board_before(decision.index + 1)
    if board.is_stalemate():
        return "It is stalemate."
    if after.mate and mating_side(after) != decision.mover and after.line:
        return f"It allows mate in {abs(after.mate)}, with {line_text(board, after.line[:1])}."
    if mating_side(decision.before) == decision.mover:
        return "It misses a forced mate."

    earlier = record.board_before(decision.index)
    loss = material_loss(earlier, [decision.played, *after.line], decision.mover)
    # If the best move loses as much, then the material is not what was wrong.
    inevitable = material_loss(earlier, decision.before.line, decision.mover)
    if loss is not None and (inevitable is None or inevitable.words != loss.words):
        return f"It loses {loss.words} after {line_text(board, after.line[: loss.plies - 1])}."
    if _gain(decision) or not after.line:  # The reply is beside the point if a chance was missed.
        return ""
    return f"The strongest reply is {line_text(board, after.line[:1])}."


def _gain(decision: Decision) -> str:
    """Return a clause on what the best move achieves, if that is simple to say."""
    before = decision.before
    if before.mate and mating_side(before) == decision.mover:
        return "" if abs(before.mate) == 1 else f", which mates in {abs(before.mate)}"

    record = decision.record
    board = record.board_before(decision.index)
    best = chess.Move.from_uci(decision.candidates[0].uci)
    previous = record.plies[decision.index - 1] if decision.index else None
    if previous is not None and "x" in previous.san and previous.uci[2:4] == chess.square_name(best.to_square):
        taken = board.piece_type_at(best.to_square)
        return "" if taken is None else f", which takes the {chess.piece_name(taken)}"

    won = material_loss(board, before.line, not decision.mover)
    if won is None:
        return ""
    if won.plies == 1:
        return f", which wins {won.words}"
    board.push(best)
    return f", which wins {won.words} after {line_text(board, before.line[1 : won.plies])}"


def _percent(share: float) -> str:
    if share < 0.01:
        return "under 1%"
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def _listed(names: Sequence[str]) -> str:
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"
