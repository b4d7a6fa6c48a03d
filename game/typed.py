"""Reading moves as a person typed or pasted them."""

import re

import chess

from .errors import BoardcastError
from .record import Ply

LONGEST_QUOTE = 12
"""Characters of a bad move that an error repeats."""
_NOT_MOVES = re.compile(r"\{[^{}]*\}|\$\d+|1-0|0-1|1/2-1/2|½-½|\*|(?<![a-zA-Z\d-])\d+\s*[.…]+|\.\.\.|…|[!?,;]|e\.p\.")
_SPELLINGS = str.maketrans("♔♕♖♗♘♚♛♜♝♞\u2013\u2014\u2011\u00d7:X", "KQRBNKQRBN---xxx", "♙♟\ufeff")


def typed_plies(board: chess.Board, text: str) -> list[Ply]:
    """Plays the moves on the board. Raises BoardcastError, naming the move, unless each is legal."""
    words = _NOT_MOVES.sub(" ", text.translate(_SPELLINGS)).split()
    return [played(board, _parsed(board, word), entered=True) for word in words if not word.isdigit()]


def played(board: chess.Board, move: chess.Move, *, entered: bool = False) -> Ply:
    """Plays a legal move on the board."""
    return Ply(uci=move.uci(), san=board.san_and_push(move), fen=board.fen(), entered=entered)


def is_playable(board: chess.Board, move: chess.Move) -> bool:
    """After an ignored check the king could be taken, which is no move."""
    return board.is_legal(move) and board.piece_type_at(move.to_square) != chess.KING


def _parsed(board: chess.Board, word: str) -> chess.Move:
    """Phones change the case of letters, so other cases are tried too."""
    if re.fullmatch("[a-h][1-8][a-h][1-8][qrbn]?|Ke[18]-?[cg][18]", word, re.IGNORECASE):
        spellings = [word.lower().removeprefix("k")]
    else:
        first = word.capitalize() if re.match("b[a-h][1-8]", word) else word  # or bb3 would be a pawn's move
        spellings = [first, first[0].swapcase() + first[1:], word.upper(), word.capitalize(), word.lower()]
    hint = ""
    for spelling in spellings:
        try:
            if is_playable(board, move := board.parse_san(spelling)):
                return move
        except chess.AmbiguousMoveError:
            hint = ": more than one piece can go there, so add its file or rank, as in Nbd2"
            break
        except ValueError:
            continue
    raise BoardcastError(
        f"{word[:LONGEST_QUOTE]!r} is not one legal move for {chess.COLOR_NAMES[board.turn]}"
        f" at move {board.fullmove_number}{hint}"
    )
