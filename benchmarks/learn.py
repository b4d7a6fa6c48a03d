"""What `boardcast learn` gains: python benchmarks/learn.py GAMES [LEARNT:SCORED ...] [--others NAME ...]

GAMES holds folders with `frames/` and a meta.json whose `frame_ply` says which position each still shows. For each
pair, the command learns from one game, and every square is scored in another game on the same set, and in games on
other sets. The weights are thrown away.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from boardcast.game.reading import ORIENTATIONS, Cells
from boardcast.models.training.club.truth import read_meta
from boardcast.models.vision.geometry import Image, rectify
from boardcast.models.vision.reader import Reader
from boardcast.services.lookout import Lookout
from boardcast.stream.stills import Stills

PAIRS = ["cvchess_1:cvchess_3", "bgu_game7:bgu_game2", "butler_game15:butler_game9", "uiuc_2a:uiuc_2b"]
OTHERS = ["dobson_club", "stonewall_d", "bicke_b"]


def labelled_views(game: Path) -> list[tuple[Image, Cells]]:
    """Labelled by `frame_ply`, not by the alignment that is under test. Both readers get the same views."""
    plies, positions = json.loads((game / "meta.json").read_text())["frame_ply"], read_meta(game / "meta.json")
    lookout, views = Lookout(), []
    for frame, ply in zip(Stills(game / "frames"), plies, strict=True):
        reading, corners = lookout.look(frame), lookout.watcher.corners
        if reading and corners is not None and isinstance(ply, int):
            turned = positions[ply].cells[np.argsort(ORIENTATIONS[:4])]
            truth = turned[(turned == reading.probabilities.argmax(1)).sum(1).argmax()]
            views.append((rectify(frame.image, corners), truth))
    return views


def misread(reader: Reader, views: list[tuple[Image, Cells]]) -> int:
    return sum(int((reader.read(view).probabilities.argmax(1) != truth).sum()) for view, truth in views)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", type=Path)
    parser.add_argument("pairs", nargs="*", default=PAIRS)
    parser.add_argument("--others", nargs="+", default=OTHERS)
    arguments = parser.parse_args()
    shipped, others = Reader(), [view for name in arguments.others for view in labelled_views(arguments.games / name)]
    print(f"Other sets: {misread(shipped, others)} of {64 * len(others)} squares wrong with the shipped reader")
    for learnt, scored in (pair.split(":") for pair in arguments.pairs):
        with tempfile.TemporaryDirectory() as out:
            began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = [Path(sys.executable).with_name("boardcast"), "learn", arguments.games / learnt, "--out", out]
            kept = subprocess.run(command, stdout=subprocess.DEVNULL).returncode == 0
            seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - began
            reader = Reader(Path(out) / "reader.onnx") if kept else shipped
        same = labelled_views(arguments.games / scored)
        print(
            f"{learnt} -> {scored}: {'kept' if kept else 'not kept'}, {seconds:.0f} s of CPU; of {64 * len(same)} "
            f"squares, {misread(shipped, same)} wrong before and {misread(reader, same)} after; "
            f"other sets {misread(reader, others)}",
            flush=True,
        )


if __name__ == "__main__":
    main()
