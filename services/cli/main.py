"""The `boardcast` command: registers the subcommands, and turns any error into one line."""

import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import PurePath
from typing import Annotated, NoReturn

import typer

from ...game.errors import BoardcastError
from ...stream.url import redact
from .advisor import advisor
from .backup import backup, restore
from .broadcast import broadcast
from .demo import demo
from .doctor import doctor
from .ingest import ingest
from .learn import learn
from .publish import publish
from .read import read
from .record import record
from .review import review
from .serve import serve, serve_and_open_console
from .store import store
from .suggest import suggest
from .train import train
from .train_search import export
from .uci import uci
from .worker import worker

MISSING_RUNTIME = (
    "Windows lacks the Microsoft Visual C++ Redistributable: install it from "
    "https://aka.ms/vs/17/release/vc_redist.x64.exe, and run this again"
)
"""onnxruntime's wheel needs msvcp140.dll, and does not include it."""

log = logging.getLogger("boardcast")

# Typer's own tracebacks can print local variables, and with them a camera's password.
app = typer.Typer(
    add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)

COMMANDS_BY_HEADING = {
    "Record and broadcast": (serve, record, read, suggest, uci, demo),
    "Review and publish": (review, publish),
    "Check and back up": (doctor, backup, restore),
    "Spread a server over several processes or machines": (store, ingest, worker, advisor, broadcast),
    "Train the networks": (learn, export),
}
for heading, commands in COMMANDS_BY_HEADING.items():
    for command in commands:
        app.command(rich_help_panel=heading)(command)
app.add_typer(train, name="train", rich_help_panel="Train the networks")


@app.callback(invoke_without_command=True)
def boardcast(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Point a camera at a chess board and the game writes itself down.

    With no command, Boardcast starts the server and opens the console in your browser.
    """
    if show_version:
        typer.echo(f"boardcast {version('boardcast')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        serve_and_open_console()


def without_passwords(message: str, arguments: Sequence[str]) -> str:
    """Mask the passwords in an error. Usage errors quote the arguments, and a misplaced camera URL is a common one."""
    for argument in sorted(arguments, key=len, reverse=True):
        value = argument.partition("=")[2] if argument.startswith("--") else argument
        safe = redact(value)
        if safe != value:
            for spelling in (value, repr(value)[1:-1], str(PurePath(value))):
                message = message.replace(spelling, safe)
    return message


class _StandardErrorHandler(logging.Handler):
    """Logs to the current `sys.stderr`, which a progress bar may replace at any time."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # A closed terminal must not end the recording.
            print(self.format(record), file=sys.stderr, flush=True)


def main() -> None:
    """Run the command line, and exit with its status."""
    log.addHandler(_StandardErrorHandler())
    log.setLevel(logging.INFO)
    log.propagate = False

    try:
        sys.exit(app(prog_name="boardcast", standalone_mode=False))
    except typer.TyperException as error:
        _exit_with_error(f"{error.format_message()} (see --help)", error.exit_code)
    except typer.Abort:
        _exit_with_error("aborted")
    except BoardcastError as error:
        _exit_with_error(str(error))
    except ImportError as error:
        if "DLL load failed" not in str(error):
            raise
        _exit_with_error(f"{error} {MISSING_RUNTIME}")


def _exit_with_error(message: str, status: int = 1) -> NoReturn:
    one_line = " ".join(without_passwords(message, sys.argv[1:]).splitlines())
    log.error("boardcast: %s", one_line)
    sys.exit(status)
