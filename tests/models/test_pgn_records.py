import chess
import pytest
from boardcast.game.errors import BoardcastError
from boardcast.game.pgn import to_pgn
from boardcast.game.record import Ply, Record
from boardcast.models.pgn_records import read_records

from tests.support.games import plies_of

AFTER_GAP = "r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3"
AFTER_ILLEGAL = "r1bqkbnr/pppp1ppp/2n5/1B2p3/4P3/4KN2/PPPP1PPP/RNBQ3R b kq - 5 4"
ENDING = "8/8/8/4k3/8/8/4P3/4K3 w - - 0 30"


def essentials(record):
    plies = [(ply.kind, ply.uci, ply.san, ply.fen, ply.doubt, ply.clock, ply.elapsed) for ply in record.plies]
    return record.start_fen, record.chess960, record.result, plies


@pytest.mark.parametrize("first_moves", ["", "e4 e5"])
def test_a_game_with_a_gap_an_illegal_move_and_a_set_position_comes_back_as_one(first_moves):
    bishop, pawn = plies_of("Bb5 a6", AFTER_GAP)
    plies = (
        *plies_of(first_moves),
        Ply(kind="gap", fen=AFTER_GAP, doubt="moves were missed"),
        bishop.model_copy(update={"doubt": "it may have been Bc4", "clock": 61.5}),
        pawn,
        Ply(kind="illegal", uci="e1e3", san="Ke1-e3", fen=AFTER_ILLEGAL, doubt="an illegal move"),
        Ply(kind="position", fen=ENDING),
        *plies_of("Kd2", ENDING),
    )
    record = Record(game=1, plies=plies).with_result("1-0", "arbiter")
    without_position = record.model_copy(update={"plies": plies[:-2]})
    without_illegal = record.model_copy(update={"plies": (*plies[:-3], *plies[-2:])})
    text = to_pgn(without_position, {"White": 'A "B"'}) + "\n" + to_pgn(without_illegal)
    first, second = read_records(text, "PGN")
    assert (essentials(first.record), first.tags) == (essentials(without_position), {"White": 'A "B"'})
    assert (essentials(second.record), second.tags) == (essentials(without_illegal), {})


def test_games_need_no_blank_line_between_them_and_a_mate_needs_no_result():
    text = '[White "A"]\n1. e4 (1. d4) {good} e5 1/2-1/2\n[White "B"]\n[Result "*"]\n1. f3 e5 2. g4 Qh4#\n'
    games = read_records(text, "PGN")
    assert [(tags["White"], len(record.plies), record.result) for record, tags in games] == [
        ("A", 2, "1/2-1/2"),
        ("B", 4, "0-1"),
    ]


def test_chess960_castling_is_replayable():
    ((record, _),) = read_records('[Variant "Chess960"]\n[FEN "1k6/8/8/8/8/8/8/RK6 w A - 0 1"]\n\n1. O-O-O *', "PGN")
    assert (record.chess960, record.plies[0].uci, record.board().king(chess.WHITE)) == (True, "b1a1", chess.C1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there is no game"),
        ("Dear all,", "there is no game"),
        ('1. e4 *\n\n[White "B"]\n\n1. e4 e4 *', "game 2: illegal san: 'e4'"),
        ("1. e4 -- 2. d4 *", "move 1 is a null move"),
        ('[Variant "Atomic"]\n\n1. e4 *', "not Atomic"),
        ('[FEN "8/8/8/8/8/8/8/K7 w - - 0 1"]\n\n*', "needs one king"),
    ],
)
def test_what_is_no_game_is_refused_with_the_cause(text, message):
    with pytest.raises(BoardcastError, match=message):
        read_records(text, "PGN")
