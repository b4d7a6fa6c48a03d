"""Finds what there is to say about a game, and words it for reading out.

No sentence has a player's name or rating, so none has to change when a player is hidden.
"""

import math
from typing import NamedTuple

import chess

from ...game.advice import DEFAULT_RATING, Advice, Evaluation, Suggestion
from ...game.clock.estimate import seconds_left
from ...game.codes import ReasonCode
from ...game.fen import move_number_label
from ...game.record import Record
from ...game.review.judgement import judge, winning_chances
from ..schemas.messages import BoardState

SHORT_OF_TIME = 300.0
"""Seconds on a clock below which a player is in time trouble. In fast games it is a fifth of the starting time."""
BETTER_CHANCES = 0.6
WINNING_CHANCES = 0.8
_RESULTS = {"1-0": "White wins", "0-1": "Black wins", "1/2-1/2": "a draw", "0-0": "both players lose"}
_REASONS: dict[ReasonCode, str] = {
    "checkmate": "by checkmate",
    "stalemate": "by stalemate",
    "insufficient_material": "by insufficient material",
    "seventy_five_moves": "by the seventy-five-move rule",
    "fivefold_repetition": "by fivefold repetition",
    "resignation": "by resignation",
    "time": "on time",
    "agreement": "by agreement",
    "claim": "on a claim",
    "forfeit": "by forfeit",
    "double_forfeit": "by forfeit",
}


class TrapAhead(NamedTuple):
    """A losing move that the player to move may well choose."""

    probability: float
    text: str


class TimeTrouble(NamedTuple):
    """A player who is short of time."""

    colour: chess.Color
    severity: float
    """From 0, as it begins, to 1 with no time left."""
    text: str


def side_to_move(fen: str) -> chess.Color:
    return fen.split()[1] == "w"


def _side_name(colour: chess.Color) -> str:
    return chess.COLOR_NAMES[colour].capitalize()


def _numbered(fen: str, san: str) -> str:
    """A move from a position, as `23.Qxb7` or `23…Qxb2`."""
    return move_number_label(fen).replace("...", "…") + san


def _usual_suggestion(advice: Advice) -> Suggestion | None:
    """The suggestion for the player to move, who counts as average if unrated."""
    if advice.own is not None:
        return advice.own
    return next((suggestion for suggestion in advice.ladder if suggestion.rating == DEFAULT_RATING), None)


def trap_ahead(advice: Advice) -> TrapAhead | None:
    """The likeliest trap at the rating of the player to move."""
    suggestion = _usual_suggestion(advice)
    if suggestion is None:
        return None
    trap = next((move for move in suggestion.moves if move.trap), None)
    if trap is None:
        return None

    peers = f"of players rated {DEFAULT_RATING}"
    if advice.own is not None:
        peers = f"at {_side_name(side_to_move(advice.fen))}'s rating"
    text = f"{_numbered(advice.fen, trap.san)} loses, and {trap.probability:.0%} {peers} play it"
    return TrapAhead(trap.probability, text)


def blunder_text(record: Record, before: Evaluation, after: Evaluation) -> str | None:
    """Describe a game's last move if it is a blunder, given the evaluations before and after it."""
    ply = record.plies[-1]
    fen = record.fen_before(len(record.plies) - 1)
    mover = side_to_move(fen)
    best = before.line[0] if before.line else None
    was_best = best is not None and best.uci == ply.uci  # The evaluation only saw further after the move.
    if ply.kind != "move" or was_best or judge(before, after, mover) != "blunder":
        return None

    fall = f"from {winning_chances(before, mover):.0%} to {winning_chances(after, mover):.0%}"
    text = f"{_numbered(fen, ply.san)} is a blunder: {_side_name(mover)}'s chances fall {fall}"
    return text if best is None else f"{text}, and {best.san} was best"


def time_troubles(state: BoardState, now: float) -> list[TimeTrouble]:
    """The players of a game in play who are short of time, the shorter first."""
    record = state.record
    clocks = state.clocks
    if record is None or clocks is None or not record.is_open:
        return []

    threshold = min(SHORT_OF_TIME, (clocks.start or math.inf) / 5)
    thinking = max(0.0, now - (state.since or now))
    troubles = []
    for colour, seconds in zip(chess.COLORS, seconds_left(record, clocks, thinking), strict=True):
        if seconds is None:
            continue
        if 0 < seconds < threshold:  # At zero, either the estimate is wrong or the players have left.
            minutes, rest = divmod(int(seconds), 60)
            about = "about " if clocks.estimated else ""
            text = f"{_side_name(colour)} has {about}{minutes}:{rest:02} left at move {record.fen.split()[-1]}"
            troubles.append(TimeTrouble(colour, 1 - seconds / threshold, text))
    return sorted(troubles, key=lambda trouble: -trouble.severity)


def result_text(record: Record) -> str:
    """Describe how a finished game ended."""
    outcome = _RESULTS.get(record.result, "the game ends with no result")
    if record.reason_code is not None and record.reason_code in _REASONS:
        outcome += f" {_REASONS[record.reason_code]}"
    if not record.plies or not record.plies[-1].san:
        return outcome
    return f"{outcome} after {_numbered(record.fen_before(len(record.plies) - 1), record.plies[-1].san)}"


def divided_text(advice: Advice) -> str | None:
    """Describe a position in which weak and strong players would choose differently."""
    suggestions = [suggestion for suggestion in advice.ladder if suggestion.moves]
    if not suggestions or suggestions[0].moves[0].uci == suggestions[-1].moves[0].uci:
        return None
    weak = _numbered(advice.fen, suggestions[0].moves[0].san)
    strong = _numbered(advice.fen, suggestions[-1].moves[0].san)
    return f"beginners play {weak} here, and masters {strong}"


def position_text(state: BoardState) -> str:
    """Describe a board about which there is no news."""
    record = state.record
    if record is None or state.lineup.is_outdated or not record.plies:
        return "the game has not begun"
    if record.status == "result_needed":
        return "play has stopped, and the result is awaited"
    if record.status == "needs_attention":
        return "the arbiter has to check the position"
    if state.camera.state == "lost":
        return "the camera is lost"

    text = f"{_side_name(side_to_move(record.fen))} is to move"
    if state.advice is not None and state.advice.evaluation is not None:
        text = _balance_text(state.advice.evaluation)
    if record.plies[-1].san:
        text += f" after {_numbered(record.fen_before(len(record.plies) - 1), record.plies[-1].san)}"
    return text


def _balance_text(evaluation: Evaluation) -> str:
    leader = evaluation.score > 0.5
    chances = winning_chances(evaluation, leader)
    if chances >= WINNING_CHANCES:
        return f"{_side_name(leader)} is winning"
    if chances >= BETTER_CHANCES:
        return f"{_side_name(leader)} is better"
    return "the game is level"
