"""Who is who: namesakes, other spellings, hidden players, edited names and short names."""

import json
import sqlite3
from contextlib import closing

import pytest
from boardcast.broadcast.schemas.documents import Pairing, Player, Seat
from boardcast.broadcast.schemas.requests import Entrant, PairingForm
from boardcast.broadcast.tournament.game_headers import is_hidden
from boardcast.broadcast.tournament.players.matching import PlayerIndex, SeatingContext
from boardcast.broadcast.tournament.players.seating import Appearances, SeatingPlanner
from boardcast.services.relay.url import KEY_VARIABLE
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.broadcast.queries.test_archive_search import all_outputs, found
from tests.support.relays import KEY, PublicServer, RelayRecorder
from tests.support.server import eventually, ok, running_server

HUNG, HUNG_HORN = "Nguyễn Văn Hùng", "Nguyễn Văn Hưng"
LUKASZ, BJORN = "Wójcik, Łukasz", "Sørensen, Bjørn"


@pytest.fixture
def venue(tmp_path):
    with running_server(tmp_path, model="none") as running:
        yield running


def entrant(player):
    return {"name": player} if isinstance(player, str) else player


def round_form(*pairs):
    rows = enumerate(pairs, 1)
    return {"pairings": [{"board": n, "white": entrant(white), "black": entrant(black)} for n, (white, black) in rows]}


def pair(venue, *pairs):
    """The ids of a new round's players, board by board."""
    made = venue.round(pairs, start=False)
    return [pairing[side]["player"]["id"] for pairing in made["pairings"] for side in ("white", "black")]


def questions(venue, *pairs):
    asked = ok(venue.staff.post("/api/pairings/preview/players", json=round_form(*pairs)))
    return {question["name"]: [player["id"] for player in question["candidates"]] for question in asked}


def name_game(venue, board, white, black="Someone Else"):
    """Names a club game, and returns White as the public sees them."""
    if not any(state["board"] == board for state in ok(venue.staff.get("/api/boards"))):
        venue.play(board, "e4")
    ok(venue.staff.put(f"/api/boards/{board}/games/1/players", json={"white": entrant(white), "black": entrant(black)}))
    return shown(venue, board)


def shown(venue, board):
    return venue.board(board, venue.public)["sheet"]["white"]


def players(venue):
    return {player["id"]: player for player in ok(venue.staff.get("/api/players"))}


def decide(venue, player, same_as):
    return venue.staff.post(f"/api/players/{player}/identity", json={"same_as": same_as})


def test_two_entries_of_a_round_are_two_people_and_are_known_again(venue):
    twin = {"name": "Smith, John", "rating": 1500}
    other_twin = twin | {"rating": 1200}
    assert pair(venue, (HUNG, HUNG_HORN), ("Wang, Li", "Li, Wang"), (twin, other_twin)) == [1, 2, 3, 4, 5, 6]
    again = (("Li, Wang", HUNG_HORN), (other_twin, "WANG,  li"), (HUNG, twin))
    assert questions(venue, *again) == {}
    assert pair(venue, *again) == [4, 2, 6, 3, 1, 5]
    assert questions(venue, ("Li Wang", "Smith, John")) == {"Li Wang": [3, 4], "Smith, John": [5, 6]}


def test_one_person_cannot_be_entered_twice_and_nothing_is_stored(venue):
    refused = venue.staff.post(
        "/api/rounds", json=round_form(({"name": "A", "fide_id": 7}, {"name": "B", "fide_id": 7}))
    )
    assert (refused.status_code, players(venue)) == (409, {})
    assert "two entries have the FIDE id 7" in refused.text
    pair(venue, ("Ann Abel", "Bob Bell"))
    chosen = {"name": "Ann Abel", "player": 1}
    assert "entered twice" in venue.staff.post("/api/rounds", json=round_form((chosen, chosen))).text


def test_ids_and_start_numbers_decide_before_names(venue):
    def numbered(name, number):
        return {"name": name, "start_number": number}

    pair(
        venue, (numbered("Wang, Li", 4), numbered("Wang, Li", 9)), ({"name": LUKASZ, "fide_id": 5}, numbered(BJORN, 2))
    )
    second = (numbered("Wang, Li", 9), numbered("Sorensen, Bjorn", 2))
    assert pair(venue, second, (numbered("Wang, Li", 4), {"name": "Wojcik, L", "fide_id": 5})) == [2, 4, 1, 3]
    assert [players(venue)[number]["name"] for number in (3, 4)] == [LUKASZ, BJORN]
    assert pair(venue, ({"name": LUKASZ, "fide_id": 6}, numbered("Other, Section", 4))) == [5, 6]
    ok(venue.staff.post("/api/events", json={}))
    assert pair(venue, (numbered(BJORN, 30), numbered("Other, Section", 2))) == [4, 6]


def test_a_near_match_is_asked_about_and_with_no_answer_is_another_player(venue):
    pair(venue, (HUNG, "José García"))
    asked = ok(venue.staff.post("/api/pairings/preview", content=f"White,Black\n{HUNG_HORN},Jose Garcia"))["questions"]
    assert [(question["board"], question["colour"], question["candidates"][0]["name"]) for question in asked] == [
        (1, "white", HUNG),
        (1, "black", "José García"),
    ]
    assert pair(venue, (HUNG_HORN, {"name": "Jose Garcia", "player": 2})) == [3, 2]
    assert pair(venue, ("Jose Garcia", HUNG_HORN)) == [2, 3]
    assert pair(venue, ("García, José", HUNG)) == [2, 1]
    assert players(venue)[2]["name"] == "José García"


def test_an_erased_player_is_not_a_namesake_with_another_id(venue):
    name_game(venue, 1, {"name": "Hart, Emily", "fide_id": 111})
    ok(venue.staff.delete("/api/players/1"))
    assert name_game(venue, 2, {"name": "Hart, Emily", "fide_id": 222})["name"] == "Hart, Emily"
    assert name_game(venue, 3, {"name": "Hart-Reed, Em", "fide_id": 111})["name"] == "Player 1"
    assert name_game(venue, 4, "Hart, Emily")["name"] == "Player 4"


def test_a_name_that_may_be_a_hidden_players_is_hidden_until_staff_decide(venue):
    name_game(venue, 1, LUKASZ, BJORN)
    ok(venue.staff.patch("/api/players/1", json={"alias": "Junior 7"}))
    ok(venue.staff.delete("/api/players/2"))
    venue.round([({"name": "Wojcik, Lukasz", "rating": 1234}, {"name": "Sorensen, Bjorn", "rating": 1235})])
    venue.play(1, "d4")
    name_game(venue, 2, "Wojcik, Lukas")
    commentator = venue.client(ok(venue.staff.post("/api/tokens", json={"name": "M", "role": "commentator"}))["token"])
    for client in (venue.public, commentator):
        outputs = all_outputs(venue, client)
        assert "Player 3" in outputs
        assert not [trace for trace in ("jcik", "rensen", '"1234"', ":1234,") if trace in outputs]
        assert found(client, player="wojcik") == found(client, player="sorensen") == []
    assert venue.console()["undecided_players"] == 3
    assert [(player["id"], player["may_be"]) for player in players(venue).values()][:3] == [
        (4, [2]),
        (5, [1]),
        (3, [1]),
    ]

    ok(decide(venue, 3, 1))
    ok(decide(venue, 4, 2))
    ok(decide(venue, 5, None))
    sheet = venue.board(1, venue.public)["sheet"]
    assert (sheet["white"]["name"], sheet["black"]["name"]) == ("Junior 7", "Player 2")
    assert venue.console()["undecided_players"] == 0
    assert pair(venue, ("Wojcik, Lukasz", "Sorensen, Bjorn")) == [1, 2]
    assert name_game(venue, 3, "Wojcik, Lukas")["name"] == "Wojcik, Lukas"
    assert b"rensen" not in b"".join(path.read_bytes() for path in venue.data.glob("games.*"))


def test_hiding_a_player_hides_other_spellings_but_not_an_opponent(venue):
    name_game(venue, 1, HUNG_HORN, HUNG)
    name_game(venue, 2, "Nguyen Van Hung")
    aliased = venue.staff.patch("/api/players/2", json={"alias": "Junior"})
    assert [shown(venue, board)["name"] for board in (1, 2)] == [HUNG_HORN, "Player 3"]
    assert "two people" in decide(venue, 1, 2).text
    assert "hidden player's games" in decide(venue, 2, 3).text
    ok(venue.staff.post(f"/api/journal/{aliased.headers['Journal-Entry']}/undo"))
    assert shown(venue, 2)["name"] == "Nguyen Van Hung"

    ok(venue.staff.patch("/api/players/2", json={"alias": "Junior"}))
    name_game(venue, 3, "Typed Wrongly")
    ok(venue.staff.patch("/api/players/5", json={"name": "Van Hung Nguyen"}))
    assert (players(venue)[5]["name"], shown(venue, 3)["name"]) == ("Van Hung Nguyen", "Player 5")
    ok(venue.staff.patch("/api/players/2", json={"alias": ""}))
    assert [shown(venue, board)["name"] for board in (2, 3)] == ["Nguyen Van Hung", "Van Hung Nguyen"]


def test_marks_from_older_data_folders_still_recognise_their_players(venue):
    stored = [  # Bjørn; Emily Hart with the FIDE id 111; and a John Smith who was once "Smtih, John".
        {"id": 1, "name": "Player 1", "erased": True, "marks": ["b2aeeef3ee570379"]},
        {"id": 2, "name": "Player 2", "erased": True, "marks": ["084d23fb603bd403", "f22ac58eaec57a10"]},
        {"id": 3, "name": "Smith, John", "marks": ["1bfc80c4920175fc"]},
    ]
    with venue.down(), closing(sqlite3.connect(venue.data / "games.sqlite")) as database, database:
        rows = [(player["id"], json.dumps(player)) for player in stored]
        database.executemany("INSERT INTO documents VALUES ('player', ?, ?)", rows)
    assert pair(venue, ("Bjørn Sørensen", "Hart, Emily"), ("John Smtih", "New Player")) == [1, 2, 3, 4]
    assert pair(venue, ({"name": "Reed, Em", "fide_id": 111}, "New Player")) == [2, 4]
    assert pair(venue, ("Sorensen, Bjorn", {"name": "Hart, Emily", "fide_id": 222})) == [5, 6]
    assert (players(venue)[5]["may_be"], players(venue)[6]["name"]) == ([1], "Hart, Emily")


@pytest.mark.parametrize("path", ["game", "round", "player"])
def test_an_edited_name_is_stored_as_typed_and_keeps_the_rest(venue, path):
    jose = {"name": "jose garcia", "rating": 1850, "title": "CM", "fide_id": None, "team": "Alpha"}
    made = venue.round([(jose, "Ann Abel")])
    venue.play(1, "e4")
    edited = {"white": {"name": "José García"}, "black": {"name": "ANN ABEL"}}
    if path == "game":
        saved = venue.staff.put("/api/boards/1/games/1/players", json=edited)
    elif path == "round":
        saved = venue.staff.put(f"/api/rounds/{made['id']}", json={"pairings": [{"board": 1, **edited}]})
    else:
        ok(venue.staff.patch("/api/players/2", json=edited["black"]))
        saved = venue.staff.patch("/api/players/1", json=edited["white"])
    assert shown(venue, 1) == jose | {"name": "José García", "federation": ""}
    assert [player["name"] for player in players(venue).values()] == ["ANN ABEL", "José García"]
    assert pair(venue, ("jose garcia", "Someone Else"))[0] == 1
    ok(venue.staff.post(f"/api/journal/{saved.headers['Journal-Entry']}/undo"))
    assert shown(venue, 1)["name"] == "jose garcia"


def test_another_name_in_a_seat_renames_nobody_and_a_shown_name_sent_back_changes_nothing(venue):
    name_game(venue, 1, {"name": HUNG, "rating": 1500})
    name_game(venue, 2, {"name": HUNG, "rating": 1500})
    assert name_game(venue, 2, HUNG_HORN)["name"] == HUNG_HORN
    assert shown(venue, 1)["name"] == HUNG
    venue.set_up(short_names=True)
    name_game(venue, 1, "Someone E.", shown(venue, 1))
    black = ok(venue.staff.get("/api/boards/1/games/1/players"))["black"]
    assert (black["player"]["name"], black["rating"], len(players(venue))) == (HUNG, 1500, 3)
    assert venue.public.get("/api/boards/1/games/1/players").status_code == 401


def test_short_names_hide_surnames_and_ids_in_their_own_event_only(venue):
    zoe = {"name": "Quillfeather, Zoë", "fide_id": 990001234, "rating": 1234}
    venue.set_up(short_names=True)
    made = venue.round([(zoe, "Tom Thistlewood")])
    venue.play(1, "e4")
    commentator = venue.client(ok(venue.staff.post("/api/tokens", json={"name": "M", "role": "commentator"}))["token"])
    for client in (venue.public, commentator):
        outputs = all_outputs(venue, client)
        assert all(name in outputs for name in ('[White "Zoë Q."]', '[Black "Tom T."]', '[WhiteElo "1234"]'))
        assert not [trace for trace in ("Quill", "Thistle", "990001234") if trace in outputs]
        assert [found(client, player=words) for words in ("zoe q", "qu", "990001234")] == [[1], [], []]
    assert found(venue.staff, player="quill") == [1]

    venue.command(1, type="result", result="1-0")
    ok(venue.staff.post(f"/api/rounds/{made['id']}/close"))
    ok(venue.staff.post("/api/events", json={"short_names": False}))
    venue.round([(zoe, "Ann Abel")])
    venue.play(1, "d4")
    eventually(lambda: found(venue.public, player="zoe") == [2, 1])
    assert found(venue.public, player="quill") == [2]
    assert "Quill" not in venue.public.get("/api/events/1.pgn").text


SPELLINGS = [HUNG, HUNG_HORN, "Nguyen Van Hung", "Van Hung NGUYEN", "Wang, Li", "Li, Wang", "Li Wang"]
ENTRANTS = st.builds(Entrant, name=st.sampled_from(SPELLINGS), start_number=st.none() | st.integers(1, 3))


@settings(max_examples=100, derandomize=True)
@given(st.lists(st.tuples(ENTRANTS, ENTRANTS), min_size=1, max_size=3), st.booleans())
def test_nobody_sits_twice_and_no_spelling_of_a_hidden_name_is_shown_while_he_is_absent(pairs, is_replaced):
    known = {1: Player(id=1, name=HUNG, alias="Junior"), 2: Player(id=2, name="Wang, Li")}
    earlier = [Pairing(id=1, round=1, board=1, white=Seat(player=1, start_number=1), black=Seat(player=2))]
    forms = [PairingForm(board=board, white=white, black=black) for board, (white, black) in enumerate(pairs, 1)]
    context = SeatingContext(earlier, earlier if is_replaced else [], [], short_names=False)
    appearances = Appearances(lambda player: earlier if player in (1, 2) else [])
    seating = SeatingPlanner(PlayerIndex(known.values()), forms, context).plan(iter(range(3, 99)).__next__, appearances)
    known |= {player.id: player for player in (*seating.unjournaled, *seating.corrected)}
    seated = [known[seat.player] for seats in seating.seats for seat in seats]
    assert len({player.id for player in seated}) == 2 * len(pairs)
    if known[1] not in seated:
        assert all(is_hidden(player) for player in seated if "nguy" in player.name.lower())


def test_a_public_broadcaster_is_sent_no_name_that_is_short_or_waits_for_a_decision(tmp_path, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with (
        PublicServer(tmp_path / "public") as public,
        RelayRecorder(public.port) as tap,
        running_server(tmp_path, relays=[tap.address], model="none") as venue,
    ):
        name_game(venue, 7, "Adult, Al", "Both, Bo")
        ok(venue.staff.post("/api/events", json={"short_names": True}))
        name_game(venue, 8, "Thistlewood, Tom", LUKASZ)
        ok(venue.staff.patch("/api/players/4", json={"alias": "Junior"}))
        zoe = {"name": "Quillfeather, Zoë", "fide_id": 990001234, "start_number": 4321}
        venue.round([(zoe, "Both, Bo"), ({"name": "Wojcik, Lukasz", "team": "Rooks"}, "Ann Abel")])
        venue.play(1, "e4")
        venue.play(2, "d4")
        eventually(lambda: public.client.get("/api/archive.csv").text == venue.public.get("/api/archive.csv").text)
        listed = public.client.get("/api/archive.csv").text
        assert all(name in listed for name in ("Adult, Al", "Both, Bo", "Bo B.", "Tom T.", "Zoë Q.", "Player 6"))
        assert len(found(public.client, player="both")) == 1
        secrets = ("Thistle", "Quill", "990001234", ":4321,", "jcik", "Rooks", "spelling:")
        assert not [secret for secret in secrets if secret in tap.text()]
