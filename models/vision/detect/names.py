"""Which piece a data set's or a model's class name means, however it is spelt."""

import re
import unicodedata
from collections.abc import Sequence

from ....game.errors import BoardcastError
from ....game.reading import CLASSES

NO_PIECE = -1
KINDS = {
    "P": "p pawn bauer pion peon pedone peao пешка",
    "N": "n kn kt knight horse springer cavalier caballo cavallo cavalo конь",
    "B": "b bishop camel laufer laeufer fou alfil alfiere bispo слон",
    "R": "r rook rock castle tower turm tour torre ладья",
    "Q": "q queen dame dama reina regina rainha ферзь",
    "K": "k king konig koenig roi rey re rei король",
}
WHITE = "w wh white light weiss weisse weisser blanc blanche blanco blanca bianco bianca branco branca белый белая"
BLACK = "b bl black dark schwarz schwarze schwarzer noir noire negro negra nero nera preto preta черный черная"
FILLER = {"chess", "piece", "pieces"}
NOT_PIECES = "board chessboard corner corners xcorner empty square hand hands person clock background null none"
"""Classes that chess data sets often carry beside the pieces. They are passed over."""


def _plain(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))


def _spellings() -> dict[str, int]:
    """Without separators. Colour first wins, so `bk` is the black king."""
    pairs = [
        (colour, kind + plural, CLASSES.index(symbol) + 6 * side)
        for side, colours in enumerate((WHITE, BLACK))
        for colour in _plain(colours).split()
        for symbol, kinds in KINDS.items()
        for kind in _plain(kinds).split()
        for plural in (("", "s") if len(kind) > 2 else ("",))
    ]
    backward = {kind + colour: piece for colour, kind, piece in pairs}
    return (
        backward | {colour + kind: piece for colour, kind, piece in pairs} | dict.fromkeys(NOT_PIECES.split(), NO_PIECE)
    )


_SPELLINGS = _spellings()
_SIGNS = dict(zip("PNBRQKpnbrqk♙♘♗♖♕♔♟♞♝♜♛♚", [*range(1, 13)] * 2, strict=True))


def piece_named(name: str) -> int | None:
    """An index into CLASSES; NO_PIECE for a board, a hand and the like; None if the name cannot be placed."""
    if (sign := name.strip().strip("\ufe0e\ufe0f")) in _SIGNS:
        return _SIGNS[sign]
    words = re.findall(r"[^\W\d_]+", _plain(name))
    if words and FILLER.issuperset(words):  # Roboflow's name for the group of all classes
        return NO_PIECE
    return _SPELLINGS.get("".join(word for word in words if word not in FILLER))


def is_board(name: str) -> bool:
    return piece_named(name) == NO_PIECE and any(word in _plain(name) for word in ("board", "corners"))


def pieces_named(names: Sequence[str], source: object) -> list[int]:
    """Raises BoardcastError, naming every class that it cannot place."""
    pieces = [piece_named(name) for name in names]
    if unknown := [name for name, piece in zip(names, pieces, strict=True) if piece is None]:
        listed = ", ".join(map(repr, unknown[:12])) + (" and more" if len(unknown) > 12 else "")
        raise BoardcastError(
            f"{source}: cannot tell which piece is meant by the class {listed}: "
            "a name needs a colour and a kind, like white-king, wK or K"
        )
    return [piece for piece in pieces if piece is not None]
