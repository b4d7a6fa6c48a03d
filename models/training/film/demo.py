"""Remake the bundled demo clip: python -m boardcast.models.training.film.demo [--meshes FOLDER] [--out FOLDER]"""

import argparse
from dataclasses import replace
from pathlib import Path

import chess
import chess.pgn
import cv2

from ....game.errors import BoardcastError
from ...vision.geometry import Image
from ..render.meshes import load_sets
from .frames import frames
from .gestures import Style
from .props import Props, club_props
from .stage import Film, Stage
from .timeline import Shot
from .video import write_video

SIZE, RATE = (800, 576), 15
TAGS = {"Event": "Rendered demo of Legal's mate", "Site": "Paris", "Date": "1750.??.??"}
PLAYERS = {"White": "Kermur de Legal", "Black": "Saint Brie"}


def legals_mate(props: Props) -> Film:
    stage = Stage(props=props, shot=Shot(elevation=54, azimuth=76, distance=18, fill=0.86), think=0.95, pace=0.95)
    stage.wait(1.2).play("e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5").play("Bxd1", Style(other_first=True))
    return stage.play("Bxf7+ Ke7 Nd5#").film(linger=3)


def captioned(image: Image) -> Image:
    cv2.putText(image, "Rendered", (12, SIZE[1] - 12), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (235, 235, 235), 1, cv2.LINE_AA)
    return image


def make(out: Path, meshes: Path | None) -> None:
    props = club_props().looking(reflection=0.04)
    film = legals_mate(replace(props, shapes=load_sets(meshes)[0], piece_size=(1.75, 1.62)) if meshes else props)
    pictures = ((captioned(image), time) for image, time in frames(film, SIZE, RATE, samples=10, noise=0.8))
    options = {"crf": "24", "preset": "slow", "g": str(4 * RATE)}
    write_video(out / "demo.mp4", pictures, RATE, options, TAGS["Event"])
    game = chess.pgn.Game(TAGS | PLAYERS | {"Round": "-", "Result": film.games[0].result})
    game.add_line(chess.Move.from_uci(ply.uci) for ply in film.games[0].plies)
    (out / "demo.pgn").write_text(f"{game}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--meshes", type=Path, help="a folder with one piece set; without it, one of our own")
    parser.add_argument("--out", type=Path, default=Path("services"))
    arguments = parser.parse_args()
    try:
        make(arguments.out, arguments.meshes)
    except (BoardcastError, OSError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
