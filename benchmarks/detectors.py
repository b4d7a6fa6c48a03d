"""Every finder and reader on the same photos and games: python benchmarks/detectors.py DATA [--jobs N]

DATA has photos/train, whose photos held apart are scored; photos/test; games; and meshes, for the baselines.
It prints one table in Markdown. Nothing is given to an entrant but the pictures, and a game's start if it is unusual.
"""

import argparse
import json
import multiprocessing
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import chess
import numpy as np
from baselines import Clusters, CornerRegression
from boardcast.game.errors import BoardcastError
from boardcast.game.reading import EMPTY, ORIENTATIONS, cells_of
from boardcast.models.training.datasets.labelled import Labelled
from boardcast.models.training.datasets.reading import read_datasets
from boardcast.models.training.detect.album import Recipe
from boardcast.models.vision.geometry import Image, clockwise, rectify
from boardcast.models.vision.lattice import plausible
from boardcast.models.vision.locate import far_side_first
from boardcast.models.vision.photo import PhotoReader, PhotoReading
from boardcast.models.vision.portrait import stance_in
from boardcast.stream.stills import load_image
from entrants import FILES, KMEANS, RESNET, UNREFINED, Entrant, memory
from games import follow
from platformdirs import user_cache_path
from precision import Match, box_around, matched, mean_average_precision

Pair = tuple[str, str]
Figures = dict[str, list]
"""For each figure, what each photo or game adds to it."""

READERS = ("grid", "yolo", "dino", "yolo+dino", "grid+yolo", "grid+dino", "grid+yolo+dino")
PAIRS: list[Pair] = [
    *(("grid", reader) for reader in READERS),
    *(("yolo", reader) for reader in READERS[:3]),
    ("grid+yolo", "grid"),
    ("yolo" + UNREFINED, "yolo"),
    (RESNET + UNREFINED, "yolo"),
    ("grid", KMEANS),
]
TRAINED_ON = "cchess_"
"""These games show a set that is among the training photos."""
PUBLISHED_SIDE = 640
BASELINE_PICTURES = {RESNET: 6000, KMEANS: 400}


def score_photo(photo: Labelled, entrants: dict[Pair, Entrant]) -> dict[Pair, Figures]:
    memory.forget()
    image = load_image(photo.image)
    return {pair: _photo_figures(photo, image, entrant, UNREFINED in pair[0]) for pair, entrant in entrants.items()}


def score_game(folder: Path, entrants: dict[Pair, Entrant]) -> dict[Pair, Figures]:
    """An unrefined finder follows no game: keeping hold of a board is refining."""
    memory.forget()
    scores, has_stills = dict[Pair, Figures](), (folder / "frames").is_dir()
    for pair, entrant in entrants.items():
        if UNREFINED not in pair[0]:
            entrant.piece_reader()  # Loading is not timed.
            began, whole = memory.clock(), follow(folder, False, entrant)
            seconds, thin = memory.clock() - began, follow(folder, True, entrant) if has_stills else whole
            runs = [whole, thin] if has_stills else [whole]
            scores[pair] = {
                "exact": [whole.exact],
                "thinned": [thin.exact],
                "silent games": [run.unwarned for run in runs],
                "silent plies": [run.wrong_and_silent for run in runs],
                "seconds": [seconds / whole.readings] if whole.readings and has_stills else [],
            }
    return scores


def _photo_figures(photo: Labelled, image: Image, entrant: Entrant, unrefined: bool) -> Figures:
    assert photo.corners is not None and photo.cells is not None
    reader, began = _photo_reader(entrant), memory.clock()
    reading = _unrefined(reader, entrant, image) if unrefined else _refined(reader, image)
    seconds, truth = memory.clock() - began, clockwise(photo.corners)
    cells, error, boards = np.full(64, -1), np.inf, np.zeros((0, 4))
    if reading:
        turned = cells_of(chess.Board(reading.fen))[ORIENTATIONS[:4]]
        cells, corners = (
            turned[(turned != photo.cells).sum(1).argmin()],
            clockwise(np.array([*reading.corners.values()])),
        )
        error = min(np.linalg.norm(np.roll(corners, turns, 0) - truth, axis=1).mean() for turns in range(4))
        boards = box_around(corners)
    right = cells == photo.cells
    return {
        "corner": [error * PUBLISHED_SIDE / max(image.shape)],
        "board boxes": [matched(np.c_[0, box_around(truth)], boards, np.ones(len(boards)), np.zeros(len(boards)))],
        "piece boxes": list(_piece_boxes(photo, image, entrant)),
        "pieces": right[photo.cells != EMPTY].tolist(),
        "squares": right.tolist(),
        "exact": [bool(right.all())],
        "seconds": [seconds],
    }


@cache
def _photo_reader(entrant: Entrant) -> PhotoReader:
    return PhotoReader(entrant)


def _refined(reader: PhotoReader, image: Image) -> PhotoReading | None:
    try:
        return reader.read(image)
    except BoardcastError:
        return None


def _unrefined(reader: PhotoReader, entrant: Entrant, image: Image) -> PhotoReading | None:
    """On the corners of the finder's first look, as published."""
    outline = next(filter(plausible, entrant.finder_named("yolo").outlines(image)), None)
    return (
        None if outline is None else reader.read_at(image, corners := far_side_first(outline), rectify(image, corners))
    )


def _piece_boxes(photo: Labelled, image: Image, entrant: Entrant) -> Iterator[Match]:
    """Framed by the labelled corners, so that the finder has no part in it."""
    if photo.boxes is not None and photo.corners is not None and (reader := entrant.piece_reader()):
        seen = reader.detect(image, stance_in(image, clockwise(photo.corners)))
        yield matched(photo.boxes, seen.boxes, seen.scores * seen.kinds.max(1), seen.kinds.argmax(1) + 1)


def totals(scores: Iterable[dict[Pair, Figures]]) -> dict[Pair, Figures]:
    summed: dict[Pair, Figures] = defaultdict(lambda: defaultdict(list))
    for score in scores:
        for pair, figures in score.items():
            for name, values in figures.items():
                summed[pair][name] += values
    return summed


def table(pairs: Sequence[Pair], *parts: dict[Pair, Figures]) -> Iterator[str]:
    def counted(values: list[bool]) -> str:
        return str(sum(values)) if values else "-"

    def shared(values: list[bool]) -> str:
        return f"{100 * np.mean(values):.1f}" if values else "-"

    def middle(values: list[float], scale: int = 1, digits: int = 1) -> str:
        return f"{scale * np.median(values):.{digits}f}" if values else "-"

    def photos(figures: Figures) -> list[str]:
        precisions = (mean_average_precision(figures[name]) for name in ("board boxes", "piece boxes"))
        precision = " / ".join("-" if each is None else f"{100 * each:.0f}" for each in precisions)
        shares = (shared(figures[name]) for name in ("pieces", "squares"))
        return [middle(figures["corner"]), precision, *shares, counted(figures["exact"])]

    counts = [max(len(part[pair]["exact"]) for pair in pairs) for part in parts]
    heads = ["Corner px", "mAP", "Pieces %", "Squares %"]
    rows = [
        ["Finder", "Reader", f"Trained on: {heads[0]}", *heads[1:], f"Boards of {counts[0]}", f"Games of {counts[2]}"]
    ]
    rows[0] += [f"Never seen: {heads[0]}", *heads[1:], f"Boards of {counts[1]}", f"Games of {counts[3]}"]
    rows[0] += ["Thinned", "Silent games", "Silent plies", "ms a photo", "ms a still"]
    rows.append(["---"] * len(rows[0]))
    for pair in pairs:
        apart, unseen, known_games, games = (part[pair] for part in parts)
        rows.append([*pair, *photos(apart), counted(known_games["exact"]), *photos(unseen), counted(games["exact"])])
        rows[-1] += [counted(games[name]) for name in ("thinned", "silent games", "silent plies")]
        rows[-1] += [middle(unseen["seconds"], 1000, 0), middle(games["seconds"], 1000, 0)]
    return (f"| {' | '.join(row)} |" for row in rows)


def fit_baselines(pairs: Sequence[Pair], data: Path, folder: Path, share: float = 1) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, kind in ((RESNET, CornerRegression), (KMEANS, Clusters)):
        if any(name in " ".join(pair) for pair in pairs) and not (folder / FILES[name]).exists():
            print(f"Fitting {name} ...", file=sys.stderr)
            pictures = max(1, int(BASELINE_PICTURES[name] * share))
            kind.fit(folder / FILES[name], Recipe((data / "photos" / "train",), pictures, 1, meshes=data / "meshes"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pair", nargs=2, action="append", metavar=("FINDER", "READER"), help="may be repeated")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="every Nth photo and game only")
    parser.add_argument("--weights", type=Path, metavar="PATH")
    parser.add_argument("--cache", type=Path, default=user_cache_path("boardcast") / "baselines", metavar="DIR")
    parser.add_argument("--log", type=Path, metavar="FILE", help="for a line of JSON on each photo and game")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    arguments = parser.parse_args()
    pairs, data = [(finder, reader) for finder, reader in arguments.pair or PAIRS], arguments.data
    entrants = {pair: Entrant.named(*pair, arguments.weights, arguments.cache) for pair in pairs}
    try:
        fit_baselines(pairs, data, arguments.cache)
        train, test = (read_datasets([data / "photos" / name]) for name in ("train", "test"))
    except BoardcastError as error:
        sys.exit(str(error))
    games = [meta.parent for meta in sorted((data / "games").glob("*/meta.json"))]
    for_photos = {pair: replace(entrant, for_photos=True) for pair, entrant in entrants.items()}
    photo, game = partial(score_photo, entrants=for_photos), partial(score_game, entrants=entrants)
    jobs = [
        (photo, [one for one in train if one.held_apart and one.cells is not None]),
        (photo, [one for one in test if one.cells is not None]),
        (game, [one for one in games if one.name.startswith(TRAINED_ON)]),
        (game, [one for one in games if not one.name.startswith(TRAINED_ON)]),
    ]
    jobs = [(score, items[:: max(1, arguments.every)]) for score, items in jobs]
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn")) as pool:
        parts = [list(scores) for scores in [pool.map(score, items) for score, items in jobs]]
    print(*table(pairs, *map(totals, parts)), sep="\n")
    if arguments.log:
        names = [str(item.image if isinstance(item, Labelled) else item) for _, items in jobs for item in items]
        exact = [[pair for pair in score if score[pair]["exact"][0]] for scores in parts for score in scores]
        lines = (json.dumps({"name": name, "exact": pairs}) + "\n" for name, pairs in zip(names, exact, strict=True))
        arguments.log.write_text("".join(lines))


if __name__ == "__main__":
    main()
