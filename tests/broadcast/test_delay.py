import random

import chess
import pytest
from boardcast.broadcast.archive import Logged, after_event
from boardcast.broadcast.delay import DelayLine, veiled
from boardcast.game.events import Clocked, GameStarted, MovePlayed, Noticed, Revised, Settled, StatusChanged, apply
from boardcast.game.record import Notice, Ply

from tests.support.games import events_of, jpeg, plies_of
from tests.support.hall import eventually, hall, ok
from tests.support.live import listening, sans

DELAY = 10


def random_log(seed):
    """A game with moves taken back and replaced, and results given and withdrawn, at all sorts of intervals."""
    dice, board, log, game, now = random.Random(seed), chess.Board(), [], None, 0.0

    def ply():
        move = dice.choice(list(board.legal_moves)[:3])
        return Ply(uci=move.uci(), san=board.san_and_push(move), fen=board.fen())

    def next_event():
        count = len(board.move_stack)
        match dice.choices(["move", "revise", "settle", "status", "notice", "clock"], [6, 2, 2, 1, 1, 3])[0]:
            case "move" if not board.is_game_over():
                return MovePlayed(game=1, index=count, ply=ply())
            case "clock" if count:
                return Clocked(game=1, index=dice.randrange(count) if dice.random() < 0.3 else count - 1, clock=now)
            case "settle":
                return Settled(game=1, count=count)
            case "status":
                return StatusChanged(
                    game=1, **dice.choice([{"status": "playing"}, {"status": "finished", "result": "1-0"}])
                )
            case "notice":
                return Noticed(game=1, notice=Notice(ply=count, text="taken back: a secret", doubt=dice.random() < 0.5))
        for _ in range(back := min(count, dice.randint(1, 3))):
            board.pop()
        plies = tuple(ply() for _ in range(dice.randint(0, 2)) if not board.is_game_over())
        return Revised(game=1, index=count - back, plies=plies, start_fen=chess.STARTING_FEN)

    for seq in range(1, 50):
        event = next_event() if game else GameStarted(game=1, start_fen=chess.STARTING_FEN)
        before, game = game and game.record, after_event(game, event, now := now + dice.choice([0, 1, 3, 12]))
        log.append(Logged(1, seq, now, event, before, game))
    return log


def line_of(record):
    return [ply.uci for ply in record.plies]


@pytest.mark.parametrize("seed", range(40))
def test_only_what_stood_for_the_whole_delay_comes_out_and_a_restart_changes_nothing(seed):
    log, line, seen, seq = random_log(seed), DelayLine(DELAY, (), 0, 0), None, 0
    for now in range(int(log[-1].at) + DELAY + 1):
        for logged in log:
            if logged.at == now:
                line.add(logged)
        for released in line.release(now):
            logged, seq, before = log[seq], seq + 1, line_of(seen) if seen else []
            assert (released.seq, now) == (seq, logged.at + DELAY)
            if released.shown:
                event, game = released.shown
                seen = apply(seen, event)
                assert seen == game.record
                assert "secret" not in event.model_dump_json()
                assert all(ply.clock is None or ply.clock <= now - DELAY for ply in seen.plies)
                window = [each.after.record for each in log[seq - 1 :] if each.at <= now]
                if (moves := line_of(seen)) != before[: len(moves)]:
                    assert all(line_of(record)[: len(moves)] == moves for record in window)
                if isinstance(event, StatusChanged):
                    assert all(record.result == event.result for record in window)
        if seen and now % 7 == 0:
            stored = [each for each in log if each.at <= now]
            again = DelayLine(DELAY, stored, len(stored), now)
            restored = again.partly_shown(1) or veiled(log[seq - 1].after)
            assert (again.seq, restored.record.model_dump()) == (seq, seen.model_dump())
    assert seen.model_dump() == veiled(log[-1].after).record.model_dump()


def everything_public(venue):
    paths = ["/api/boards", "/live.pgn", "/games.pgn", "/api/events/1.pgn", "/api/rounds/1.pgn", "/api/archive"]
    paths += ["/api/archive.pgn", "/api/archive.csv", "/api/archive?opening=sicilian", "/api/boards/1/games"]
    paths += [f"/api/boards/1/games/1{tail}" for tail in ("", ".pgn", "/view")]
    with listening(venue.url) as viewer:
        return "\n".join([str(viewer.until("snapshot")), *(venue.public.get(path).text for path in paths)])


def test_every_public_output_waits_is_released_by_the_clock_and_survives_a_restart(venue, later):
    venue.set_up(delay_minutes=15, public_pictures=True)
    venue.round([("White A", "Black A")])
    venue.plant(1, *events_of("e4 c5")[1:], Settled(game=1, count=2), pictures={"after-c5": jpeg(9)})
    venue.feed(1).picture = jpeg(200)
    venue.command(1, type="result", result="1-0")
    assert (sans(venue.board(1)["record"]), venue.staff.get("/api/boards/1/camera.jpg").content) == (
        ["e4", "c5"],
        jpeg(200),
    )
    for _ in range(2):
        public = everything_public(venue)
        assert not [secret for secret in ("e4", "c5", "1-0", "Sicilian") if secret in public]
        assert '[White "White A"]' in public
        statuses = [
            venue.public.get(f"/api/boards/1/{path}").status_code for path in ("camera.jpg", "pictures/after-c5.jpg")
        ]
        assert statuses == [204, 404]
        assert venue.public.get("/api/boards/1/games/1/advice?ply=0").status_code == 404
        assert ok(venue.public.get("/api/event"))["rounds"][0]["state"] == "armed"
        with venue.down():
            later(7)
    with listening(venue.url) as viewer:
        viewer.until("snapshot")
        later(1.1)
        viewer.until("status", result="1-0")
    assert [each["san"] for each in viewer.messages if each["type"] == "move"] == ["e4", "c5"]
    assert "1. e4 c5 1-0" in venue.public.get("/api/rounds/1.pgn").text
    assert len(ok(venue.public.get("/api/archive?opening=sicilian"))["games"]) == 1
    assert venue.public.get("/api/boards/1/camera.jpg").content == jpeg(9)
    assert ok(venue.public.get("/api/event"))["rounds"][0]["state"] == "live"


def test_a_move_corrected_within_the_delay_is_never_shown(venue, later):
    venue.set_up(delay_minutes=15)
    venue.round([("White A", "Black A")])
    with listening(venue.url) as viewer:
        viewer.until("snapshot")
        venue.play(1, "d4 Nh6")
        later(10)
        venue.command(1, type="correct", index=1, move="Nf6")
        later(6)
        viewer.until("withheld")
        assert "Nh6" not in (public := everything_public(venue))
        assert ("d4" in public, "Nf6" in public) == (True, False)
        later(10)
        viewer.until("revision", san="Nf6")
    assert "Nh6" not in str(viewer.messages)
    numbers = [each["seq"] for each in viewer.messages if "seq" in each]
    assert numbers == list(range(1, len(numbers) + 1))


def test_the_last_round_drains_while_the_next_is_played_and_a_longer_delay_hides_at_once(venue, later):
    venue.set_up(delay_minutes=15)
    first = venue.round([("White A", "Black A")])
    later(20)
    venue.play(1, "f3 e5 g4 Qh4#")
    ok(venue.staff.post(f"/api/rounds/{first['id']}/close"))
    later(10)
    venue.round([("White B", "Black B")])
    venue.play(1, "c4")
    assert 0 < venue.console()["rounds"][0]["draining"] <= 300

    def shown():
        board = venue.board(1, venue.public)
        return board["sheet"]["white"]["name"], board["san"]

    assert shown() == ("White A", "")
    later(6)
    eventually(lambda: shown() == ("White A", "Qh4#"))
    later(10)
    eventually(lambda: shown() == ("White B", "c4"))
    venue.set_up(delay_minutes=20)
    assert shown() == ("White A", "Qh4#")


def test_only_settled_moves_are_relayed(venue):
    venue.round([("White A", "Black A")])
    venue.plant(1, *events_of("e4 e5 Nf3")[1:], Settled(game=1, count=2))
    assert "1. e4 e5 *" in venue.public.get("/api/rounds/1.pgn").text


def test_advice_comes_with_the_delayed_position_and_never_to_a_hall_screen(tmp_path, later):
    with hall(tmp_path, settings={"delay_minutes": 15}) as venue:
        venue.play(1, "e4")
        later(10)
        venue.play(1, "e5")
        eventually(lambda: venue.board(1)["advice"])
        with listening(venue.url) as viewer, listening(venue.url, "/ws?advice=false") as screen:
            assert viewer.until("snapshot")["boards"][0]["advice"] is None
            screen.until("snapshot")
            later(6)
            viewer.until("suggestions", fen=plies_of("e4")[-1].fen)
            assert plies_of("e4 e5")[-1].fen not in str(viewer.messages)
            venue.set_up(name="So that a snapshot follows")
            screen.until("snapshot")
            assert venue.board(1, venue.public)["advice"]
        assert "probability" not in str(screen.messages)
