"""Chooses cases, and runs each through the pipeline as far as the tracker."""

import random
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import chess
import numpy as np
from boardcast.models.vision.config import VisionConfig
from boardcast.models.vision.geometry.homography import edge_lengths
from boardcast.stream.frame import Frame
from boardcast.stream.sources.factory import open_source

from benchmarks.spoiled.film import SpoiledFilm
from benchmarks.spoiled.kinds import FIXED_KINDS, KINDS, SpoilKind
from benchmarks.spoiled.stills import labelled_corners, read_meta
from benchmarks.spoiled.timeline import SEQUELS
from benchmarks.spoiled.tracker_input import TrackerInput
from benchmarks.spoiled.verdict import CaseTruth, PlayedGame
from tests.support.labelled_games import LabelledGame

GAME_FOLDERS = ("games", "more-games")
UNSPOILED = "real"
"""The kind of a game's own footage, whole."""
WITHOUT_FEN = "real_no_fen"
"""The same, when the user does not give an unusual starting position."""
DEFAULT_PLIES = 36
MIN_PLIES = 14

REGRESSIONS = (
    "butler_game15:analysis_2_3:36:0",
    "butler_game15:analysis_2_3:36:1",
    "butler_game15:analysis_2_3:36:2",
    "uiuc_2a:hidden_at_end:17",
    "butler_game15:without_29_to_35:52",
    "butler_game9:without_21_to_27:48",
    "bgu_game2:without_35_to_41:60",
    "butler_game9:cut_into_butler_game15:14",
    "bgu_game2:second_game_hasty:24",
    "butler_game15:diagram_large",
    "dobson_club:cut_to_board",
    "cvchess_3:row_out",
    "cvchess_3:half_row_out",
    "bgu_game6:barrel",
    "cchess_1:hand_rests",
    "bgu_game2:left_out:34:7",
    "bgu_game5:cut_into_game:16:7",
    "butler_game9:row_out:32:7",
    "butler_game4:smeared:32:7",
    "cvchess_2:real_no_fen",
)
"""Cases that were once recorded wrongly."""


@dataclass(frozen=True)
class SpoiledCase:
    """One video. The same fields always give the same frames."""

    game: str
    kind: str
    plies: int = DEFAULT_PLIES
    seed: int = 0

    @classmethod
    def parse(cls, text: str) -> "SpoiledCase":
        """Parse GAME:KIND[:PLIES[:SEED]]. Hyphens may stand for the colons, as in `name`."""
        game, kind, *numbers = text.replace("-", ":").split(":")
        if kind not in (*KINDS, *FIXED_KINDS, UNSPOILED, WITHOUT_FEN) or len(numbers) > 2:
            raise ValueError(text)
        return cls(game, kind, *map(int, numbers))

    @property
    def name(self) -> str:
        if self.kind in (UNSPOILED, WITHOUT_FEN):
            return f"{self.game}-{self.kind}"
        return f"{self.game}-{self.kind}-{self.plies}-{self.seed}"

    def film(self, data: Path, max_slowdown: float = 1.0) -> SpoiledFilm:
        """Each position stands for up to `max_slowdown` times as long as usual."""
        rng = np.random.default_rng([self.seed, *f"{self.game} {self.kind}".encode()])
        film = SpoiledFilm.of(game_folders(data)[self.game], self.plies, rng)
        if max_slowdown > 1:
            for shot in film.shots:
                shot.seconds *= rng.uniform(1, max_slowdown)
        for spoil in (KINDS | FIXED_KINDS)[self.kind].spoilers:
            spoil(film)
        return film

    def truth(self, film: SpoiledFilm) -> CaseTruth:
        games = tuple(_played_game(film, index) for index in range(len(film.games)))
        knowable = all(game.is_knowable(film.hidden) for game in games)
        return CaseTruth(games, knowable, (KINDS | FIXED_KINDS)[self.kind].expects)

    def run(
        self, data: Path, vision: VisionConfig, *, encode: bool = False, videos: Path | None = None
    ) -> TrackerInput:
        """Return what the tracker is given. With `encode`, or `videos` to keep them in, every film becomes a file."""
        if self.kind in (UNSPOILED, WITHOUT_FEN):
            return self._run_unspoiled(LabelledGame(game_folders(data)[self.game]), vision)

        film = self.film(data)
        kept = TrackerInput(self.name, self.kind, self.truth(film), given_fen(film))

        if not (encode or videos or film.needs_file):
            kept.watch((Frame(image, number / film.fps) for number, image in film.frames()), vision)
            return kept
        with tempfile.TemporaryDirectory() as scratch:
            path = (videos or Path(scratch)) / f"{self.name}.mp4"
            film.write(path)
            kept.watch(open_source(path), vision)
        return kept

    def _run_unspoiled(self, game: LabelledGame, vision: VisionConfig) -> TrackerInput:
        played = PlayedGame(game.meta["start_fen"], tuple(game.moves), frozenset(range(len(game.moves) + 1)))
        fen = game.unusual_start if self.kind == UNSPOILED else None
        kept = TrackerInput(self.name, self.kind, CaseTruth((played,), knowable=True), fen)
        kept.watch(game.frames(), vision)
        return kept


def given_fen(film: SpoiledFilm) -> str | None:
    """The start that a user would give, which is only an unusual one."""
    return None if chess.Board(film.game.start_fen) == chess.Board() else film.game.start_fen


def _played_game(film: SpoiledFilm, index: int) -> PlayedGame:
    game = film.games[index]
    shown = {shot.shows[1] for shot in film.shots if shot.shows is not None and shot.shows[0] == index}
    return PlayedGame(game.start_fen, tuple(game.moves), frozenset(shown))


def game_folders(data: Path) -> dict[str, Path]:
    metas = [meta for folder in GAME_FOLDERS for meta in sorted((data / folder).glob("*/meta.json"))]
    return {meta.parent.name: meta.parent for meta in metas}


def draw_cases(data: Path, kinds: Sequence[str], count: int, seed: int, max_plies: int) -> list[SpoiledCase]:
    """Take the kinds in turn. Each goes through the games that suit it in a random order, and ends them at random."""
    metas = {name: read_meta(folder) for name, folder in game_folders(data).items()}
    games_by_kind = {}
    for kind in kinds:
        games = [name for name, meta in metas.items() if _suits(KINDS[kind], name, meta, max_plies)]
        random.Random(f"{seed} {kind}").shuffle(games)
        if games:
            games_by_kind[kind] = cycle(games)

    cases = []
    for kind in islice(cycle(games_by_kind), count):
        game = next(games_by_kind[kind])
        ends = [ply for ply in metas[game]["frame_ply"][KINDS[kind].min_stills - 1 :] if ply <= max_plies]
        long_ends = [ply for ply in ends if ply >= MIN_PLIES] or ends[-1:]
        repeats = sum((case.game, case.kind) == (game, kind) for case in cases)
        plies = random.Random(f"{seed} {kind} {game} {repeats}").choice(long_ends)
        cases.append(SpoiledCase(game, kind, plies, seed + 1000 * repeats))
    return cases


def _suits(kind: SpoilKind, name: str, meta: dict, max_plies: int) -> bool:
    if not meta.get("corners") or sum(ply <= max_plies for ply in meta.get("frame_ply") or []) < kind.min_stills:
        return False
    edges = edge_lengths(labelled_corners(meta))
    if kind.needs_high_camera and edges.min() < 0.8 * edges.max():
        return False
    return name in SEQUELS or not kind.needs_sequel
