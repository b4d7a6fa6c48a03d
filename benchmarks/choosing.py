"""The options by which a benchmark is given finders, readers and weights, as the commands are."""

import argparse
from pathlib import Path

from boardcast.models.vision.choice import Vision


def add_vision(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--finder", metavar="NAME")
    parser.add_argument("--reader", metavar="NAME")
    parser.add_argument("--weights", type=Path, metavar="PATH")


def vision_of(arguments: argparse.Namespace) -> Vision:
    return Vision(arguments.finder, arguments.reader, arguments.weights)
