"""The folder of a training run. Every file in it is written atomically, so that a killed run can resume."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from ....game.errors import BoardcastError
from ....game.record import Frozen


class InitialNetworkConfig(Frozen):
    """What the first network is made from. It cannot change when a run is resumed."""

    games: tuple[Path, ...] = ()
    positions: int = 0
    steps: int = 0
    start: str | None = None
    blocks: int = 0
    """0 in the folders of runs that counted rounds, which `RunFolder` upgrades."""
    seed: int = 0


class LabellingProgress(BaseModel):
    """How far the labelling of positions has got. This is the content of progress.json."""

    beginning: InitialNetworkConfig
    lesson_files: int = 0
    positions_labelled: int = 0
    games_read: int = 0


class RunFolder:
    """Names the files of a run, and keeps its progress. Raises BoardcastError if the folder belongs to another run."""

    def __init__(self, out: Path, beginning: InitialNetworkConfig) -> None:
        self.result = out / "search.onnx"
        self.folder = out / "search"
        self.start_network = self.folder / "start.onnx"
        self.start_checkpoint = self.folder / "supervised.checkpoint"
        self.self_play_network = self.folder / "self-play.onnx"
        self.self_play_checkpoint = self.folder / "self-play.checkpoint"
        self._progress_file = self.folder / "progress.json"
        self.folder.mkdir(exist_ok=True)
        self.progress = LabellingProgress(beginning=beginning)

        if self._progress_file.exists():
            try:
                self.progress = LabellingProgress.model_validate_json(self._progress_file.read_bytes())
            except ValidationError as error:
                raise BoardcastError(f"{self._progress_file}: damaged; delete its folder to start again") from error

        if self.progress.beginning == beginning.model_copy(update={"blocks": 0}):
            self._upgrade(beginning)
        if self.progress.beginning != beginning:
            raise BoardcastError(f"{self.folder}: belongs to a run that began otherwise; delete it or change --out")

    def _upgrade(self, beginning: InitialNetworkConfig) -> None:
        """Make the best network of a run that counted rounds the start. If it has none yet, begin again."""
        if self.result.exists() and (self.folder / "round-000.onnx").exists():
            _write_atomically(self.start_network, self.result.read_bytes())
        self.progress = LabellingProgress(beginning=beginning)
        self.save_progress()

    def supervised_file(self, number: int) -> Path:
        return self.folder / f"lessons-{number:04}.npz"

    def supervised_files(self) -> list[Path]:
        return [self.supervised_file(number) for number in range(self.progress.lesson_files)]

    def save_progress(self) -> None:
        _write_atomically(self._progress_file, self.progress.model_dump_json(indent=1).encode())

    def publish(self, network: Path) -> None:
        """Copy one of the run's networks to the result, search.onnx."""
        _write_atomically(self.result, network.read_bytes())


def _write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    partial.replace(path)
