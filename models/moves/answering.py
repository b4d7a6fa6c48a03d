"""A program that answers calls to a Counsel, from its standard input to its standard output, until the input ends.

Its arguments are the model and the engine, each empty for the usual one. Its first reply says whether it could start.
"""

import logging
import os
import sys
from contextlib import suppress

from ...game.errors import BoardcastError
from ...game.record import Frozen
from .calls import ANSWERED, CALL, FAILED, REFUSED, Advise, Call, Evaluate, Suggest, reply_saying
from .counsel import Counsel

NICENESS = 10

log = logging.getLogger(__name__)


def reply_to(call: bytes, counsel: Counsel) -> bytes:
    try:
        return ANSWERED + _answer(CALL.validate_json(call), counsel).model_dump_json().encode()
    except BoardcastError as error:
        return reply_saying(REFUSED, error)
    except Exception as error:  # One position must not cost the others their advice.
        log.exception("no answer to %.300r", call)
        return reply_saying(FAILED, type(error).__name__)


def _answer(call: Call, counsel: Counsel) -> Frozen:
    board = call.position.board()
    match call:
        case Advise():
            if call.quick:
                return counsel.deepen(board, call.quick, white=call.white, black=call.black)
            return counsel.advise(board, white=call.white, black=call.black, scale=call.scale, deep=False)
        case Suggest():
            return counsel.suggest(board, call.rating, scale=call.scale, model=call.model)
        case Evaluate():
            return counsel.evaluate(board)


def main(model: str, engine: str) -> None:
    replies = os.dup(1)
    os.dup2(2, 1)  # What a library prints must not pass for a reply.
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(NICENESS)  # The engine inherits it.
    with suppress(BrokenPipeError), open(replies, "wb") as output:

        def send(reply: bytes) -> None:
            output.write(reply + b"\n")
            output.flush()

        try:
            counsel = Counsel(model or None, engine=engine or None)
        except BoardcastError as error:
            return send(reply_saying(REFUSED, error))
        with counsel:
            send(ANSWERED)
            for call in sys.stdin.buffer:
                send(reply_to(call, counsel))


if __name__ == "__main__":
    main(*sys.argv[1:])
