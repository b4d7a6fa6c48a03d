import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MAY_IMPORT = {
    "game": set(),
    "stream": {"game"},
    "models": {"game"},
    "broadcast": {"game"},
    "services": {"game", "stream", "models", "broadcast"},
}
OUTSIDE_WORLD = {"asyncio", "av", "fastapi", "http", "onnxruntime", "os", "pathlib", "socket", "sqlite3", "time"}


def imports(folder):
    """Each file with every name that it imports, in full."""
    for path in (ROOT / folder).rglob("*.py"):
        package = ".".join(["boardcast", *path.relative_to(ROOT).parent.parts])
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from ((path, [*module.split("."), alias.name]) for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it(folder):
    own = [(path, name) for path, name in imports(folder) if name[0] == "boardcast"]
    assert own
    assert [(path, name) for path, name in own if name[1] not in {folder, *MAY_IMPORT[folder]}] == []


def test_the_game_has_no_files_clock_or_network():
    assert [(path, name) for path, name in imports("game") if name[0] in OUTSIDE_WORLD] == []


def test_the_command_line_starts_without_torch():
    code = "import sys, boardcast.services.cli; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
