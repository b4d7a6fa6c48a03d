"""Splitting and joining games, and setting their date and event, on a real server."""

import random
from collections import Counter
from itertools import pairwise

import chess
import pytest
from boardcast.game.editing.move_parser import push_ply
from boardcast.game.events import GameStarted, MovePlayed
from boardcast.game.record import Ply, Record

from tests.support.games import events_of, plies_of
from tests.support.live import listening, sans
from tests.support.server import eventually, ok, running_server

GAMES = "/api/boards/1/games"


@pytest.fixture
def hall(tmp_path):
    with running_server(tmp_path, model="none") as running:
        yield running


def moves_from(index, plies, game=1):
    return [MovePlayed(game=game, index=at, ply=ply) for at, ply in enumerate(plies, index)]


def two_games_as_one():
    return [*events_of("e4 e5"), *moves_from(2, [Ply(kind="gap", fen=chess.STARTING_FEN), *plies_of("d4 d5")])]


def archive(client):
    """Each game's moves and White's name, by its number."""
    games = {}
    for listing in ok(client.get("/api/archive"))["games"]:
        white = listing["sheet"]["white"]
        games[listing["game"]] = " ".join(sans(ok(client.get(f"{GAMES}/{listing['game']}")))), white and white["name"]
    return games


def undo(hall, response):
    assert response.is_success, response.text
    return hall.staff.post(f"/api/journal/{response.headers['Journal-Entry']}/undo")


def test_a_followed_game_is_split_for_the_waiting_round_and_undone_with_the_moves_since(hall):
    feed = hall.feed(1)
    hall.round([("Ann", "Bob")])
    hall.inject_events(1, *two_games_as_one())
    second_round = hall.round([("Cy", "Di")])

    split = hall.staff.post(f"{GAMES}/1/split", json={"index": 3})
    assert ok(split) == {"game": 2}
    assert (feed.adopted[-1].game, feed.adopted[-1].overruled) == (1, None)
    hall.inject_events(1, *moves_from(2, plies_of("d4 d5 c4")[2:]))
    assert archive(hall.public) == {1: ("e4 e5", "Ann"), 2: ("d4 d5 c4", "Cy")}
    assert [listing["game"] for listing in hall.console()["to_sign"]] == [1]
    assert '[White "Cy"]' in hall.public.get(f"/api/rounds/{second_round['id']}.pgn").text
    assert "each of those games belongs to a round" in hall.staff.post(f"{GAMES}/1/join", json={"game": 2}).text

    undone = undo(hall, split)
    assert archive(hall.public) == {1: ("e4 e5  d4 d5 c4", "Ann")}
    assert (hall.board(1)["record"]["game"], len(feed.adopted[-1].plies)) == (1, 6)
    assert hall.console()["rounds"][1]["pairings"][0]["game"] is None

    ok(undo(hall, undone))
    assert archive(hall.public) == {1: ("e4 e5", "Ann"), 2: ("d4 d5 c4", "Cy")}


def test_a_part_of_an_earlier_game_keeps_its_date_and_place_and_never_takes_the_board(hall, later):
    hall.set_up(name="Autumn")
    hall.inject_events(1, *two_games_as_one())
    ok(hall.staff.put(f"{GAMES}/1/players", json={"white": {"name": "Ann"}}))
    later(3 * 24 * 60)
    ok(hall.staff.post("/api/events", json={"name": "Winter"}))
    hall.inject_events(1, *events_of("c4", game=2))

    with listening(hall.url) as viewer:
        viewer.until("snapshot")
        ok(hall.staff.post(f"{GAMES}/1/split", json={"index": 2, "keep": "second"}))
        hall.inject_events(1, *moves_from(1, plies_of("c4 c5")[1:], game=2))
        viewer.until("move")
    assert {message["game"] for message in viewer.messages if "game" in message} == {1, 2}
    assert archive(hall.public) == {1: ("d4 d5", "Ann"), 2: ("c4 c5", None), 3: ("e4 e5", None)}
    pgns = [hall.public.get(f"{GAMES}/{game}.pgn").text.splitlines()[:3] for game in (1, 2, 3)]
    assert pgns[0] == pgns[2] != pgns[1]

    neighbours = ok(hall.staff.get(f"{GAMES}/1/neighbours"))
    assert [[listing["game"] for listing in neighbours[side]] for side in ("earlier", "later")] == [[3], [2]]
    assert hall.staff.post(f"{GAMES}/3/join", json={"game": 2}).status_code == 409
    with hall.down():
        pass
    feed = hall.feed(1)
    assert hall.board(1)["record"]["game"] == eventually(lambda: feed._game) == 2

    join = hall.staff.post(f"{GAMES}/3/join", json={"game": 1})
    assert archive(hall.public) == {1: ("e4 e5  d4 d5", "Ann"), 2: ("c4 c5", None)}
    ok(undo(hall, join))
    assert archive(hall.public) == {1: ("d4 d5", "Ann"), 2: ("c4 c5", None), 3: ("e4 e5", None)}
    assert hall.board(1)["record"]["game"] == 2


@pytest.mark.parametrize("in_round", [False, True])
def test_a_game_that_was_recorded_as_two_is_joined_and_followed_on_behind_the_delay(hall, later, in_round):
    plies = plies_of("e4 e5 Nf3 Nc6 Bb5")
    hall.set_up(delay_minutes=1)
    feed = hall.feed(1)
    if in_round:
        hall.round([("Ann", "Bob")])
    hall.inject_events(1, *events_of("e4 e5"), GameStarted(game=2, start_fen=plies[1].fen))
    hall.inject_events(1, *moves_from(0, plies[2:4], game=2))
    if not in_round:
        ok(hall.staff.put(f"{GAMES}/2/players", json={"white": {"name": "Ann"}}))
    later(2)
    eventually(lambda: hall.board(1, hall.public)["seq"] == hall.board(1)["seq"])
    shown = archive(hall.public)

    join = hall.staff.post(f"{GAMES}/2/join", json={"game": 1})
    assert ok(join) == {"game": 1}
    assert (feed.adopted[-1].game, len(feed.adopted[-1].plies)) == (2, 4)
    hall.inject_events(1, *moves_from(4, plies[4:], game=2))
    assert archive(hall.staff) == {1: ("e4 e5 Nf3 Nc6 Bb5", "Ann")}
    assert archive(hall.public)[1][0] == shown[1][0] == "e4 e5"

    later(2)
    eventually(lambda: sans(hall.board(1, hall.public)["record"]) == ["e4", "e5", "Nf3", "Nc6", "Bb5"])
    assert archive(hall.public) == archive(hall.staff)
    ok(undo(hall, join))
    assert [sans(ok(hall.staff.get(f"{GAMES}/{game}"))) for game in (1, 2)] == [["e4", "e5"], ["Nf3", "Nc6", "Bb5"]]


def test_a_games_date_and_event_reach_the_pgn_the_csv_and_the_search(hall):
    def found(**search):
        return len(ok(hall.public.get("/api/archive", params=search))["games"])

    hall.set_up(name="Autumn", time_control="5+3")
    ok(hall.staff.post("/api/events", json={"name": "Winter"}))
    hall.play(1, "e4")
    recorded = hall.public.get(f"{GAMES}/1.pgn").text

    dated = hall.staff.patch(f"{GAMES}/1/tags", json={"date": "14.3.2019", "event": 'At "home"'})
    pgn = hall.public.get(f"{GAMES}/1.pgn").text
    assert '[Event "At \\"home\\""]' in pgn and '[Date "2019.03.14"]' in pgn and "TimeControl" not in pgn
    assert '"2019-03-14","","At ""home"""' in hall.public.get("/api/archive.csv").text
    assert (found(to="2019-03-14"), found(**{"from": "2019-03-15"}), found(event=2)) == (1, 0, 0)

    moved = hall.staff.patch(f"{GAMES}/1/tags", json={"event": "autumn"})
    assert (found(event=1), hall.board(1)["sheet"]["event"]) == (1, "Autumn")
    assert undo(hall, dated).status_code == 409
    ok(undo(hall, moved))
    ok(undo(hall, dated))
    assert hall.public.get(f"{GAMES}/1.pgn").text == recorded

    assert "day first or month first" in hall.staff.patch(f"{GAMES}/1/tags", json={"date": "1/2/2024"}).text
    assert "only an uploaded game" in hall.staff.delete(f"{GAMES}/1").text


@pytest.mark.parametrize("seed", [3])
def test_any_splits_joins_and_undos_keep_every_move_and_leave_all_views_agreed(hall, later, seed):
    chance = random.Random(seed)
    hall.set_up(delay_minutes=seed % 2)
    hall.feed(1)
    played = []
    entries = []
    source_game = 0

    def stored():
        games = (ok(hall.staff.get(f"{GAMES}/{place.game}")) for place in hall.server._app.store.order_of_play(1))
        return [game for game in games if game["plies"]]

    for step in range(30):
        action = chance.choice(["begin", "move", "move", "split", "split", "join", "join", "undo", "undo", "round"])
        games = stored()
        response = None
        if step == 0 or action in ("begin", "move"):
            followed = hall.server._board_manager.followed_game(1)
            events = []
            if followed is None or action == "begin":
                source_game += 1
                followed = Record(game=source_game)
                events.append(GameStarted(game=source_game, start_fen=chess.STARTING_FEN))
            position = followed.board()
            plies = [push_ply(position, chance.choice(list(position.legal_moves))) for _ in range(2)]
            played += [ply.uci for ply in plies]
            hall.inject_events(1, *events, *moves_from(len(followed.plies), plies, source_game))
        elif action == "round" and seed % 4 > 1:
            hall.round([(f"Ann {step}", f"Bob {step}")])
        elif action == "undo" and entries:
            response = hall.staff.post(f"/api/journal/{entries.pop(-chance.randint(1, len(entries[-2:])))}/undo")
        elif action == "split":
            game = chance.choice(games)
            form = {"index": chance.randrange(len(game["plies"])), "keep": chance.choice(["first", "second"])}
            response = hall.staff.post(f"{GAMES}/{game['game']}/split", json=form)
        elif action == "join" and len(games) > 1:
            first, second = chance.choice(list(pairwise(games)))
            response = hall.staff.post(f"{GAMES}/{first['game']}/join", json={"game": second["game"]})

        if response is not None and response.status_code != 409:
            assert response.is_success, response.text
            entries.append(response.headers["Journal-Entry"])
        moves = Counter(ply["uci"] for game in stored() for ply in game["plies"])
        assert not Counter(played) - moves
        main = hall.server._board_manager.main_game(1)
        assert hall.board(1)["record"] == main.model_dump(mode="json")
        assert main.game == hall.server._app.store.main_game(1)

    later(2)
    eventually(lambda: hall.board(1, hall.public)["seq"] == hall.board(1)["seq"])
    assert archive(hall.public) == archive(hall.staff)
    assert hall.board(1, hall.public)["record"]["game"] == hall.board(1)["record"]["game"]
