"""The rules that no change to rounds and pairings may break.

1. A round's game that has a move or a result keeps a pairing, and no game has two.
2. A round's game in play keeps its board.
3. A result stays with its player, and a signed game keeps its players, unless the arbiter states
   names and result together.
4. An event has one live round at most, and no two rounds with one number. A round has one
   pairing on a board.
5. A round that has not started has only the games that the arbiter began by hand.

Only what a change itself breaks counts, so that a fault in an older data folder does not block
its own repair.
"""

from collections import Counter
from collections.abc import Iterator

from ....game.game_assignment import is_in_play, is_untouched
from ....game.record import Record
from ...schemas.documents import Pairing
from ...schemas.standings import POINTS
from .state import AssignmentState


def find_conflict(before: AssignmentState, after: AssignmentState) -> str | None:
    """Say how a change makes rounds or pairings contradict each other, or return None."""
    old_conflicts = set(_conflicts(before))
    for conflict in _conflicts(after):
        if conflict not in old_conflicts:
            return conflict
    return None


def find_loss(before: AssignmentState, after: AssignmentState) -> str | None:
    """Say how a change takes a game's pairing, players or board from it, or return None."""
    losses = [*_lost_players(before, after), *_lost_boards(before, after)]
    return losses[0] if losses else None


def player_ids(pairing: Pairing | None) -> tuple[int | None, int | None]:
    """Return White's id and Black's."""
    if pairing is None:
        return None, None
    white = None if pairing.white is None else pairing.white.player
    black = None if pairing.black is None else pairing.black.player
    return white, black


def _lost_boards(before: AssignmentState, after: AssignmentState) -> Iterator[str]:
    for board in before.boards:
        main = before.main_game(board)
        occupant = before.occupant(board)
        if main is None or occupant is None:
            continue
        if is_in_play(after.records[board, main.game]) and not after.is_main(board, main.game):
            yield f"round {occupant.number} is being played on board {board}"
    for board, game in after.given_board_back:
        if not after.is_main(board, game):
            yield f"board {board} has moved on to another game"


def _lost_players(before: AssignmentState, after: AssignmentState) -> Iterator[str]:
    for pairing in before.pairings.values():
        old = before.game_of(pairing)
        if pairing.round is None or old is None:
            continue
        key = (pairing.board, old.game)
        new = after.records[key]
        if is_untouched(new):
            continue

        owner = after.pairing_of(*key)
        content = "a result" if new.status == "finished" else "moves"
        subject = f"the game on board {pairing.board} has {content}"
        if owner is None or owner.round != pairing.round:
            yield f"{subject}, and would be left without its pairing"
        elif key in after.may_change_players or player_ids(owner) == player_ids(pairing):
            continue
        elif new.signed and not _keeps_seats(pairing, owner):
            yield f"the game on board {pairing.board} has been signed off under its present names"
        elif new.status == old.status == "finished" and not _points(pairing, old) <= _points(owner, new):
            yield f"{subject}, which would go to another player"
        elif any(player_ids(pairing)) and not any(player_ids(owner)):
            yield f"{subject}, and would be left without names"


def _keeps_seats(old: Pairing, new: Pairing) -> bool:
    """Whether every player keeps their seat. An empty seat may be filled."""
    return all(was in (None, now) for was, now in zip(player_ids(old), player_ids(new), strict=True))


def _points(pairing: Pairing, record: Record) -> set[tuple[int, float]]:
    """Return each named player's id and score."""
    scores = zip(player_ids(pairing), POINTS[record.result], strict=True)
    return {(player, points) for player, points in scores if player is not None}


def _conflicts(state: AssignmentState) -> Iterator[str]:
    yield from _round_conflicts(state)
    yield from _pairing_conflicts(state)


def _round_conflicts(state: AssignmentState) -> Iterator[str]:
    rounds = state.rounds.values()
    number_counts = Counter((round_.tournament, round_.number) for round_ in rounds)
    for (_, number), count in number_counts.items():
        if count > 1:
            yield f"there is a round {number} already"

    live_rounds = [round_ for round_ in rounds if round_.state == "live"]
    if len(live_rounds) > 1:
        numbers = " and ".join(str(number) for number in sorted(round_.number for round_ in live_rounds))
        yield f"rounds {numbers} would be live at once; close the one that is live first"
    for round_ in live_rounds:
        if round_.tournament != state.event.id:
            yield f"round {round_.number} belongs to an event that is over"


def _pairing_conflicts(state: AssignmentState) -> Iterator[str]:
    pairings = state.pairings.values()
    board_counts = Counter((pairing.round, pairing.board) for pairing in pairings if pairing.round)
    for (round_id, board), count in board_counts.items():
        if count > 1:
            yield f"board {board} is paired twice"
        if round_id not in state.rounds:
            yield f"the pairing of board {board} would have no round; delete the round instead"

    game_counts = Counter((pairing.board, pairing.game) for pairing in pairings if pairing.game)
    for (board, game), count in game_counts.items():
        if count > 1:
            yield f"game {game} of board {board} is another pairing's; undo the later change first"

    for pairing in pairings:
        if is_premature(state, pairing):
            yield f"the game on board {pairing.board} has begun; restart it first if it was only a warm-up"


def is_premature(state: AssignmentState, pairing: Pairing) -> bool:
    """Whether a pairing has a game that its round's state does not allow."""
    round_ = state.round_of(pairing)
    if round_ is None or pairing.game is None:
        return False
    return round_.state == "draft" or (round_.state == "armed" and not pairing.late)
