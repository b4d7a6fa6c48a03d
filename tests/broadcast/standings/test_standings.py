"""Standings, tie-breaks and team matches, through the API."""

import pytest
import trf as other_parser
from gacrux.tiebreak import tiebreak
from gacrux.trf2json import trf2json

from tests.support.server import eventually, ok
from tests.support.standings import SWISS, import_results, points, standings, table, trf

EVERY_TIE_BREAK = (["BH/C1", "BH", "SB", "DE", "WIN", "PS"], ["DE", "BH/C2", "BH/M1", "WON", "BPG", "BWG"], ["KS"])


def test_unplayed_rounds_count_as_article_16_says(venue):
    # Ed's last two rounds count as draws for his opponents, so he is worth 1. An unplayed round is a game against a
    # dummy with one's own score, but at most the absent opponent's, or for a bye half of the rounds.
    import_results(venue, trf(SWISS))
    assert table(venue.public) == [
        (1, "Abel, Ann", 2.5, 4.5, 4.5, 3.25),  # 0 + 2.5 + 2
        (2, "Bell, Bob", 2.5, 3.5, 3.5, 2.25),  # 1 + 2.5 + 0
        (3, "Cole, Cy", 2, 4, 4, 1.5),  # 1.5 + 0 + 2.5
        (4, "Egan, Ed", 0.5, 1, 1.5, 0.25),  # 0.5 three times
        (5, "Dunn, Dee", 0, 5, 7, 0),
    ]
    assert points(venue.public, "round=1")["Abel, Ann"] == 1
    assert venue.public.get("/api/events/2/standings").status_code == 404


def checker_table(text, rounds, codes, *, round_robin):
    """Gacrux reads the file itself, so nothing of ours comes between."""
    reader = trf2json()
    reader.parse_file(text, 0)
    event = reader.get_tournament(1)
    event["tournamentInfo"].pop("startDate", None)  # So that today's regulations apply.
    options = {"tiebreak": ["PTS", *codes], "check": False, "swiss": not round_robin, "pre_determined": round_robin}
    ranked = tiebreak(event, rounds, options).compute_tiebreaks(event, options)
    names = {player.startrank: player.name for player in other_parser.loads(text).players}
    return {(row["rank"], names[row["cid"]], *map(float, row["tiebreakScore"])) for row in ranked["competitors"]}


@pytest.mark.parametrize(("name", "rounds"), [("fide_javafo_open_gros.trf", 4), ("lichess_swiss.trf", 10)])
def test_a_real_file_gets_the_checkers_standings_and_is_written_back(venue, shared_data, name, rounds):
    text = (shared_data / "pairings" / name).read_text()
    assert import_results(venue, text)["warnings"] == []
    original = other_parser.loads(text).players
    for player in original:  # A file's total includes a half-point bye that is booked for the next round.
        player.points -= 0.5 * sum(game.result == "H" for game in player.games[rounds:])
    assert points(venue.public) == {player.name: player.points for player in original}
    for codes in EVERY_TIE_BREAK:
        for round_robin in False, True:
            venue.set_up(tie_breaks=codes, round_robin=round_robin)
            assert set(table(venue.public)) == checker_table(text, rounds, codes, round_robin=round_robin)

    def facts(player):
        games = [
            (game.startrank, game.color, game.result) if game.startrank else game.result.replace("-", "Z")
            for game in player.games[:rounds]
        ]
        return player.startrank, player.name, player.rating, player.fed, player.id or 0, player.points, games

    written = ok(venue.staff.get("/api/events/1.trf")).text
    assert list(map(facts, other_parser.loads(written).players)) == list(map(facts, original))
    assert set(table(venue.public)) == checker_table(written, rounds, ["KS"], round_robin=True)
    again = import_results(venue, written)
    assert (again["added"], again["replaced"], again["disagreements"]) == (0, [], [])


def test_tie_breaks_wait_for_the_round_and_a_lone_player_with_a_result_has_a_bye(venue):
    venue.round([("Ann", "Bob"), ("Cy", "Dee"), ("Ed", None)])
    for board, result in (1, "1-0"), (2, "1/2-1/2"), (3, "1-0"):
        venue.command(board, type="result", result=result)
    second = venue.round([("Ed", "Ann"), ("Bob", "Cy")])
    venue.play(1, "e4")
    ok(venue.staff.post(f"/api/pairings/{second['pairings'][1]['id']}", json={"action": "forfeit", "result": "0-1"}))
    venue.round([("Ann", "Zoe")], start=False)

    seen = standings(venue.public)
    assert (seen["round"], seen["tie_breaks_round"], len(seen["rounds"])) == (2, 1, 2)
    assert [(game["type"], game["game"]) for game in seen["rounds"][1]["games"]] == [("game", 2), ("forfeit", None)]
    assert points(venue.public) == {"Cy": 1.5, "Ed": 1, "Ann": 1, "Dee": 0.5, "Bob": 0}
    scores = {"white": {"points": 1, "games": 1}, "black": {"points": 1, "games": 1}}
    assert ok(venue.public.get("/api/boards/1/games/2/scores")) == scores
    assert "0000 - U     1 w  \r\n" in ok(venue.staff.get("/api/events/1.trf")).text
    assert venue.public.get("/api/events/1.trf").status_code == 401


def test_own_and_imported_results_and_their_corrections_each_wait_out_the_delay(venue, later):
    venue.set_up(delay_minutes=15)
    venue.round([("Ann", "Bob"), ("Cy", "Dee")])
    later(16)
    eventually(lambda: standings(venue.public)["round"] == 1)
    venue.command(1, type="result", result="1-0")
    import_results(venue, "Cy - Dee 0-1\nEd - Fay 1-0")
    venue.round([("Ann", "Dee"), ("Bob", "Cy")])  # The games leave their boards.
    later(14)
    assert points(venue.public) == dict.fromkeys(["Ann", "Bob", "Cy", "Dee"], 0)
    assert ok(venue.public.get("/api/boards/1/games/1/scores"))["white"] == {"points": 0, "games": 0}

    import_results(venue, "Ed - Fay 0-1", "round=1")
    venue.command(1, game=1, type="result", result="1-0", reason="forfeit")
    later(2)
    eventually(lambda: {name for name, score in points(venue.public).items() if score} == {"Dee", "Ed"})
    later(15)
    eventually(lambda: {name for name, score in points(venue.public).items() if score} == {"Ann", "Dee", "Fay"})
    assert standings(venue.public)["rounds"][0]["games"][0]["type"] == "forfeit"


TEAM_RESULTS = """Round,White,White team,Black,Black team,Result
1,Ann,Alpha,Bob,Beta,1-0
1,Bea,Beta,Al,Alpha,½-½
1,Cy,Gamma,Dee,Delta,1-0
1,Dan,Delta,Cal,Gamma,+:-
2,Cy,Gamma,Ann,Alpha,1-0
2,Al,Alpha,Cal,Gamma,
"""


def test_team_matches_have_scores_even_with_a_hidden_player(venue):
    import_results(venue, TEAM_RESULTS)
    (ann,) = ok(venue.staff.get("/api/players?search=Ann"))
    ok(venue.staff.delete(f"/api/players/{ann['id']}"))
    seen = standings(venue.public)
    assert [[tuple(match.values()) for match in round_["matches"]] for round_ in seen["rounds"]] == [
        [(["Alpha", "Beta"], [1.5, 0.5], True), (["Gamma", "Delta"], [1, 1], True)],
        [(["Gamma", "Alpha"], [1, 0], False)],
    ]
    teams = [(team["name"], team["match_points"], team["game_points"]) for team in seen["teams"]]
    assert teams == [("Alpha", 2, 1.5), ("Gamma", 1, 2), ("Delta", 1, 1), ("Beta", 0, 0.5)]
    written = ok(venue.staff.get("/api/events/1.trf")).text
    assert [len(team.startranks) for team in other_parser.loads(written).teams] == [2, 2, 2, 2]

    import_results(venue, "Round,White,White team,Black,Black team,Result\n3,Bob,Beta,Bea,Beta,1-0")
    assert standings(venue.public)["teams"] == []  # The teams are only the players' clubs.
