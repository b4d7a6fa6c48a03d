"""Checks whether there is a chess engine."""

from contextlib import closing

from ...game.errors import BoardcastError
from ...game.review.engine_advice import HOW_TO_GET_AN_ENGINE, WHAT_AN_ENGINE_ADDS
from ...models.moves.uci_client import UciEngine, find_engine
from .findings import Finding


def check_engine(choice: str | None) -> Finding:
    """Start the engine that `--engine` would choose. Having none is only a warning."""
    try:
        program = find_engine(choice)
        if program is None:
            return Finding("engine", "warn", WHAT_AN_ENGINE_ADDS, HOW_TO_GET_AN_ENGINE)
        with closing(UciEngine(program)) as engine:
            return Finding("engine", "ok", f"{engine.name}, at {program}, judges the moves")
    except BoardcastError as error:
        return Finding("engine", "fail" if choice else "warn", str(error), HOW_TO_GET_AN_ENGINE)
