"""The whole pipeline on labelled games: python benchmarks/games.py FOLDER [--thin] [--only NAME...]

Each game is a folder with a video or `frames/`, and a meta.json that has `start_fen` and `moves_uci`.
No corners or orientation are given, and the start only where it is not the usual one.
"""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import chess
from boardcast.game.events import fold
from boardcast.game.record import Record
from boardcast.models.vision.choice import Vision
from boardcast.services.follower import Follower
from boardcast.stream.frame import Frame
from boardcast.stream.sources import open_source
from choosing import add_vision, vision_of
from scoring import warns


@dataclass(frozen=True)
class Outcome:
    name: str
    exact: bool
    final_right: bool
    plies: int
    right: int
    right_but_doubted: int
    wrong: int
    wrong_and_silent: int
    unwarned: bool
    """Not exact, and nothing in it asks for a look. Unlike the counts of plies, this sees a ply that was left out."""
    readings: int


def thinned(frames: list[Frame]) -> Iterator[Frame]:
    """Every third still removed, though never the last."""
    yield frames[0]
    yield from (frame for index, (_, frame) in enumerate(pairwise(frames), 1) if index % 3 != 2 or frame is frames[-1])


def right_plies(truth: list[str], written: list[str]) -> set[int]:
    """By place if the counts agree: an alignment would blame the ply between two that were swapped."""
    if len(truth) == len(written):
        return {index for index, uci in enumerate(written) if uci == truth[index]}
    blocks = SequenceMatcher(None, truth, written, autojunk=False).get_matching_blocks()
    return {at + offset for _, at, size in blocks for offset in range(size)}


def footage_of(folder: Path) -> Iterable[Frame]:
    return open_source(folder / "frames" if (folder / "frames").is_dir() else next(folder.glob("video.*")))


def start_of(meta: dict[str, Any]) -> str | None:
    board = chess.Board(meta["start_fen"])
    return None if board == chess.Board() else board.fen()


def is_exact(records: Sequence[Record], meta: dict[str, Any]) -> bool:
    written = [[(ply.kind, ply.uci) for ply in record.plies] for record in records]
    return written == [[("move", uci) for uci in meta["moves_uci"]]]


def follow(folder: Path, thin: bool, vision: Vision) -> Outcome:
    meta = json.loads((folder / "meta.json").read_text())
    board, truth = chess.Board(meta["start_fen"]), meta["moves_uci"]
    follower = Follower(fen=start_of(meta), vision=vision)
    source = footage_of(folder)
    frames = thinned(list(source)) if thin and (folder / "frames").is_dir() else source
    records = fold([event for frame in frames for event in follower.see(frame).events] + follower.finish().events)
    plies = [ply for record in records for ply in record.plies]
    for uci in truth:
        board.push_uci(uci)
    right = right_plies(truth, [ply.uci for ply in plies])
    return Outcome(
        folder.name,
        exact=(exact := is_exact(records, meta)),
        final_right=bool(records) and records[-1].fen.split()[0] == board.board_fen(),
        plies=max(len(truth), len(plies)),
        right=len(right),
        right_but_doubted=sum(bool(plies[index].doubt) for index in right),
        wrong=len(plies) - len(right),
        wrong_and_silent=sum(not ply.doubt for index, ply in enumerate(plies) if index not in right),
        unwarned=not (exact or any(map(warns, records))),
        readings=follower.readings,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--thin", action="store_true", help="remove every third still")
    parser.add_argument("--only", nargs="+", help="the names of the games to follow")
    add_vision(parser)
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    arguments = parser.parse_args()
    folders = [meta.parent for meta in sorted(arguments.folder.glob("*/meta.json"))]
    if not (folders := [each for each in folders if each.name in (arguments.only or [each.name])]):
        sys.exit(f"{arguments.folder}: no such games in it")
    outcomes: list[Outcome] = []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for one in pool.map(partial(follow, thin=arguments.thin, vision=vision_of(arguments)), folders):
            outcomes.append(one)
            verdict = "exact" if one.exact else f"{one.wrong} wrong, {one.wrong_and_silent} of them not doubted"
            print(f"{one.name:20} {one.right:3} of {one.plies:3} plies, {one.right_but_doubted:2} doubted: {verdict}")

    def total(field: str) -> int:
        return sum(getattr(one, field) for one in outcomes)

    print(f"\nGames exact             {total('exact')} of {len(outcomes)}")
    print(f"Final position right    {total('final_right')} of {len(outcomes)}")
    print(f"Plies right             {total('right')} of {total('plies')}")
    print(f"Right plies doubted     {total('right_but_doubted')}")
    print(f"Wrong plies not doubted {total('wrong_and_silent')} of {total('wrong')}")
    print(f"Wrong games not doubted {total('unwarned')}")


if __name__ == "__main__":
    main()
