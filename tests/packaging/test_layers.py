"""The shape of the tree: which package may import which, and the rules that keep it easy to find one's way in."""

import ast
import subprocess
import sys
from collections import defaultdict
from fnmatch import fnmatch
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOP_FOLDERS = ("game", "stream", "models", "broadcast", "services")
MAX_MODULES = 16
MAY_BE_LARGER = {"services/cli"}  # A module for each command.
OUTSIDE_WORLD = {"asyncio", "av", "fastapi", "http", "onnxruntime", "os", "pathlib", "socket", "sqlite3", "time"}

GAME = "game game/editing game/clock game/sensor game/review"
VISION = f"{GAME} models models/networks models/vision/geometry"
MOVES = f"{GAME} models models/moves"
SCHEMAS = f"{GAME} broadcast/schemas"
TOURNAMENT = f"{SCHEMAS} broadcast broadcast/tournament*"
INFERENCE = "models models/networks models/vision* models/moves*"
LIBRARIES = f"{GAME} game/tracking stream* {INFERENCE} broadcast*"
SERVER = "services/host services/storage services/pipeline services/advice services/boards services/cameras"
SERVICES = f"{LIBRARIES} {SERVER} services/monitoring services/mqtt services/relay"

MAY_IMPORT = {
    "game": "",
    "game/editing": "game",
    "game/clock": "game",
    "game/sensor": "game game/editing",
    "game/review": "game",
    "game/beam": "game",
    "game/tracking": "game game/beam game/editing",
    "stream": GAME,
    "stream/key_frames": f"{GAME} stream",
    "stream/sources": f"{GAME} stream stream/key_frames",
    "stream/sources/webrtc": f"{GAME} stream",
    "models": GAME,
    "models/networks": f"{GAME} models models/vision/geometry models/moves",
    "models/vision/geometry": GAME,
    "models/vision/reading": VISION,
    "models/vision/detect": f"{VISION} models/vision/reading",
    "models/vision/finding": f"{VISION} models/vision/reading",
    "models/vision": f"{VISION} models/vision/reading models/vision/detect models/vision/finding",
    "models/vision/photo": f"{VISION} models/vision*",
    "models/moves": f"{GAME} models",
    "models/moves/human": MOVES,
    "models/moves/mcts": MOVES,
    "models/moves/diffusion": f"{MOVES} models/moves/human",
    "models/moves/analysis": f"{MOVES} models/moves*",
    "models/synthetic*": f"{GAME} {INFERENCE} models/synthetic*",
    "models/training*": f"{GAME} models*",
    "broadcast": "",
    "broadcast/schemas": GAME,
    "broadcast/pairings": SCHEMAS,
    "broadcast/tournament*": TOURNAMENT,
    "broadcast/live": TOURNAMENT,
    "broadcast/commentary": f"{TOURNAMENT} game/review broadcast/live",
    "broadcast/lichess": f"{TOURNAMENT} broadcast/live",
    "broadcast/queries": f"{TOURNAMENT} broadcast/live",
    "broadcast/publishing": f"{TOURNAMENT} broadcast/live broadcast/queries",
    "broadcast/standings": f"{TOURNAMENT} broadcast/live broadcast/pairings",
    "broadcast/replication": f"{TOURNAMENT} broadcast/live",
    "broadcast/api*": f"{GAME} broadcast*",
    "services/host": LIBRARIES,
    "services/storage": LIBRARIES,
    "services/pipeline": LIBRARIES,
    "services/advice": LIBRARIES,
    "services/offline": f"{LIBRARIES} services/pipeline models/training*",  # `learn` makes its data set here.
    "services/review": f"{LIBRARIES} services/storage services/advice services/offline",
    "services/uploads": f"{LIBRARIES} services/host services/storage services/boards services/offline",
    "services/boards": f"{LIBRARIES} services/storage services/pipeline",
    "services/cameras": f"{LIBRARIES} services/storage services/pipeline services/boards",
    "services/monitoring": f"{LIBRARIES} services/host services/boards",
    "services/mqtt": f"{LIBRARIES} services/host services/boards",
    "services/relay": f"{LIBRARIES} services/host services/storage services/monitoring",
    "services": f"{SERVICES} services/offline services/review services/uploads",
    "services/cluster": f"{SERVICES} services",
    "services/cluster/*": f"{SERVICES} services services/cluster",
    "services/doctor": "*",
    "services/cli": "*",
}
"""What each package may import besides itself. Names are separated by spaces, and `*` is a wildcard."""


def folder_of(path):
    return path.parent.relative_to(ROOT).as_posix()


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(["boardcast", *parts]).removesuffix(".__init__")


MODULES = {module_name(path): path for top in TOP_FOLDERS for path in sorted((ROOT / top).rglob("*.py"))}
PACKAGES = sorted({folder_of(path) for path in MODULES.values()})


@cache
def syntax_of(path):
    return ast.parse(path.read_bytes())


def imports_of(path):
    """The full name of every module that a file imports, inside its functions too."""
    package = "boardcast." + folder_of(path).replace("/", ".")
    for node in ast.walk(syntax_of(path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{source}.{alias.name}"
                yield submodule if submodule in MODULES else source


def own_imports_of(path):
    return {name for name in imports_of(path) if name in MODULES}


def modules_in(package):
    return [path for path in MODULES.values() if folder_of(path) == package]


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_imports_only_what_it_may(package):
    (rule,) = [allowed for pattern, allowed in MAY_IMPORT.items() if fnmatch(package, pattern)]
    forbidden = []
    for path in modules_in(package):
        for name in sorted(own_imports_of(path)):
            if not any(fnmatch(folder_of(MODULES[name]), pattern) for pattern in [package, *rule.split()]):
                forbidden.append(f"{path.name} imports {name}")
    assert not forbidden, "\n".join(forbidden)


def test_no_modules_import_each_other_in_a_cycle():
    graph = {name: own_imports_of(path) for name, path in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_the_game_has_no_files_clock_or_network():
    used = {name.partition(".")[0] for path in (ROOT / "game").rglob("*.py") for name in imports_of(path)}
    assert "chess" in used
    assert not used & OUTSIDE_WORLD


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_is_small_and_introduces_itself(package):
    modules = [path for path in modules_in(package) if path.name != "__init__.py"]
    assert len(modules) <= MAX_MODULES or package in MAY_BE_LARGER
    introduction = ast.get_docstring(syntax_of(ROOT / package / "__init__.py")) or ""
    assert "first" in introduction or "Start with" in introduction, "say which module to read first"


def test_a_class_name_occurs_once():
    places = defaultdict(list)
    for path in [*MODULES.values(), *(ROOT / "benchmarks").rglob("*.py")]:
        for node in syntax_of(path).body:
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(path.relative_to(ROOT).as_posix())
    repeated = [f"{name}: {', '.join(paths)}" for name, paths in places.items() if len(paths) > 1]
    assert not repeated, "\n".join(repeated)


def test_the_command_line_starts_without_the_networks_libraries():
    code = "import sys, boardcast.services.cli.main; print({'torch', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
