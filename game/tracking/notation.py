"""Describes the nodes of a line in chess terms: their notation, and why they are illegal."""

from collections.abc import Sequence

import chess

from ..beam.history import Node

MAX_QUOTED_PLIES = 200
"""The most plies that one notice quotes."""


def node_san(node: Node) -> str:
    """The node's move in SAN, or in long algebraic notation if it is illegal. Empty if the node is not a move."""
    if node.parent is None or node.move is None:
        return ""
    board = node.parent.board
    move = node.move
    if node.kind == "move":
        san = board.san(move)
        return san.rstrip("+#") if board.was_into_check() else san
    if node.touched.sum() == 4:
        return "O-O" if move.to_square > move.from_square else "O-O-O"

    letter = chess.piece_symbol(_moving_piece(board, move)).upper().replace("P", "")
    separator = "x" if board.piece_at(move.to_square) else "-"
    return f"{letter}{chess.square_name(move.from_square)}{separator}{chess.square_name(move.to_square)}"


def why_illegal(node: Node) -> str:
    """A phrase that says what is wrong with an illegal move."""
    assert node.parent is not None and node.move is not None
    board = node.parent.board
    if board.color_at(node.move.from_square) != board.turn:
        return "played out of turn"
    if node.touched.sum() == 4:
        return "castling is not allowed here"
    if board.is_pseudo_legal(node.move):
        return "it leaves the king in check"
    return f"a {chess.piece_name(_moving_piece(board, node.move))} cannot move like that"


def node_label(node: Node) -> str:
    """A node as people write it: `12. Nf3`, `12... Nf6` or `12. (gap)`."""
    board = node.board if node.parent is None else node.parent.board
    colour = board.turn if node.move is None else board.color_at(node.move.from_square)
    dots = "." if colour == chess.WHITE else "..."
    text = node_san(node)
    if not text:
        text = "(position)" if node.kind == "position" else "(gap)"
    return f"{board.fullmove_number}{dots} {text}"


def quote_nodes(nodes: Sequence[Node]) -> str:
    """The nodes' labels, for a notice."""
    words = [
        f"(the position {node.board.fen()})" if node.move is None else node_label(node)
        for node in nodes[:MAX_QUOTED_PLIES]
    ]
    if len(nodes) > MAX_QUOTED_PLIES:
        words.append("...")
    return " ".join(words)


def _moving_piece(board: chess.Board, move: chess.Move) -> chess.PieceType:
    return board.piece_type_at(move.from_square) or chess.PAWN
