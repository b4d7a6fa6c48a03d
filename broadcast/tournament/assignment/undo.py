"""Undoes a journal entry. All that it changed in rounds, pairings and games is restored, or nothing."""

from collections.abc import Iterator
from typing import TypeVar

from ....game.editing.undo import undo_events
from ....game.errors import BoardcastError
from ....game.game_assignment import is_in_play, is_untouched
from ...schemas.documents import Document, Pairing, Player, Round
from ..repository import CHANGED_SINCE, GameEdit, UndoData
from .changes import begin_again, give_board_back
from .invariants import is_premature, player_ids
from .regrouping import undo_regrouping
from .state import AssignmentState

D = TypeVar("D", bound=Document)


def document_versions(undo: UndoData, kind: type[D]) -> Iterator[tuple[D | None, D | None]]:
    """Yield each document of a kind that a journal entry changed, as it was before and after."""
    for edit in undo.edits:
        if edit.kind == kind.kind:
            before = None if edit.before is None else kind.model_validate_json(edit.before)
            after = None if edit.after is None else kind.model_validate_json(edit.after)
            yield before, after


def undo_entry(state: AssignmentState, undo: UndoData) -> None:
    """Reverse a journal entry in the state. Raises BoardcastError if a later change is in the way."""
    regrouped = [edit for edit in undo.games if edit.is_regrouping]
    if regrouped:
        undo_regrouping(state, regrouped)
    for edit in undo.games:
        if edit.is_regrouping:
            continue
        only_players_changed = bool(undo.edits) and edit.before.model_dump() == edit.after.model_dump()
        if only_players_changed:
            _allow_other_players(state, edit)
        else:
            _restore_game(state, edit)
    for old_round, new_round in document_versions(undo, Round):
        _restore_round(state, old_round, new_round)
    restored = [_restore_pairing(state, before, after) for before, after in document_versions(undo, Pairing)]

    for before, after in document_versions(undo, Pairing):
        if before and after and after.game and _is_identity_change(undo, before, after):
            state.may_change_players.add((after.board, after.game))
    for old_round, _ in document_versions(undo, Round):
        if old_round:
            _take_back_premature_games(state, old_round)
    for pairing in filter(None, restored):
        _replace_withdrawn_game(state, pairing.id)


def _allow_other_players(state: AssignmentState, edit: GameEdit) -> None:
    """Let a game's former players be put back, if its status, result and sign-off are unchanged."""
    present = state.record(edit.board, edit.after.game)
    if (present.status, present.result, present.signed) == (edit.after.status, edit.after.result, edit.after.signed):
        state.may_change_players.add((edit.board, present.game))


def _is_identity_change(undo: UndoData, before: Pairing, after: Pairing) -> bool:
    """Whether seats changed only because the entry decided that two players are one."""
    edited = {edit.id for edit in undo.edits if edit.kind == Player.kind}
    replaced = [{old, new} for old, new in zip(player_ids(before), player_ids(after), strict=True) if old != new]
    return bool(replaced) and all(players & edited for players in replaced)


def _restore_game(state: AssignmentState, edit: GameEdit) -> None:
    board = edit.board
    game = edit.after.game
    present = state.record(board, game)
    if present.aside != edit.after.aside:
        raise BoardcastError("that game has been taken off its board since; make the change again instead")

    _allow_other_players(state, edit)
    state.rewrite(board, game, undo_events(edit.before, edit.after, present))
    restored = state.records[board, game]
    brings_back_win = restored.result in ("1-0", "0-1") and restored.result != present.result
    if brings_back_win and edit.players not in (None, player_ids(state.pairing_of(board, game))):
        raise BoardcastError("the players of that game have changed since; give its result again instead")
    if edit.had_board and is_in_play(restored) and not is_in_play(present) and not restored.aside:
        give_board_back(state, board, game)


def _restore_round(state: AssignmentState, before: Round | None, after: Round | None) -> None:
    either = after if before is None else before
    assert either is not None
    if state.rounds.get(either.id) != after:
        raise BoardcastError(CHANGED_SINCE)
    if before is not None:
        state.rounds[before.id] = before
    else:
        del state.rounds[either.id]


def _restore_pairing(state: AssignmentState, before: Pairing | None, after: Pairing | None) -> Pairing | None:
    """Put back only the fields that the entry changed, since the pairing may have got a game since."""
    either = after if before is None else before
    assert either is not None
    present = state.pairings.get(either.id)
    if present is None or after is None:
        # The entry dropped the pairing, so it must still be absent.
        if present is not None or after is not None:
            raise BoardcastError(CHANGED_SINCE)
        return state.put(either)

    changed_players = before is None or (before.white, before.black) != (after.white, after.black)
    changed_game = before is None or (before.board, before.game, before.late) != (after.board, after.game, after.late)
    if changed_players and (present.white, present.black) != (after.white, after.black):
        raise BoardcastError(CHANGED_SINCE)
    changed_tags = before is None or before.own_tags != after.own_tags
    if present.board != after.board or (changed_tags and present.own_tags != after.own_tags):
        raise BoardcastError(CHANGED_SINCE)

    if before is None:
        state.drop(present)
        return None
    if changed_players:
        present = state.put(present, white=before.white, black=before.black)
    if changed_tags:
        present = state.put(present, own_tags=before.own_tags)
    if changed_game:
        present = state.put(present, board=before.board, game=before.game, late=before.late)
    return present


def _take_back_premature_games(state: AssignmentState, round_: Round) -> None:
    """Take away the empty games of a round that is no longer started.

    A game with a move or a result stays, and so breaks an invariant, which refuses the undo.
    """
    for pairing in state.pairings_of(round_):
        record = state.game_of(pairing)
        if record and is_untouched(record) and is_premature(state, pairing):
            state.put(pairing, game=None, late=False)


def _replace_withdrawn_game(state: AssignmentState, pairing_id: int) -> None:
    """Find a new game for a restored pairing whose game has been withdrawn since."""
    pairing = state.pairings[pairing_id]
    record = state.game_of(pairing)
    if record and record.aside and state.round_of(pairing):
        begin_again(state, state.put(pairing, game=None))
