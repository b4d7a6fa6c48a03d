"""Runs a benchmark by name, or lists them all."""

import argparse
import ast
import sys
from importlib import import_module
from pathlib import Path

BENCHMARKS = {
    "games": "accuracy.games",
    "spoiled": "spoiled.main",
    "skipping": "spoiled.skipping",
    "simulated": "accuracy.simulated",
    "rendered": "accuracy.rendered",
    "photos": "accuracy.photos",
    "readers": "accuracy.readers",
    "devices": "accuracy.devices",
    "finder": "accuracy.finder",
    "detectors": "accuracy.detectors",
    "learn": "accuracy.learn",
    "misreadings": "accuracy.misreadings",
    "openings": "accuracy.openings",
    "hall": "load.hall",
    "latency": "load.latency",
    "video": "load.camera_overlay",
    "record": "load.record",
    "phone": "load.phone",
    "shake": "spoiled.cost",
    "shares": "load.shares",
    "endurance": "load.endurance",
    "soak": "load.soak",
    "throughput": "load.throughput",
    "viewers": "load.viewers",
    "growth": "load.growth",
    "relay": "load.relay",
    "flood": "load.flood",
    "stalls": "load.stalls",
    "footage": "load.footage",
    "faults": "faults.main",
    "moves": "moves.human",
    "ratings": "moves.ratings",
    "diffusion": "moves.diffusion",
    "search": "moves.search",
    "review": "moves.review",
}
"""Each benchmark's module in this package."""


def summary(module: str) -> str:
    """The first line of a module's docstring. It is read from the source, since importing may need torch."""
    path = Path(__file__).parent.joinpath(*module.split(".")).with_suffix(".py")
    docstring = ast.get_docstring(ast.parse(path.read_bytes())) or ""
    return docstring.partition("\n")[0]


def listing() -> str:
    lines = [f"  {name:13}{summary(module)}" for name, module in BENCHMARKS.items()]
    return "\n".join(["usage: python -m benchmarks NAME [options]", "", *lines, "", "NAME --help gives its options."])


def main() -> None:
    name = sys.argv.pop(1) if len(sys.argv) > 1 else "--help"
    if name in ("-h", "--help"):
        print(listing())
        return
    if name not in BENCHMARKS:
        sys.exit(f"There is no benchmark named {name!r}.\n{listing()}")

    module = import_module(f"benchmarks.{BENCHMARKS[name]}")
    parser = argparse.ArgumentParser(
        prog=f"python -m benchmarks {name}",
        description=module.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    module.main(parser)


if __name__ == "__main__":
    main()
