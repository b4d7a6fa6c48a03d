"""Searches one position in each of many games, a simulation at a time, so that the network gets large batches.

The root is searched as in Danihelka and others, "Policy improvement by planning with Gumbel" (2022), which
improves on the priors with a few dozen simulations. Below it, moves are chosen as in `moves/mcts/tree.py`.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....moves.mcts.tree import EXPLORATION, UNTRIED_PENALTY
from ....moves.mcts.values import DISCOUNT, value_scale
from .bitboards import compiled
from .planes import encode_position
from .rules import (
    MAX_MOVES,
    Bitboards,
    after_move,
    gives_checkmate,
    is_check,
    is_insufficient_material,
    list_moves,
    load_position,
    position_hash,
    store_position,
)

MAX_GAME_PLIES = 100
MAX_DEPTH = 28

NODE = np.dtype(
    [
        ("position", np.int64, len(Bitboards._fields)),
        ("parent", np.int16),
        ("visits", np.int16),
        ("value", np.float32),  # The mean of the visits, for the player to move.
        ("is_final", np.bool_),  # The rules, or a mate in one, give the value.
        ("move_count", np.int16),
        ("moves", np.int16, MAX_MOVES),
        ("children", np.int16, MAX_MOVES),  # 0 for an untried move, since the root is no node's child.
        ("priors", np.float32, MAX_MOVES),
    ],
    align=True,
)
GAME = np.dtype(
    [
        ("position", np.int64, len(Bitboards._fields)),
        ("ply", np.int64),
        ("hashes", np.int64, MAX_GAME_PLIES + MAX_DEPTH + 1),  # By ply: the game, then the line being searched.
        ("leaf", np.int64),  # The node that waits for the network.
        ("scratch", np.int16, 1),
    ],
    align=True,
)
Record = Any
"""One NODE or GAME. Compiled code reads its fields as attributes."""
Records = NDArray[np.void]

_value_scale = compiled(value_scale)


@compiled
def set_up_node(game: Record, node: Record, position: Bitboards, ply: int) -> None:
    """Fill in a new node: its moves, and its value if that is final. One repetition counts as a draw."""
    store_position(position, node.position)
    node.visits = 0
    node.value = 0
    node.move_count = list_moves(position, node.moves)
    node.is_final = True
    game.hashes[ply] = position_hash(position)

    if node.move_count == 0:
        node.value = -1 if is_check(position) else 0
        return
    if is_insufficient_material(position):
        return
    for earlier in range(ply - 4, -1, -2):
        if game.hashes[earlier] == game.hashes[ply]:
            return
    for index in range(node.move_count):
        node.children[index] = 0
        if gives_checkmate(position, node.moves[index] + 0, game.scratch):
            node.value = DISCOUNT
            return
    node.is_final = False


@compiled
def _select_move(tree: Records, node: Record) -> int:
    """Return the index of the move with the highest PUCT score."""
    scale = _value_scale(node.value)
    exploration = EXPLORATION * scale * math.sqrt(node.visits)
    tried_prior = 0.0
    for index in range(node.move_count):
        if node.children[index]:
            tried_prior += node.priors[index]

    best_index = 0
    best_score = -math.inf
    for index in range(node.move_count):
        if node.children[index]:
            child: Record = tree[node.children[index]]
            score = exploration * node.priors[index] / (1 + child.visits) - DISCOUNT * child.value
        else:
            score = exploration * node.priors[index] + node.value - UNTRIED_PENALTY * scale * tried_prior
        if score > best_score:
            best_index = index
            best_score = score
    return best_index


@compiled
def _descend(game: Record, tree: Records, root_move: int, free_node: int) -> int:
    """Follow a root move down to a final node or to a new one, which is put at `free_node`. Return its number."""
    number = 0
    index = root_move
    for ply in range(game.ply + 1, game.ply + MAX_DEPTH + 1):
        node: Record = tree[number]
        if not node.children[index]:
            node.children[index] = free_node
            leaf: Record = tree[free_node]
            leaf.parent = number
            set_up_node(game, leaf, after_move(load_position(node.position), node.moves[index] + 0), ply)
            return free_node

        number = node.children[index]
        node = tree[number]
        if node.is_final:
            break
        game.hashes[ply] = position_hash(load_position(node.position))
        index = _select_move(tree, node)
    return number


@compiled
def select_leaves(
    games: Records,
    trees: Records,
    simulation: int,
    root_moves: NDArray[np.int64],
    planes: NDArray[np.int64],
    indices: NDArray[np.int16],
) -> None:
    """Start a simulation in every game, and encode its leaf. Simulation 0 takes the root itself."""
    for row in range(len(games)):
        game: Record = games[row]
        game.leaf = _descend(game, trees[row], root_moves[row], simulation) if simulation else 0
        leaf: Record = trees[row, game.leaf]
        encode_position(load_position(leaf.position), leaf.moves[: leaf.move_count], planes[row], indices[row])


@compiled
def back_up(games: Records, trees: Records, priors: NDArray[np.float32], values: NDArray[np.float32]) -> None:
    """Give each game's leaf the network's outputs, and add its value to the nodes above it."""
    for row in range(len(games)):
        game: Record = games[row]
        number = game.leaf
        node: Record = trees[row, number]
        for index in range(node.move_count):
            node.priors[index] = priors[row, index]

        value = node.value if node.is_final else values[row]
        while True:
            node.visits += 1
            node.value += (value - node.value) / node.visits
            if number == 0:
                break
            value *= -DISCOUNT
            number = node.parent
            node = trees[row, number]


@compiled
def play_moves(games: Records, trees: Records, choices: NDArray[np.int64]) -> None:
    """Play the chosen root move in every game."""
    for row in range(len(games)):
        game: Record = games[row]
        root: Record = trees[row, 0]
        store_position(after_move(load_position(root.position), root.moves[choices[row]] + 0), game.position)
        game.ply += 1


@compiled
def set_up_roots(games: Records, trees: Records, rows: NDArray[np.int64]) -> None:
    """Start a new tree at the position of each of these games."""
    for row in rows:
        game: Record = games[row]
        set_up_node(game, trees[row, 0], load_position(game.position), game.ply)
