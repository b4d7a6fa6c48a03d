"""Typed codes for the reasons and notices that program logic depends on. Their text is only for people."""

from typing import Literal

ReasonCode = Literal[
    "checkmate",
    "stalemate",
    "insufficient_material",
    "seventy_five_moves",
    "fivefold_repetition",
    "kings_in_centre",
    "sensor_board",
    "arbiter",
    "resignation",
    "time",
    "agreement",
    "claim",
    "results_file",
    "no_result",
    "forfeit",
    "double_forfeit",
]
"""How a finished game ended."""

REASON_TEXTS: dict[ReasonCode, str] = {
    "checkmate": "checkmate",
    "stalemate": "stalemate",
    "insufficient_material": "insufficient material",
    "seventy_five_moves": "seventy-five moves with no capture or pawn move",
    "fivefold_repetition": "fivefold repetition",
    "kings_in_centre": "the kings were placed in the centre",
    "sensor_board": "result from the sensor board",
    "arbiter": "result given by the arbiter",
    "resignation": "resignation",
    "time": "time ran out",
    "agreement": "draw agreed",
    "claim": "draw claimed",
    "results_file": "result from the results file",
    "no_result": "left without a result",
    "forfeit": "forfeit",
    "double_forfeit": "double forfeit",
}
"""The `reason` that goes with each code."""

ENDED_BY_RULE: frozenset[ReasonCode] = frozenset(
    {"checkmate", "stalemate", "insufficient_material", "seventy_five_moves", "fivefold_repetition"}
)
"""The endings that follow from the moves alone, with no claim or decision."""

FORFEITS: frozenset[ReasonCode] = frozenset({"forfeit", "double_forfeit"})

NoticeCode = Literal[
    "sensor_moves_withdrawn",
    "sensor_white_win_refused",
    "sensor_black_win_refused",
    "sensor_draw_refused",
    "clock_times_calculated",
    "clock_start_missing",
    "clock_press_late",
    "joined_in_progress",
]
"""What a notice is about. Most notices are only read by people, and have no code."""

# Logs and journals from before the codes hold only text. The tables below are what they contain, so they must stay
# as they are when a message is reworded.
_STORED_REASONS: dict[str, ReasonCode] = {
    "checkmate": "checkmate",
    "stalemate": "stalemate",
    "insufficient material": "insufficient_material",
    "seventy-five moves with no capture or pawn move": "seventy_five_moves",
    "fivefold repetition": "fivefold_repetition",
    "the kings were placed in the centre": "kings_in_centre",
    "result from the sensor board": "sensor_board",
    "result given by the arbiter": "arbiter",
    "left without a result": "no_result",
    "forfeit": "forfeit",
    "double forfeit": "double_forfeit",
}
_STORED_NOTICE_PREFIXES: dict[str, NoticeCode] = {
    "the sensor board withdrew ": "sensor_moves_withdrawn",
    "the arbiter set aside the sensor board's result, 1-0": "sensor_white_win_refused",
    "the arbiter set aside the sensor board's result, 0-1": "sensor_black_win_refused",
    "the arbiter set aside the sensor board's result, 1/2-1/2": "sensor_draw_refused",
    "the clock times are worked out from the presses": "clock_times_calculated",
    "the clock's start was not signalled": "clock_start_missing",
    "a press came long after its move": "clock_press_late",
    "joined in progress": "joined_in_progress",
}


def upgrade_status(fields: object) -> object:
    """Add the `reason_code` to the fields of a status or record that was stored without one."""
    if not isinstance(fields, dict) or "reason_code" in fields:
        return fields
    reason = fields.get("reason")
    if not isinstance(reason, str) or reason not in _STORED_REASONS:
        return fields

    upgraded = fields | {"reason_code": _STORED_REASONS[reason]}
    if upgraded["reason_code"] == "double_forfeit":
        upgraded["result"] = "0-0"  # It was stored as `*`.
    return upgraded


def upgrade_notice(fields: object) -> object:
    """Add the `code` to the fields of a notice that was stored without one."""
    if not isinstance(fields, dict) or "code" in fields:
        return fields
    text = str(fields.get("text"))
    for prefix, code in _STORED_NOTICE_PREFIXES.items():
        if text.startswith(prefix):
            return fields | {"code": code}
    return fields
