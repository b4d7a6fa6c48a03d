"""A training run's folder. Every file in it is written whole or not at all, so a killed run can go on."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from ....game.errors import BoardcastError
from ....game.record import Frozen
from .arena import Tally


class Beginning(Frozen):
    """What the first network is made from. A run keeps to it."""

    games: tuple[Path, ...] = ()
    positions: int = 0
    steps: int = 0
    start: str | None = None
    seed: int = 0


class Round(Frozen):
    gate: Tally
    promoted: bool


class Progress(BaseModel):
    beginning: Beginning
    lesson_files: int = 0
    positions_labelled: int = 0
    games_read: int = 0
    rounds: list[Round] = []


class Workspace:
    def __init__(self, out: Path, beginning: Beginning) -> None:
        self.result, self.folder = out / "search.onnx", out / "search"
        self.checkpoint, self._progress_file = self.folder / "start.checkpoint", self.folder / "progress.json"
        self.folder.mkdir(exist_ok=True)
        self.progress = Progress(beginning=beginning)
        if self._progress_file.exists():
            try:
                self.progress = Progress.model_validate_json(self._progress_file.read_bytes())
            except ValidationError as error:
                raise BoardcastError(f"{self._progress_file}: damaged; delete its folder to start again") from error
        if self.progress.beginning != beginning:
            raise BoardcastError(f"{self.folder}: belongs to a run that began otherwise; delete it or change --out")

    def network(self, round_number: int) -> Path:
        """Round 0 is the start."""
        return self.folder / f"round-{round_number:03}.onnx"

    def champion(self) -> Path:
        promoted = [number for number, each in enumerate(self.progress.rounds, 1) if each.promoted]
        return self.network(max(promoted, default=0))

    def lesson(self, number: int) -> Path:
        return self.folder / f"lessons-{number:04}.npz"

    def lessons(self) -> list[Path]:
        return [self.lesson(number) for number in range(self.progress.lesson_files)]

    def games(self, round_number: int, part: int) -> Path:
        return self.folder / f"games-{round_number:03}-{part:04}.npz"

    def all_games(self, round_number: int) -> list[Path]:
        return sorted(self.folder.glob(f"games-{round_number:03}-*.npz"))

    def save_progress(self) -> None:
        write_whole(self._progress_file, self.progress.model_dump_json(indent=1).encode())

    def publish(self) -> None:
        write_whole(self.result, self.champion().read_bytes())


def write_whole(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    partial.replace(path)
