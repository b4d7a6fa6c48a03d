"""Plans the splitting and joining of games: which numbers they get, and which keeps the players.

As in `changes`, each function edits the state that it is given, and raises BoardcastError if it does not apply.
"""

from collections.abc import Sequence

import chess

from ....game.editing.regroup import join_records, removed_game, revert_regrouping, split_record
from ....game.errors import BoardcastError
from ....game.record import Record
from ...schemas.documents import Pairing
from ...schemas.requests import SplitForm
from ..repository import GameEdit
from .state import AssignmentState


def split_game(
    state: AssignmentState, board: int, game: int, form: SplitForm, sort_key: float, pairing: Pairing | None
) -> None:
    """Split a game. One part keeps its number and its pairing, and the other becomes the board's next game.

    The new game gets `sort_key`, unless it is the one on the board. It gets `pairing`, which has only its date and
    its event, unless it turns out to be the game of a round that waits for the board.
    """
    record = state.record(board, game)
    keeps_first = form.keep == "first"
    first, second = split_record(record, form.index, first_keeps_result=keeps_first)

    number = state.next_game(board)
    takes_board = keeps_first and state.is_main(board, game)
    as_new = {"game": number, "sort_key": None if takes_board or record.aside else sort_key}
    if keeps_first:
        state.replace_games(board, [first, second.model_copy(update=as_new)])
    else:
        state.replace_games(board, [first.model_copy(update=as_new), second])

    stray = state.pairing_of(board, number)  # An upload was interrupted before its game was stored.
    if stray is not None:
        state.drop(stray)
    waiting = [other for other in state.pairings_on(board) if state.is_live(other) and not (other.game or other.late)]
    if waiting and takes_board and second.start_fen == chess.STARTING_FEN:
        state.put(waiting[0], game=number)
    elif pairing is not None:
        state.put(pairing, game=number)


def join_games(state: AssignmentState, board: int, earlier: int, later: int, spare_pairing_id: int) -> None:
    """Join two games under one of their numbers, and remove the other. A round's game keeps its number."""
    first = state.record(board, earlier)
    second = state.record(board, later)
    first_pairing = state.pairing_of(board, earlier)
    second_pairing = state.pairing_of(board, later)
    if state.round_of(first_pairing) and state.round_of(second_pairing):
        raise BoardcastError("each of those games belongs to a round, and one round would be left without its game")

    keeps_first = _precedence(state, first, first_pairing) >= _precedence(state, second, second_pairing)
    kept = first if keeps_first else second
    joined = join_records(first, second).model_copy(update=kept.model_dump(include={"game", "aside", "sort_key"}))
    state.replace_games(board, [joined, removed_game(later)] if keeps_first else [removed_game(earlier), joined])

    # The removed game keeps its pairing: behind the delay it is still shown, and erasing a player must find it.
    own, other = (first_pairing, second_pairing) if keeps_first else (second_pairing, first_pairing)
    if other is not None and (other.white or other.black) and not (own and (own.white or own.black)):
        if own is None:
            own = Pairing(id=spare_pairing_id, board=board, game=kept.game)
        state.put(own, white=other.white, black=other.black)


def remove_game(state: AssignmentState, board: int, game: int) -> None:
    """Take a game out of the archive."""
    if state.record(board, game).aside:
        raise BoardcastError("that game has been removed already")
    state.replace_games(board, [removed_game(game)])


def undo_regrouping(state: AssignmentState, edits: Sequence[GameEdit]) -> None:
    """Reverse a split, a join or a removal."""
    board = edits[0].board
    current = [state.record(board, edit.after.game) for edit in edits]
    records = revert_regrouping([edit.before for edit in edits], [edit.after for edit in edits], current)

    # A game that comes back must not take the board from a later one.
    main = state.main_game(board)
    later_games = [record.game for record in records if record.takes_board]
    if main is not None and all(record.game != main.game for record in records):
        later_games.append(main.game)
    for place, (record, present) in enumerate(zip(records, current, strict=True)):
        if record.takes_board and not present.takes_board and record.game < max(later_games):
            records[place] = record.model_copy(update={"sort_key": float(record.game)})
    state.replace_games(board, records)


def _precedence(state: AssignmentState, record: Record, pairing: Pairing | None) -> tuple[bool, ...]:
    """Ranks the two games of a join. The higher keeps its number."""
    return state.round_of(pairing) is not None, not record.aside, record.takes_board
