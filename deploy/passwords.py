"""Give each password that docker-compose.yml requires a random value in .env: python3 deploy/passwords.py

Whatever .env holds already stays. Only the standard library is at hand here.
"""

import re
import secrets
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REQUIRED = re.compile(r"\$\{(\w+):\?")
ASSIGNED = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*[=:][ \t]*["']?[^\s"'#]""", re.MULTILINE)


def fill(settings: Path, compose: Path) -> list[str]:
    """Returns the names that it added. A later line overrides an earlier one that has no value."""
    settings.touch(mode=0o600)
    settings.chmod(0o600)
    text = settings.read_text("utf-8-sig")
    present = set(ASSIGNED.findall(text))
    missing = [name for name in dict.fromkeys(REQUIRED.findall(compose.read_text("utf-8"))) if name not in present]
    with settings.open("a", encoding="utf-8") as file:
        if missing and text and not text.endswith("\n"):
            file.write("\n")
        file.writelines(f"{name}={secrets.token_hex(16)}\n" for name in missing)  # Hex needs no escaping in a URL.
    return missing


if __name__ == "__main__":
    path = ROOT / ".env"
    try:
        added = fill(path, ROOT / "docker-compose.yml")
    except UnicodeError:
        sys.exit(f"{path}: save it as UTF-8, the only encoding that Compose reads")
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    print(f"Added to {path}: {', '.join(added)}" if added else f"{path} has every password already")
