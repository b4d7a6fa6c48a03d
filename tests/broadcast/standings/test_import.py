"""Importing results: what is filled in, what is listed, and who stays hidden."""

from tests.support.server import ok
from tests.support.standings import SWISS, import_results, points, standings, trf


def test_a_file_fills_in_what_we_lack_lists_each_disagreement_and_is_undone_whole(venue):
    names = ["Ann", "Bob", "Cy", "Dee", "Ed", "Fay", "Gus", "Hal", "Ivy", "Jo", "Kim", "Lee", "Max", "Ned"]
    venue.round(list(zip(names[::2], names[1::2], strict=True)))
    venue.play(1, "e4 e5")
    for board in 2, 3, 4:
        venue.command(board, type="result", result="1-0")
    venue.play(7, "e4 e5")
    before = standings(venue.public)
    text = """Ann - Bob 0-1
        Cy - Dee 1-0
        Ed - Fay ½-½
        Hal - Gus 0-1
        Ivy - Jo -:+
        Kim - Zoe 1-0
        Max - Ned +:-
        Olga - Pat 1-0
        Quin - bye ½-½"""

    preview = ok(venue.staff.post("/api/results/preview", content=text))
    assert standings(venue.public) == before
    answer = venue.staff.post("/api/results", content=text)
    assert ok(answer) == preview
    assert (preview["agreed"], preview["added"], preview["new_players"]) == (1, 2, ["Olga", "Pat", "Quin"])
    assert [one["board"] for one in preview["filled"]] == [1, 5]
    assert [(one["board"], one["about"], one["location"]) for one in preview["disagreements"]] == [
        (3, "result", "line 3"),
        (4, "colours", "line 4"),
        (6, "opponent", "line 6"),
        (7, "forfeit", "line 7"),
    ]
    scorers = {name: score for name, score in points(venue.public).items() if score}
    assert scorers == dict.fromkeys(["Bob", "Cy", "Ed", "Gus", "Jo", "Olga"], 1) | {"Quin": 0.5}
    assert [venue.board(board)["record"]["reason_code"] for board in (1, 5)] == ["results_file", "forfeit"]
    assert len(ok(venue.public.get("/api/boards"))) == 7

    assert import_results(venue, text)["agreed"] == 5
    ok(venue.staff.post(f"/api/journal/{answer.headers['Journal-Entry']}/undo"))
    assert standings(venue.public) == before


def test_a_similar_name_must_be_decided_and_a_round_that_is_not_armed_stays_private(venue):
    venue.round([("Ábel, Ann", "Dunn, Dee")])
    venue.round([("Cole, Cy", "Bell, Bob")], start=False)
    text = trf({"Abel, Ann": "2w1 0-H", "Dunn, Dee": "1b0 0-U", "Cole, Cy": "0-H 4w*", "Bell, Bob": "0-Z 3b*"})
    (question,) = ok(venue.staff.post("/api/results/preview", content=text))["questions"]
    assert venue.staff.post("/api/results", content=text).status_code == 409

    import_results(venue, text, f"answer={question['entrant']}:keep:{question['candidates'][0]['id']}")
    assert points(venue.public) == {"Ábel, Ann": 1, "Cole, Cy": 0.5, "Dunn, Dee": 0, "Bell, Bob": 0}
    assert len(standings(venue.public)["rounds"]) == 1
    ok(venue.staff.post("/api/rounds/2/start"))
    assert points(venue.public) == {"Ábel, Ann": 1.5, "Cole, Cy": 0.5, "Dunn, Dee": 1, "Bell, Bob": 0}
    for query in "answer=0:keep:999", "answer=x", "round=0":
        assert venue.staff.post(f"/api/results?{query}", content=text).status_code in (409, 422)


def test_aliases_erasures_and_short_names_hold_through_later_files(venue):
    import_results(venue, trf({name: " ".join(rounds.split()[:2]) for name, rounds in SWISS.items()}))
    ids = {player["name"]: player["id"] for player in ok(venue.staff.get("/api/players"))}
    ok(venue.staff.patch(f"/api/players/{ids['Abel, Ann']}", json={"alias": "Knight Owl"}))
    ok(venue.staff.delete(f"/api/players/{ids['Bell, Bob']}"))
    assert import_results(venue, trf(SWISS))["new_players"] == []
    venue.set_up(short_names=True)

    erased = f"Player {ids['Bell, Bob']}"
    assert points(venue.public) == {"Knight Owl": 2.5, erased: 2.5, "Cy C.": 2, "Ed E.": 0.5, "Dee D.": 0}
    written = ok(venue.staff.get("/api/events/1.trf")).text
    outputs = written + venue.public.get("/api/events/1/standings").text
    assert [secret for secret in ("Abel", "Bell", "Cole", "40010", "2000", "1900") if secret in outputs] == []
    again = import_results(venue, written)
    assert (again["added"], again["replaced"], again["new_players"]) == (0, [], [])
    stored = b"".join(path.read_bytes() for path in venue.data.iterdir() if path.is_file())
    assert [secret for secret in (b"Bell", b"400102", b'rating":1900') if secret in stored] == []
