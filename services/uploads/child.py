"""The low-priority process that reads one upload.

It takes a `ReadRequest` on standard input, prints a `ReadProgress` now and then, and writes a `ReadResult` to a file.
If the server has gone, printing fails, and that ends the process.
"""

import errno
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..host.threads import limit_library_threads
from ..offline.record_files import replace_file
from .schemas import ReadProgress, ReadRequest, ReadResult

NICENESS = 19
PROGRESS_INTERVAL = 0.5
CANNOT_WRITE = 3
"""The exit status if the disk is full."""


def read_upload(request: ReadRequest, report: Callable[[ReadProgress], None]) -> ReadResult:
    if request.kind == "pgn":
        from .pgn_games import read_pgn_upload

        return read_pgn_upload(Path(request.paths[0]))

    limit_library_threads()
    from .footage_games import read_footage_upload

    return read_footage_upload(request, report)


def main() -> None:
    # Whatever a library prints goes to standard error, so that it cannot be taken for progress.
    output = os.dup(1)
    os.dup2(2, 1)
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(NICENESS)

    request = ReadRequest.model_validate_json(sys.stdin.buffer.readline())
    reported_at = 0.0

    def report(progress: ReadProgress) -> None:
        nonlocal reported_at
        if time.monotonic() > reported_at + PROGRESS_INTERVAL:
            reported_at = time.monotonic()
            os.write(output, progress.model_dump_json().encode() + b"\n")

    try:
        result = read_upload(request, report)
        replace_file(Path(request.result), result.model_dump_json().encode())
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            sys.exit(CANNOT_WRITE)
        raise


if __name__ == "__main__":
    main()
