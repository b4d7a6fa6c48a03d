"""The wall and the board page, in Chromium."""

import json
import re

import chess
import pytest
from boardcast.game.events import Assessed, Clocked, MovePlayed, Noticed, Revised, Settled, StatusChanged
from boardcast.game.record import Notice, Ply
from playwright.sync_api import expect

from tests.support import pages
from tests.support.games import events_of, jpeg, plies_of
from tests.support.pages import BRACKET, FORMULA, PAIRS, SCREENS, SCRIPT, assert_fits, downloaded
from tests.support.server import eventually, ok

browser, server, tab = pages.browser, pages.server, pages.tab

AFTER_ILLEGAL = "rnbqkbnr/pppp1ppp/8/4p3/4P3/6N1/PPPP1PPP/RNBQKB1R b KQkq - 1 2"
AFTER_GAP = "r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/6N1/PPPP1PPP/RNBQK2R b KQkq - 3 3"
TROUBLED = [
    *events_of("e4 e6 d4"),
    Settled(game=1, count=2),
    Revised(game=1, index=1, plies=tuple(plies_of("e4 e5")[1:]), start_fen=chess.STARTING_FEN),
    Assessed(game=1, index=1, confidence=0.5, doubt=BRACKET),
    Noticed(game=1, notice=Notice(ply=1, text=BRACKET)),
    MovePlayed(game=1, index=2, ply=Ply(kind="illegal", uci="g1g3", san="Ng1-g3", fen=AFTER_ILLEGAL)),
    MovePlayed(game=1, index=3, ply=Ply(kind="gap", fen=AFTER_GAP)),
    Settled(game=1, count=4),
    MovePlayed(game=1, index=4, ply=plies_of("Nf6", AFTER_GAP)[0]),
    StatusChanged(game=1, status="needs_attention", reason=BRACKET, squares=("a1", "a5")),
]


def drawn_placement(page):
    """The FEN placement, from where each piece really is on the screen."""
    pieces = page.evaluate(
        """async () => {
          const board = document.getElementById("board").getBoundingClientRect();
          return Promise.all([...document.querySelectorAll("#board .piece")].map(async (piece) => {
            await piece.decode();
            const { x, y, width } = piece.getBoundingClientRect();
            return [piece.src.slice(-6, -4), Math.round((x - board.x) / width), Math.round((y - board.y) / width)];
          }));
        }"""
    )
    board = chess.BaseBoard(None)
    for (side, letter), file, row in pieces:
        piece = chess.Piece.from_symbol(letter if side == "w" else letter.lower())
        board.set_piece_at(chess.square(file, 7 - row), piece)
    assert len(board.piece_map()) == len(pieces)
    return board.board_fen()


def expect_likeliest(page, shares):
    """`shares` are by SAN."""
    san = max(shares, key=shares.get)
    expect(page.locator("#likely .likely").first).to_have_text(f"{san}{int(shares[san] * 100 + 0.5)}%")


def expect_line(page, moves):
    expect(page.locator("#line")).to_have_text(re.compile(".*".join(re.escape(move["san"]) for move in moves)))


def shares_of(suggestion):
    return {move["san"]: move["probability"] for move in suggestion["moves"]}


def test_an_empty_wall_points_to_the_console_and_a_lone_board_opens_by_itself(server, tab):
    page = tab("/")
    expect(page.get_by_role("link", name="Open the console")).to_be_visible()
    log = events_of("e4 Nf6 e5 d5 exd6 g6 dxc7 Bg7 cxb8=N O-O")
    server.inject_events(1, *log)
    expect(page.locator("#board")).to_have_attribute("data-fen", log[-1].ply.fen)
    assert drawn_placement(page) == log[-1].ply.fen.split()[0]
    page.keyboard.press("f")
    assert drawn_placement(page) == log[-1].ply.fen.split()[0][::-1]
    expect(page.locator("#opening")).to_contain_text("Alekhine")
    expect(page.locator("#moves .time").first).to_have_text("4s")
    page.goto("/board/7")
    expect(page.locator("#missing")).to_contain_text("There is no board 7")


def test_trouble_is_shown_as_text_alike_for_a_late_viewer_and_on_every_screen(server, tab):
    server.feed(1)
    page = tab("/")
    expect(page.locator("#status")).to_have_text("Waiting for a game")
    server.inject_events(1, *TROUBLED)
    for late in (False, True):
        if late:
            page.reload()
        expect(page.locator("#moves .san")).to_have_text(["e4", "e5", "Ng1-g3", "Moves missed", "Nf6"])
        for kind, text in (("doubted", "e5"), ("illegal", "Ng1-g3"), ("gap", "Moves missed"), ("provisional", "Nf6")):
            expect(page.locator(f".ply.{kind} .san")).to_have_text([text])
        expect(page.locator("#moves .notice")).to_have_text(BRACKET)
        expect(page.locator("#status")).to_contain_text(f"Needs attention{BRACKET}")
        expect(page.locator("#board .disputed")).to_have_count(2)
    for width, height in SCREENS:
        assert_fits(page, [(width, height)])
        board = page.locator("#board").bounding_box()
        assert board["width"] == pytest.approx(board["height"], abs=1)
        assert 300 < board["y"] + board["height"] <= height


def test_a_ply_shows_its_position_and_its_picture_if_pictures_are_public(server, tab):
    log = events_of("e4 e5 Nf3")
    server.feed(1).picture = jpeg(0, width=77)
    server.inject_events(1, *log[:3], pictures={"after-e4": jpeg(0, width=41)})
    page = tab("/")
    page.locator(".ply", has_text="e4").click()
    expect(page.locator("#camera")).to_be_hidden()
    server.set_up(public_pictures=True)
    server.inject_events(1, log[3])
    expect(page.locator(".ply")).to_have_count(3)
    expect(page.locator("#picture")).to_have_js_property("naturalWidth", 41)
    for key, ply in (("a", 1), ("ArrowRight", 2), ("ArrowLeft", 1), ("End", 3)):
        page.keyboard.press(key)
        expect(page.locator("#board")).to_have_attribute("data-fen", log[ply].ply.fen)
    expect(page.locator("#picture")).to_have_js_property("naturalWidth", 77)


def test_advice_follows_the_slider_the_scale_and_the_position_on_the_board(server, tab):
    server.set_up(live_advice=True)
    server.round(PAIRS[:1])
    server.play(1, "e4 e5 Nf3 d6")
    page = tab("/")

    def advice(**query):
        return ok(server.public.get("/api/boards/1/games/1/advice", params=query))

    expect_likeliest(page, shares_of(advice()["own"]))
    expect(page.locator("#rating")).to_have_value("1450")
    expect_line(page, advice()["line"])
    lines = [ok(server.public.get(f"/api/boards/1/games/1/line?rating={rating}"))["moves"] for rating in (600, 2800)]
    assert lines[0] != lines[1]
    for rating, line in zip(("640", "2800"), lines, strict=True):
        page.locator("#rating").fill(rating)
        expect_line(page, line)
    low, high = advice()["ladder"][3:5]
    page.locator("#rating").fill(str(round(0.75 * low["rating"] + 0.25 * high["rating"])))
    expect_likeliest(page, {san: 0.75 * share + 0.25 * shares_of(high)[san] for san, share in shares_of(low).items()})
    for part in ("#chances span", "#chart polyline", "#board .arrow", "#graph .white"):
        expect(page.locator(part).first).to_be_attached()

    page.locator("#rating").fill("600")
    page.get_by_role("button", name="Online").click()
    expect_likeliest(page, shares_of(advice(scale="online")["ladder"][0]))
    expect(page.locator("#presets .own")).to_have_count(0)
    page.keyboard.press("ArrowLeft")
    expect_likeliest(page, shares_of(advice(scale="online", ply=3)["ladder"][0]))
    page.keyboard.press("a")
    expect(page.locator("#board .arrow")).to_have_count(0)

    for width, height in ((390, 664), (375, 553)):  # What two phones' browsers leave of the screen.
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("scrollTo(0, 0)")
        for part in ("#board", "#rating"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_withheld_advice_waits_for_the_end_and_a_token_counts_only_if_the_address_gives_it(server, tab):
    server.set_up(withhold_advice=True)
    server.play(1, "d4 d5")
    staff = tab(f"/board/1#token={server.token}")
    expect(staff.locator("#likely .likely").first).to_be_visible()
    expect(staff.locator("#staff")).to_be_visible()
    assert server.token not in staff.url

    page = tab(f"/#token={server.token}")
    expect(page).to_have_url(re.compile("/console"))
    page.goto("/")
    expect(page.locator("#advice-note")).to_contain_text("withholds")
    expect(page.locator("#gauge:visible, #graph:visible, #engine:visible, .likely, .arrow, #staff")).to_have_count(0)
    server.command(1, type="result", result="0-1")
    expect(page.locator("#likely .likely").first).to_be_visible()
    expect(page.locator("#table .score")).to_have_text(["1", "0"])

    staff.goto("/board/1#token=stale")
    expect(staff.locator("#refused")).to_be_visible()


def test_the_wall_leads_to_boards_and_earlier_games_and_names_stay_text(server, tab):
    server.set_up(name=SCRIPT, time_control="10+0")
    server.round([*PAIRS, *((f"White {n}", f"Black {n}") for n in range(3, 10))])
    server.play(2, "c4")
    page = tab("/")
    expect(page.locator("#event")).to_have_text(SCRIPT)
    expect(page.locator(".tile .name").nth(0)).to_have_text(BRACKET)
    expect(page.locator(".tile[data-board='1'] .clock")).to_have_text(["≈10:00", "≈10:00"])
    expect(page.locator(".tile[data-board='2'] .to-move .clock")).to_have_text(re.compile(r"≈9:\d\d"))
    assert_fits(page, SCREENS[:1])
    page.fill("#search", "emile")
    page.locator(".tile:visible").click()
    expect(page.locator("#table .name")).to_have_text(["Émile B", FORMULA])

    server.command(2, type="result", result="1/2-1/2")
    ok(server.staff.post("/api/boards/2/games"))
    server.play(2, "d4")
    expect(page.locator("#moves .san")).to_have_text(["d4"])
    page.locator("#games").select_option("1")
    expect(page).to_have_url("/board/2/game/1")
    expect(page.locator("#status b")).to_have_text("½\N{EN DASH}½")
    expect(page.locator("#likely .likely").first).to_be_visible()
    assert "1. c4" in downloaded(page, "#download")
    server.command(2, game=1, type="correct", index=0, move="Nf3")
    expect(page.locator("#moves .san")).to_have_text(["Nf3"])
    page.go_back()
    expect(page.locator("#moves .san")).to_have_text(["d4"])

    server.set_up(delay_minutes=15)
    expect(page.locator("#delay")).to_have_text("Delayed by 15 min")


def test_a_boards_page_follows_the_others_only_in_sight_and_says_when_there_is_no_advice(server, tab):
    server._options["model"] = "none"
    with server.down():
        pass
    server.round(PAIRS)
    server.inject_events(1, *events_of("e4 e5"), Clocked(game=1, index=0, clock=754))
    page = tab()
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket.url.partition("?")[2]))
    page.goto("/board/1")
    expect(page.locator("#table .black .clock")).to_be_hidden()
    server.inject_events(1, Clocked(game=1, index=1, clock=61))
    expect(page.locator("#table .black .clock")).to_have_text("1:01")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#table .white .clock")).to_have_text("12:34")
    expect(page.locator("#advice-note")).to_be_visible()
    assert sockets == ["form=lean&board=1"]
    page.locator("#boards").scroll_into_view_if_needed()
    expect(page.locator(".tile[data-board='1'] .black .clock")).to_have_text("1:01")
    assert sockets[1:] == ["form=wall"]


def test_the_page_catches_up_after_a_restart_a_lost_message_and_a_silent_link(server, tab):
    server.play(1, "e4")
    page = tab("/board/1")
    expect(page.locator("#connection")).to_have_text("Connected")
    with server.down():
        expect(page.locator("#connection")).to_have_text("Reconnecting")
    server.play(1, "e5")
    expect(page.locator("#moves .san")).to_have_text(["e4", "e5"])

    lost = []
    links = []

    def lossy_proxy(link):
        """The first link loses one move, and the second all that follows its snapshot."""
        links.append(link)
        number = len(links)

        def pass_on(text):
            message = json.loads(text)
            if (number == 1 and message.get("san") == "Nf3") or (number == 2 and message["type"] != "snapshot"):
                lost.append(message)
            else:
                link.send(text)

        link.connect_to_server().on_message(pass_on)

    page.route_web_socket(re.compile("/ws"), lossy_proxy)
    page.clock.install()
    page.reload()
    expect(page.locator("#connection")).to_have_text("Connected")
    server.play(1, "Nf3 Nc6")
    expect(page.locator("#moves .san")).to_have_text(["e4", "e5", "Nf3", "Nc6"])
    server.play(1, "Bb5")
    eventually(lambda: page.title() and any(message.get("san") == "Bb5" for message in lost))
    expect(page.locator("#moves .san")).to_have_count(4)
    page.clock.fast_forward(60_000)
    expect(page.locator("#moves .san").last).to_have_text("Bb5")
    assert len(links) == 3
