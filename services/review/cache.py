"""Keeps games' analyses as files in the data folder, so that each is computed once."""

import logging
from pathlib import Path

from ...game.review.analysis import GameAnalysis

FOLDER_NAME = "reviews"

log = logging.getLogger(__name__)


class AnalysisCache:
    """A folder of analyses by key. They hold no names or ratings, and any may be deleted. Its calls block."""

    def __init__(self, data: Path) -> None:
        self._folder = data / FOLDER_NAME

    def load(self, key: str) -> GameAnalysis | None:
        """Return a stored analysis. A file that is missing, damaged or half written counts as none."""
        try:
            return GameAnalysis.model_validate_json((self._folder / f"{key}.json").read_bytes())
        except (OSError, ValueError):
            return None

    def store(self, analysis: GameAnalysis) -> None:
        """Store an analysis, or log why that is not possible."""
        try:
            self._folder.mkdir(exist_ok=True)
            (self._folder / f"{analysis.key}.json").write_bytes(
                analysis.model_dump_json(exclude_defaults=True).encode()
            )
        except OSError as error:
            log.warning("cannot keep a review in %s: %s", self._folder, error.strerror)


def is_outdated(analysis: GameAnalysis, engine: str | None) -> bool:
    """Return whether an analysis should be made again, because an engine has been installed since."""
    return analysis.engine is None and engine is not None
