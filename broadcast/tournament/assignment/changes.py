"""The changes that staff, or the end of a game, make to rounds and pairings.

Each function edits the state that it is given, and raises BoardcastError if it does not apply.
Run one through `plan_change`, which works on a copy and checks the invariants.
"""

from collections.abc import Callable, Sequence
from typing import Literal

from ....game import rules
from ....game.codes import ReasonCode
from ....game.diff import events_between
from ....game.editing.apply import amend
from ....game.editing.commands import Resume
from ....game.errors import BoardcastError
from ....game.game_assignment import is_in_play, is_untouched
from ....game.record import Result
from ...schemas.documents import Pairing, Round, RoundState
from ...schemas.requests import MAX_ROUND
from ...schemas.standings import mirrored
from .invariants import find_conflict, find_loss
from .state import AssignmentState

Change = Callable[[AssignmentState], None]
ForfeitResult = Literal["1-0", "0-1", "0-0"]

_NAMES_REMEDY = "if its names are wrong, correct them with Names on the game's screen"


def plan_change(before: AssignmentState, change: Change, remedy: str = "") -> AssignmentState:
    """Return the state after a change and its consequences. Raises BoardcastError if it is refused.

    `remedy` tells the arbiter what to do instead, if a game would lose its pairing, players or board.
    """
    after = before.copy()
    change(after)
    _fill_boards(after)

    loss = find_loss(before, after)
    if loss is not None:
        raise BoardcastError(f"{loss}; {remedy}" if remedy else loss)
    conflict = find_conflict(before, after)
    if conflict is not None:
        raise BoardcastError(conflict)
    return after


def pair_round(state: AssignmentState, round_: Round, pairings: Sequence[Pairing]) -> None:
    """Add a round, or replace its pairings."""
    if round_.number > MAX_ROUND:
        raise BoardcastError(f"an event has at most {MAX_ROUND} rounds")
    for pairing in state.pairings_of(round_):
        state.drop(pairing)
    state.rounds[round_.id] = round_
    for pairing in pairings:
        state.put(pairing)


def delete_round(state: AssignmentState, round_: Round) -> None:
    pairings = state.pairings_of(round_)
    if any(pairing.game for pairing in pairings):
        raise BoardcastError(f"round {round_.number} has begun, so it can be closed but not deleted")
    for pairing in pairings:
        state.drop(pairing)
    del state.rounds[round_.id]


def arm_round(state: AssignmentState, round_: Round) -> None:
    _require_state(state, round_, "draft")
    state.rounds[round_.id] = round_.model_copy(update={"state": "armed"})


def start_round(state: AssignmentState, round_: Round, now: float) -> None:
    """Start a round, and close the one that was live.

    That round's games in play go on. Their boards join the new round when they are free.
    """
    _require_state(state, round_, "draft", "armed")
    for other in list(state.rounds.values()):
        if other.state == "live" and other.tournament == state.event.id:
            close_round(state, other, now)

    state.rounds[round_.id] = round_.model_copy(update={"state": "live", "started": now})
    for pairing in state.pairings_of(round_):
        if pairing.game:
            state.put(pairing, late=False)


def close_round(state: AssignmentState, round_: Round, now: float) -> None:
    """Close a round.

    A pairing that never began gets an empty game, which can be given a result even when a later
    round has the board.
    """
    _require_state(state, round_, "live")
    state.rounds[round_.id] = round_.model_copy(update={"state": "closed", "closed": now})
    for pairing in state.pairings_of(round_):
        if pairing.game is None:
            reserve_game(state, pairing)


def mark_late(state: AssignmentState, pairing: Pairing) -> None:
    """Make a pairing wait until the arbiter starts it."""
    record = state.game_of(pairing)
    if record and not is_untouched(record):
        raise BoardcastError("that game is under way; restart it if its moves were only a warm-up")
    if record and _round_of(state, pairing).state == "closed":
        state.put(pairing, late=False)  # It keeps its empty game for Sign-off, and gives up the board.
    else:
        state.put(pairing, late=True, game=None)


def start_game(state: AssignmentState, pairing: Pairing) -> None:
    """Begin a pairing's game now, even if its round is not live."""
    _require_state(state, _round_of(state, pairing), "armed", "live", "closed")
    record = state.game_of(pairing)
    is_expected = state.is_main(pairing.board, pairing.game) and (pairing.late or state.is_live(pairing))
    if record and (is_expected or not is_untouched(record)):
        raise BoardcastError("that game has begun; restart it if need be")
    take_board(state, pairing)


def forfeit(state: AssignmentState, pairing: Pairing, result: ForfeitResult) -> None:
    """Give a result by forfeit. It is logged as a game like any other, so that it waits out the delay."""
    _require_state(state, _round_of(state, pairing), "armed", "live", "closed")
    if pairing.game is None:
        pairing = take_board(state, pairing, sealed=True)
    assert pairing.game
    record = state.record(pairing.board, pairing.game)
    contradiction = rules.contradiction(record, result)
    if contradiction:
        raise BoardcastError(f"{contradiction}; give the result as an ordinary one instead")

    code = "double_forfeit" if result == "0-0" else "forfeit"
    forfeited = record.with_all_settled().with_result(result, code)
    state.rewrite(pairing.board, record.game, events_between(record, forfeited))


def give_results(state: AssignmentState, results: Sequence[tuple[Pairing, Result, ReasonCode]]) -> None:
    """Finish some pairings' games. It is refused if one has been finished since the results were compared."""
    for pairing, result, code in results:
        record = state.game_of(pairing)
        if record is None or record.status == "finished":
            raise BoardcastError(f"the game on board {pairing.board} has just changed; import the file again")
        finished = record.with_all_settled().with_result(result, code)
        state.rewrite(pairing.board, record.game, events_between(record, finished))


def swap_colours(state: AssignmentState, pairing: Pairing, result: ForfeitResult | None) -> None:
    """Exchange the players' colours.

    The winner of an unplayed game stays the winner. For a game that was played and won, `result`
    must say what the result is after the swap.
    """
    record = state.game_of(pairing)
    state.put(pairing, white=pairing.black, black=pairing.white)
    if record and record.signed:
        remedy = "undo that in the Journal first" if record.reason_code == "forfeit" else _NAMES_REMEDY
        raise BoardcastError(f"that game has been signed off; {remedy}")
    if record is None or record.result == mirrored(record.result):
        return

    if not record.plies or record.reason_code == "forfeit":
        if state.event.delay_minutes:
            raise BoardcastError(
                "behind the delay, the public would see the swapped names with the old result;"
                " leave the colours as they are, since the game was not played"
            )
        new_result = mirrored(record.result)
    elif result is None or result == "0-0":
        raise BoardcastError("that game has been won; say by whom, with the `result` that stands after the swap")
    else:
        new_result = result
        state.may_change_players.add((pairing.board, record.game))

    if new_result != record.result:
        contradiction = rules.contradiction(record, new_result)
        if contradiction:
            raise BoardcastError(f"{contradiction}; correct the moves first if they are wrong")
        changed = record.model_copy(update={"result": new_result})
        state.rewrite(pairing.board, record.game, events_between(record, changed))


def move_pairing(state: AssignmentState, pairing: Pairing, board: int) -> None:
    """Move a pairing to another board. The pairing that was there takes this one's board.

    Moves stay with their boards, so players who sat down at each other's tables exchange games.
    """
    if board == pairing.board:
        raise BoardcastError(f"that pairing is on board {board} already")

    others = [other for other in state.pairings_on(board) if other.round == pairing.round]
    # Each relocation is the pairing that arrives, the board, and the pairing that leaves that board.
    relocations: list[tuple[Pairing, int, Pairing | None]]
    if others:
        relocations = [(pairing, board, others[0]), (others[0], pairing.board, pairing)]
    else:
        relocations = [(pairing, board, None)]

    for arriving, target, leaving in relocations:
        record = None if leaving is None else state.game_of(leaving)
        if record and record.status == "finished":
            raise BoardcastError(
                f"the game on board {target} has a result, which stays with its players; {_NAMES_REMEDY}"
            )
        if leaving and record and not is_untouched(record):
            state.put(arriving, board=target, game=leaving.game, late=leaving.late)
        else:
            state.put(arriving, board=target, game=None)

    for arriving, _, _ in relocations:
        moved = state.pairings[arriving.id]
        if arriving.game and moved.game is None:
            begin_again(state, moved)


def restart_game(state: AssignmentState, pairing: Pairing, copy_from: int | None) -> None:
    """Empty a pairing's game, or give it the moves of the same board's game `copy_from`."""
    board = pairing.board
    record = state.game_of(pairing)
    if record is None:
        raise BoardcastError("that game has not begun; start it first")
    if record.signed:
        raise BoardcastError("that game has been signed off; undo that first, or correct its moves")
    if copy_from and state.round_of(state.pairing_of(board, copy_from)):
        raise BoardcastError(f"game {copy_from} of board {board} is a pairing's already")

    if state.is_main(board, record.game):
        state.restart(board, record.game, copy_from)
        state.put(pairing, late=not state.is_live(pairing))
    elif copy_from and is_untouched(record):
        state.rewrite(board, record.game, events_between(record, state.record(board, copy_from), by_hand=True))
    else:
        raise BoardcastError(f"board {board} has moved on to another game; correct this game's moves instead")


def resume_game(state: AssignmentState, board: int, game: int) -> None:
    """Let a game that had ended go on, and give it its board back."""
    record = state.record(board, game)
    amend(record, Resume())  # Only a check: this raises if the game cannot go on.
    state.reopen(board, game)
    if not record.aside:
        give_board_back(state, board, game)


def begin_casual_game(state: AssignmentState, board: int) -> None:
    """Begin a game that belongs to no round."""
    occupant = state.occupant(board)
    if occupant:
        raise BoardcastError(f"round {occupant.number} is being played on board {board}; give its result first")
    main = state.main_game(board)
    is_empty = main is not None and is_untouched(main)
    owner = state.main_pairing(board)
    if is_empty and owner and state.is_live(owner):
        number = _round_of(state, owner).number
        raise BoardcastError(f"board {board} is waiting for its game of round {number}; mark that as late first")
    state.begin(board, unclaimed=is_empty and owner is None)


def can_get_board_back(state: AssignmentState, board: int, game: int) -> bool:
    """Whether a game can get its board back: nothing has been played or named there since."""
    recent = state.recent_games(board)
    if not any(record.game == game for record in recent):
        return False

    for later in recent:
        if later.game <= game:
            continue
        pairing = state.pairing_of(board, later.game)
        is_named_casual_game = pairing is not None and pairing.round is None
        if is_named_casual_game or not is_untouched(later):
            return False
    return True


def give_board_back(state: AssignmentState, board: int, game: int) -> None:
    """Make a game its board's main game again. The pairings of later, empty games go back to waiting."""
    if state.is_main(board, game):
        return
    if not can_get_board_back(state, board, game):
        raise BoardcastError(
            f"board {board} has moved on to another game, so this one cannot be followed again;"
            " type its remaining moves, and set its result"
        )

    for later in reversed(state.recent_games(board)):
        if later.game > game:
            owner = state.pairing_of(board, later.game)
            if owner:
                state.put(owner, game=None)
            state.withdraw(board, later.game)
    owner = state.pairing_of(board, game)
    if owner and owner.round and is_untouched(state.records[board, game]):
        state.put(owner, late=not state.is_live(owner))
    state.given_board_back.add((board, game))


def take_board(state: AssignmentState, pairing: Pairing, *, sealed: bool = False) -> Pairing:
    """Begin a pairing's game at once. A live round's empty game on that board goes back to waiting."""
    board = pairing.board
    occupant = state.occupant(board)
    if occupant:
        raise BoardcastError(
            f"round {occupant.number} is still on board {board}; give its result first,"
            " or move this pairing to a free board"
        )
    main = state.main_game(board)
    owner = state.main_pairing(board)
    if main and owner and is_untouched(main) and state.is_live(owner):
        state.put(owner, game=None, late=False)
    return _begin(state, pairing, late=not state.is_live(pairing), sealed=sealed)


def reserve_game(state: AssignmentState, pairing: Pairing) -> None:
    """Give a closed round's pairing an empty game that does not hold the board, if that is free."""
    main = state.main_game(pairing.board)
    is_in_use = main is not None and is_in_play(main)
    if not is_in_use and state.occupant(pairing.board) is None:
        _begin(state, pairing, late=False, sealed=True)


def begin_again(state: AssignmentState, pairing: Pairing) -> None:
    """Find a new game for a pairing that has lost its own. In a live round, it waits for its board."""
    if state.is_live(pairing):
        state.put(pairing, late=False)
    elif pairing.late:
        state.withdraw_unpaired(pairing.board)
        if state.occupant(pairing.board) is None:
            take_board(state, pairing)
    elif _round_of(state, pairing).state == "closed":
        reserve_game(state, pairing)


def _begin(state: AssignmentState, pairing: Pairing, *, late: bool, sealed: bool = False) -> Pairing:
    board = pairing.board
    state.put(pairing, game=None)
    state.withdraw_unpaired(board)
    main = state.main_game(board)
    unclaimed = main is not None and state.pairing_of(board, main.game) is None
    game = state.begin(board, unclaimed=unclaimed, sealed=sealed)
    return state.put(pairing, game=game, late=late)


def _fill_boards(state: AssignmentState) -> None:
    """Give each live pairing that is not late its board, if that is free. This follows every change."""
    for board in state.boards:
        state.withdraw_unpaired(board)
        for pairing in filter(state.is_live, state.pairings_on(board)):
            if _has_lost_board(state, pairing):
                pairing = state.put(pairing, game=None, late=False)
                state.withdraw_unpaired(board)
            if pairing.game is None and not pairing.late and state.occupant(board) is None:
                _begin(state, pairing, late=False)


def _has_lost_board(state: AssignmentState, pairing: Pairing) -> bool:
    """Whether a pairing's game is empty, and another game has replaced it on the board."""
    record = state.game_of(pairing)
    return record is not None and is_untouched(record) and not state.is_main(pairing.board, record.game)


def _round_of(state: AssignmentState, pairing: Pairing) -> Round:
    round_ = state.round_of(pairing)
    if round_ is None:
        raise BoardcastError("that game belongs to no round")
    return round_


def _require_state(state: AssignmentState, round_: Round, *allowed: RoundState) -> None:
    if round_.tournament != state.event.id:
        raise BoardcastError(f"round {round_.number} belongs to an event that is over")
    if round_.state not in allowed:
        description = "not armed yet" if round_.state == "draft" else round_.state
        raise BoardcastError(f"round {round_.number} is {description}")
