import random
from functools import reduce

import chess
import pytest
from boardcast.game.editing.regroup import (
    events_replacing,
    join_records,
    removed_game,
    revert_regrouping,
    split_record,
)
from boardcast.game.errors import BoardcastError
from boardcast.game.events import apply
from boardcast.game.record import Notice, Ply, Record

from tests.support.games import plies_of

SET_UP_AGAIN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w - - 0 3"


def game(moves, fen=chess.STARTING_FEN, number=1):
    return Record(game=number, start_fen=fen, plies=plies_of(moves, fen)).with_all_settled()


def sans(record):
    return " ".join(ply.san or ply.kind for ply in record.plies)


def two_games():
    plies = (*plies_of("e4 e5 Ke2"), Ply(kind="gap", fen=SET_UP_AGAIN), *plies_of("f3 e5 g4 Qh4#", SET_UP_AGAIN))
    notices = (Notice(ply=1, text="early"), Notice(ply=5, text="late"))
    return Record(game=1, plies=plies, settled=8, notices=notices).with_result("0-1", "checkmate")


@pytest.mark.parametrize("index", [3, 4])
def test_a_split_at_a_gap_drops_it_and_a_game_from_the_start_gets_move_one_and_castling(index):
    first, second = split_record(two_games(), index, first_keeps_result=True)
    assert (sans(first), first.status, first.notices) == ("e4 e5 Ke2", "result_needed", (Notice(ply=1, text="early"),))
    assert (second.start_fen, second.plies) == (chess.STARTING_FEN, game("f3 e5 g4 Qh4#").plies)
    assert (second.result, second.settled, second.notices) == ("0-1", 4, (Notice(ply=1, text="late"),))


@pytest.mark.parametrize(("first_keeps", "results"), [(True, ["1-0", "*"]), (False, ["*", "1-0"])])
def test_a_result_that_a_person_gave_stays_with_the_players(first_keeps, results):
    record = game("e4 e5 Nf3 Nc6").with_result("1-0", "arbiter").model_copy(update={"signed": True})
    parts = split_record(record, 2, first_keeps_result=first_keeps)
    assert [(part.result, part.signed, part.is_open) for part in parts] == [(each, False, False) for each in results]
    assert join_records(*parts).result == "1-0"


@pytest.mark.parametrize("index", [0, 8, 9])
def test_each_part_needs_a_move(index):
    with pytest.raises(BoardcastError, match="needs a move"):
        split_record(two_games(), index, first_keeps_result=True)


def test_a_join_restores_move_numbers_and_castling_rights_or_else_leaves_a_doubted_gap():
    whole = game("e4 e5 Ke2 Nc6 Ke1 Nf6 d3 d6")
    as_read = f"{whole.fen_before(6).split()[0]} w KQkq - 0 1"
    assert join_records(game("e4 e5 Ke2 Nc6 Ke1 Nf6"), game("d3 d6", as_read)).plies == whole.plies

    joined = join_records(game("e4 e5 Ke2 Nc6"), game("d3 d6", as_read))
    assert sans(joined) == "e4 e5 Ke2 Nc6 gap d3 d6"
    assert joined.plies[4].doubt
    assert joined.label(5) == "3. d3"


@pytest.mark.parametrize("seed", range(20))
def test_joining_the_parts_gives_the_game_and_undoing_keeps_the_moves_played_since(seed):
    chance = random.Random(seed)
    board = chess.Board()
    moves = []
    while len(moves) < 24 and not board.is_game_over():
        moves.append(board.san_and_push(chance.choice(list(board.legal_moves))))
    later = game(" ".join(moves))
    whole = game(" ".join(moves[:-3]))
    index = chance.randrange(1, len(whole.plies) - 1)

    first, second = split_record(whole, index, first_keeps_result=True)
    assert join_records(first, second) == whole
    for before, after in [(whole, first), (None, second), (second, removed_game(1)), (removed_game(1), second)]:
        assert reduce(apply, events_replacing(before, after), before) == after

    _, played_on = split_record(later, index, first_keeps_result=True)
    before = [whole, removed_game(2)]
    assert revert_regrouping(before, [first, second], [first, played_on]) == [later, removed_game(2)]
    assert revert_regrouping([first, second], before, [later, removed_game(2)]) == [first, played_on]
    with pytest.raises(BoardcastError, match="has changed since"):
        revert_regrouping(before, [first, second], [first.with_result("1-0", "arbiter"), second])
