"""The commentator's desk, the overlays that it directs, and a viewer's own moves, in Chromium."""

import re

import chess
from playwright.sync_api import expect

from tests.support import pages
from tests.support.console import ConsolePage
from tests.support.games import events_of, jpeg, plies_of
from tests.support.outputs import make_token
from tests.support.pages import BRACKET, PAIRS, SCREENS, SCRIPT, assert_fits
from tests.support.server import eventually, ok

browser, server, tab = pages.browser, pages.server, pages.tab


def centre_of(page, square):
    box = page.locator("#board").bounding_box()
    side = box["width"] / 8
    rank, file = divmod(chess.parse_square(square), 8)
    return box["x"] + (file + 0.5) * side, box["y"] + (7.5 - rank) * side


def drag(page, squares, button="left"):
    page.mouse.move(*centre_of(page, squares[:2]))
    page.mouse.down(button=button)
    page.mouse.move(*centre_of(page, squares[2:]))
    page.mouse.up(button=button)


def expect_position(page, moves):
    expect(page.locator(".board").first).to_have_attribute("data-fen", plies_of(moves)[-1].fen)


def test_the_desk_cuts_and_analyses_for_the_overlays_and_changes_no_game(server, tab):
    server.set_up(live_advice=True)
    first = server.round([PAIRS[0][::-1]])
    server.command(1, type="result", result="1/2-1/2")
    ok(server.staff.post(f"/api/rounds/{first['id']}/close"))
    server.round(PAIRS)
    server.play(1, "e4 e5")
    server.play(2, "e4 d5 exd5 Qxd5 Qe2 Qxa2")
    record = server.board(1)["record"]
    desk = tab(f"/desk#token={make_token(server, 'commentator')}")
    overlay = tab("/overlay/board?number=1&moves=1&scores=1")
    bar = tab("/overlay/eval?board=1")
    expect(desk.locator("#ranking .open b")).to_have_text(["Board 2", "Board 1"])
    expect(desk.locator("#ranking")).to_contain_text(f"{SCRIPT} \N{EN DASH} {BRACKET}")

    desk.locator("#ranking [data-board='1'] .open").click()
    expect(desk.locator("#air-note")).to_contain_text("not on air")
    expect(overlay.locator("header")).to_have_text("Round 2 · Board 2")
    desk.keyboard.press("t")
    expect(overlay.locator("header")).to_have_text("Round 2 · Board 1")
    expect(overlay.locator(".points")).to_have_text(["½/1", "½/1"])
    desk.keyboard.press("h")
    eventually(lambda: ok(server.public.get("/api/featured"))["held"])

    for squares in ("d1h5", "e8e7", "h5e5"):
        drag(desk, squares)
    for squares in ("e5e7", "e7e7"):
        drag(desk, squares, "right")
    expect(overlay.locator("footer")).to_have_text("1. e4 e5 2. Qh5 Ke7 3. Qxe5#")
    expect(overlay.locator(".arrow.drawn, .ring")).to_have_count(2)
    for page in (overlay, bar):
        expect(page.get_by_text("Analysis")).to_be_visible()
    for number in (desk.locator("#evaluation"), bar.locator("#overlay b")):
        expect(number).to_have_text(re.compile("#|100%"))
    bar.set_viewport_size({"width": 1920, "height": 1080})
    box = bar.locator(".gauge").bounding_box()
    assert (round(box["width"]), box["height"]) == (76, 1080)
    bar.close()
    assert server.board(1)["record"] == record

    server.play(1, "Nf3")
    desk.keyboard.press("ArrowLeft")
    expect(desk.locator("#likely .likely").first).to_contain_text("Qxe5#")
    expect_position(overlay, "e4 e5 Qh5 Ke7")
    desk.keyboard.press("Escape")
    expect_position(overlay, "e4 e5 Nf3")
    expect(overlay.get_by_text("Analysis")).to_be_hidden()

    server.command(2, type="result", result="0-1")
    expect(desk.locator("#news .reason").first).to_have_text("Board 2: Black wins after 3…Qxa2")
    desk.keyboard.press("ArrowLeft")
    expect_position(overlay, "e4 e5")
    assert_fits(desk, SCREENS[::3])
    desk.goto("/api/event")
    expect_position(overlay, "e4 e5 Nf3")


def test_the_desk_and_the_camera_overlay_keep_to_the_delay_and_the_rules_for_pictures(server, tab):
    server.round([("Ann", "Ben")])
    server.feed(1).picture = jpeg(0, width=77)
    server.inject_events(1, *events_of("e4"), pictures={"after-e4": jpeg(0, width=41)})
    token = make_token(server, "commentator")
    desk = tab(f"/desk#token={token}")
    public = tab("/overlay/camera")
    undelayed = tab()
    with undelayed.expect_response(re.compile("/pictures/")) as fallback:
        undelayed.goto(f"/overlay/camera?board=1#token={token}")
    assert fallback.value.status == 403
    expect_position(desk, "e4")
    drag(desk, "c7c5")
    expect(desk.locator("#air-note")).to_contain_text("only on overlays with a token")
    for page in (public, undelayed):
        expect(page.locator("img:visible")).to_have_count(0)

    server.set_up(public_pictures=True)
    for width in (78, 79):
        server.feed(1).picture = jpeg(0, width=width)
        expect(public.locator("img:visible")).to_have_js_property("naturalWidth", width)

    server.set_up(delay_minutes=15)
    expect(public.locator("img:visible")).to_have_count(0)
    expect(undelayed.locator("img:visible")).to_have_js_property("naturalWidth", 79)
    expect(desk.get_by_role("button", name="Delayed by 15 min")).to_have_attribute("aria-pressed", "true")
    expect(desk.locator("#air-reason")).to_have_text("Board 1: the game has not begun")
    expect(desk.locator("#moves .san")).to_have_count(0)
    server.set_up(delay_minutes=0.01)
    expect(public.locator("img:visible")).to_have_js_property("naturalWidth", 41)
    ok(server.staff.patch("/api/players/1", json={"alias": "Junior"}))
    for page in (public, undelayed):
        expect(page.locator("img:visible")).to_have_count(0)

    ok(server.staff.delete(f"/api/tokens/{ok(server.staff.get('/api/tokens'))[-1]['id']}"))
    expect(desk.locator("#notes")).to_contain_text("has been revoked")
    expect(desk.locator("#board")).to_be_hidden()


def test_a_viewer_tries_moves_and_follows_again_and_the_logo_reaches_every_screen(server, tab):
    game = "e4 d5 exd5 c6 dxc6 Nf6 cxb7 e5"
    server.play(1, game)
    page = tab("/board/1")
    expect_position(page, game)
    for square in ("b7", "b6", "b7", "a8"):  # The first two are no move.
        page.mouse.click(*centre_of(page, square))
    page.get_by_role("button", name="Knight").click()
    expect_position(page, f"{game} bxa8=N")
    page.locator("#likely .likely").first.click()
    expect(page.locator("#variation-moves button")).to_have_count(2)
    server.command(1, type="correct", index=7, move="e6")
    expect(page.locator("#variation")).to_be_hidden()

    page.keyboard.press("Home")
    drag(page, "e2e4")
    expect(page.locator(".ply.current .san")).to_have_text("e4")
    page.locator(".ply").last.click()
    server.play(1, "d4")
    expect(page.locator(".ply.current .san")).to_have_text("d4")

    console = ConsolePage(page).sign_in(server.token, "settings")
    logo = {"name": "logo.jpg", "mimeType": "image/jpeg", "buffer": jpeg(200, width=90)}
    page.set_input_files("input[type=file]", logo)
    console.expect_toast("Logo saved")
    for path in ("/wall", "/hall", "/overlay/board", "/overlay/logo"):
        page.goto(path)
        expect(page.locator(".logo:visible")).to_have_js_property("naturalWidth", 90)
    ok(server.staff.delete("/api/event/logo"))
    expect(page.locator(".logo")).to_be_hidden()
