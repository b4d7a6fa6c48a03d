"""Reading results and byes, as programs and people write them."""

import pytest
from boardcast.broadcast.pairings.results import read_results
from boardcast.game.errors import BoardcastError

from tests.support.standings import trf


def lines_of(text):
    file = read_results(text.encode())
    names = [entrant.name for entrant in file.entrants]
    return [
        (names[one.white], None if one.black is None else names[one.black], one.result, one.type)
        for one in file.results
    ]


@pytest.mark.parametrize(
    ("spellings", "result", "kind"),
    [
        ("1-0|1 - 0|1:0|1\u20130|1.0-0.0|'1-0", "1-0", "game"),
        ("½-½|1/2-1/2|0.5-0.5|0,5 : 0,5|½|=|Draw|remis", "1/2-1/2", "game"),
        ("+:-|+ - -|+/-|+-|1F-0F|1K - 0K|1-0 FF|1-0 (forfeit)", "1-0", "forfeit"),
        ("-:+|- - +|0F-1F", "0-1", "forfeit"),
        ("-:-|- - -|0-0", "0-0", "forfeit"),
        ("|*|-", "*", "game"),
    ],
)
def test_spellings_of_a_result(spellings, result, kind):
    for text in spellings.split("|"):
        assert lines_of(f"White;Black;Result\nAnn;Bob;{text}\nCy;Dee;0-1")[0] == ("Ann", "Bob", result, kind), text


@pytest.mark.parametrize("text", ["Jan-00", "1", "10", "1-1", "½-0", "01:00:00", "adjourned"])
def test_a_cell_that_is_no_result_is_named_and_never_guessed(text):
    file = read_results(f"White;Black;Result\nAnn;Bob;{text}\nCy;Dee;0-1".encode())
    assert (len(file.results), file.warnings[0].startswith(f"line 2: “{text}”")) == (1, True)


def test_byes_count_from_either_side_and_one_with_no_points_is_left_out():
    rows = "Ann,bye,1\nBob,not paired,½\nbye,Cy,0-1\nDee,not paired,\nEd,half point bye,\nFay,bye,"
    assert [(name, result) for name, _, result, _ in lines_of(f"White,Black,Result\n{rows}")] == [
        ("Ann", "1-0"),
        ("Bob", "1/2-1/2"),
        ("Cy", "1-0"),
        ("Dee", "0-1"),
        ("Ed", "1/2-1/2"),
    ]


def test_a_team_lists_result_is_the_left_players_even_with_black():
    text = "Bo.;1;Alpha;Rtg;-;2;Gamma;Rtg;2 : 0\n1.1;;Ann;2300;-;;Bob;2010;1 - 0\n1.2;;Cy;1900;-;;Dee;2400;1 - 0"
    assert lines_of(text) == [("Ann", "Bob", "1-0", "game"), ("Dee", "Cy", "0-1", "game")]


def test_a_trf_result_is_read_from_both_players_lines():
    text = trf({"Ann": "2w0 2bW 2w=", "Bob": "1b0 1wL 1b0"})
    assert lines_of(text) == [("Ann", "Bob", "0-0", "forfeit"), ("Bob", "Ann", "0-1", "unrated_game")]
    assert "“½:0” is no result" in read_results(text.encode()).warnings[0]


def test_a_player_is_one_person_across_rounds_and_namesakes_are_two():
    rows = "1,Ann,1500,Bob,1600,1-0\n1,Cy,,Ann,2000,1-0\n2,BOB,,Ann,2000,0-1\n2,Ann,1500,Cy,1700,0-1"
    file = read_results(f"Round,White,Rating,Black,Rating,Result\n{rows}".encode())
    assert sorted((one.name.title(), one.rating) for one in file.entrants) == [
        ("Ann", 1500),
        ("Ann", 2000),
        ("Bob", 1600),
        ("Cy", 1700),
    ]


def test_a_list_with_no_results_is_refused():
    with pytest.raises(BoardcastError, match="no results were found"):
        read_results(b"White,Black\nAnn,Bob")
