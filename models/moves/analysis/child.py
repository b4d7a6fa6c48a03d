"""The child process that runs an `Analyzer`: requests on standard input, replies on standard output.

Its arguments are the model and the engine, each empty for the default. Its first reply says whether
it could start. It exits when its input ends.
"""

import logging
import os
import sys
from contextlib import suppress

from pydantic_core import to_json

from ....game.errors import BoardcastError
from ....game.record import Frozen
from ...malloc import release_free_memory
from .analyzer import Analyzer
from .protocol import (
    ANSWERED,
    FAILED,
    REFUSED,
    REQUEST_ADAPTER,
    AdviceRequest,
    AnalysisRequest,
    EngineInfo,
    EngineRequest,
    EvaluationRequest,
    LineRequest,
    SearchRequest,
    SharesRequest,
    SuggestionRequest,
    error_reply,
)

NICENESS = 10

log = logging.getLogger(__name__)


def reply_to(request: bytes, analyzer: Analyzer) -> bytes:
    """Handle one request. An error becomes a reply, and is never raised."""
    try:
        result = _handle(REQUEST_ADAPTER.validate_json(request), analyzer)
        return ANSWERED + to_json(result)
    except BoardcastError as error:
        return error_reply(REFUSED, error)
    except Exception as error:  # One bad position must not stop the advice for the others.
        log.exception("no answer to %.300r", request)
        return error_reply(FAILED, type(error).__name__)


def _handle(request: AnalysisRequest, analyzer: Analyzer) -> Frozen | None:
    if isinstance(request, EngineRequest):
        return EngineInfo(name=analyzer.engine_name)

    board = request.position.board()
    match request:
        case AdviceRequest():
            if request.quick is not None:
                return analyzer.deepen(board, request.quick, white=request.white, black=request.black)
            return analyzer.advise(board, white=request.white, black=request.black, scale=request.scale, deep=False)
        case SuggestionRequest():
            return analyzer.suggest(board, request.rating, scale=request.scale, model=request.model)
        case EvaluationRequest():
            return analyzer.evaluate(board)
        case LineRequest():
            return analyzer.likely_line(board, request.rating, scale=request.scale)
        case SearchRequest():
            return analyzer.search(board, request.effort)
        case SharesRequest():
            return analyzer.move_shares(board, request.ratings, request.scale)


def main(model: str, engine: str) -> None:
    # Whatever a library prints goes to standard error, so that it cannot be taken for a reply.
    reply_descriptor = os.dup(1)
    os.dup2(2, 1)

    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(NICENESS)  # The engine inherits this.

    with suppress(BrokenPipeError), open(reply_descriptor, "wb") as output:

        def send(reply: bytes) -> None:
            output.write(reply + b"\n")
            output.flush()

        try:
            analyzer = Analyzer(model or None, engine=engine or None)
        except BoardcastError as error:
            send(error_reply(REFUSED, error))
            return

        release_free_memory()  # Loading the model takes twice the memory that running it does.
        with analyzer:
            send(ANSWERED)
            for request in sys.stdin.buffer:
                send(reply_to(request, analyzer))


if __name__ == "__main__":
    main(*sys.argv[1:])
