"""The archive, the hall screen, the overlays and the API's page, in Chromium; and how their files are served."""

import json
import re

import cv2
import numpy as np
from playwright.sync_api import expect

from tests.support import pages
from tests.support.pages import BRACKET, FORMULA, PAIRS, SCREENS, SCRIPT, assert_fits, downloaded
from tests.support.server import eventually, ok

browser, server, tab = pages.browser, pages.server, pages.tab


def test_the_archive_searches_exports_what_matches_and_opens_a_game(server, tab):
    server.set_up(name=BRACKET)
    server.round(PAIRS)
    for board, moves in ((1, "e4 c5"), (2, "d4 f5")):
        server.play(board, moves)
        server.command(board, type="result", result="1-0")
    page = tab("/archive?opening=sicilian")
    expect(page.locator("#games bdi")).to_have_text([SCRIPT, BRACKET])
    assert_fits(page, SCREENS[::3])
    page.get_by_label("Opening").fill("")
    page.get_by_label("Event").select_option(label=BRACKET)
    page.get_by_label("Round").select_option(label="Round 1")
    expect(page.locator("#games tr")).to_have_count(2)
    page.get_by_label("To", exact=True).fill("2001-01-01")
    expect(page.locator("#none")).to_have_text("No game matches.")
    page.get_by_label("To", exact=True).fill("")
    page.get_by_label("Player").fill("Émile")
    expect(page.locator("#games bdi")).to_have_text([FORMULA, "Émile B"])
    for link in ("#pgn", "#csv"):
        text = downloaded(page, link)
        assert "Émile B" in text
        assert "alert(1)</script>" not in text
    page.locator("#games .opening").click()
    expect(page.locator("#moves .san")).to_have_text(["d4", "f5"])


def test_the_hall_screen_turns_its_pages_and_never_gets_advice_even_with_a_token(server, tab):
    server.round([*PAIRS, ("White 3", "Black 3"), ("White 4", "Black 4")])
    page = tab()
    requested = []
    received = []
    page.on("request", lambda request: requested.append(request.url))
    page.on("websocket", lambda socket: socket.on("framereceived", lambda text: received.append(json.loads(text))))
    page.clock.install()
    page.goto(f"/hall?per=2&boards=1-2,4&seconds=3600#token={server.token}")
    expect(page.locator(".name")).to_have_text([BRACKET, SCRIPT, "Émile B", FORMULA])
    server.play(1, "e4")
    eventually(lambda: server.board(1)["advice"])
    server.play(2, "d4")
    expect(page.locator(".tile .state")).to_have_text(["1. e4", "1. d4"])
    for tile in page.locator(".tile").all():
        box = tile.bounding_box()
        assert 500 < box["y"] + box["height"] <= page.viewport_size["height"]
    page.clock.fast_forward(3600_000)
    expect(page.locator(".name")).to_have_text(["Black 4", "White 4"])
    assert [url for url in requested if "/api/" in url] == []
    assert "tile" in [message["type"] for message in received]
    assert not re.search("probability|centipawns", json.dumps(received))


def test_overlays_on_auto_agree_and_move_on_together(server, tab, monkeypatch):
    monkeypatch.setattr("boardcast.broadcast.commentary.featured.RESULT_STAY", 0)
    monkeypatch.setattr("boardcast.broadcast.commentary.featured.LEAST_STAY", 3600)
    server.set_up(live_advice=True)
    server.round(PAIRS)
    server.play(1, "e4 e5")
    overlays = [tab("/overlay/board?arrows=own"), tab("/overlay/suggestions?ratings=900,own")]
    expect(overlays[0].locator(".name")).to_have_text([BRACKET, SCRIPT])
    expect(overlays[0].locator(".arrow").first).to_be_attached()
    expect(overlays[1].locator("h3")).to_have_text(["900", f"1450 · {SCRIPT}"])
    expect(overlays[1].locator(".likely")).to_have_count(6)
    picture = cv2.imdecode(np.frombuffer(overlays[0].screenshot(omit_background=True), np.uint8), cv2.IMREAD_UNCHANGED)
    assert (picture[360, 10, 3], picture[360, 640, 3]) == (0, 255)

    server.play(2, "e4 d5 exd5 Qxd5 Qe2 Qxa2")
    overlays.append(tab("/overlay/names"))  # Left to itself, it would choose the sharper game.
    expect(overlays[2].locator(".name")).to_have_text([SCRIPT, BRACKET])
    server.command(1, type="result", result="1-0")
    for page in overlays:
        expect(page.locator("#overlay")).to_have_attribute("data-board", "2")
    server.set_up(withhold_advice=True)
    expect(overlays[1].locator("#overlay")).to_be_hidden()
    expect(overlays[0].locator(".gauge")).to_be_hidden()


def test_the_builder_makes_an_address_that_its_preview_shows(server, tab):
    server.set_up(withhold_advice=True)
    server.round(PAIRS)
    token = ok(server.staff.post("/api/tokens", json={"name": "OBS", "role": "overlay"}))["token"]
    page = tab(f"/overlay#token={token}")
    page.get_by_role("button", name="Evaluation").click()
    page.locator("[name=board]").select_option("2")
    expect(page.locator("#address")).to_have_value(f"{server.url}/overlay/eval?board=2#token={token}")
    expect(page.frame_locator("#preview").locator("#overlay b")).to_have_text(re.compile(r"\d"))
    assert_fits(page, SCREENS[::3])
    page.get_by_role("button", name="Camera").click()
    expect(page.locator("#withheld")).to_contain_text("Pictures are public")
    page.get_by_role("button", name="Suggestions").click()
    page.fill("[name=ratings]", "1200, 9000")
    expect(page.locator("#problem")).to_contain_text("from 600 to 2800")
    page.goto("/overlay/board?board=first")
    expect(page.locator("#problem")).to_contain_text("a board's number or auto")


def test_the_api_page_lists_every_route_and_message(server, tab):
    page = tab("/docs")
    paths = server.public.get("/openapi.json").json()["paths"]
    messages = server.public.get("/api/messages.json").json()["oneOf"]
    expect(page.locator("#routes details")).to_have_count(sum(map(len, paths.values())))
    expect(page.locator("#messages details")).to_have_count(len(messages))
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    move = page.locator("#messages > details", has=page.get_by_text('"move"', exact=True))
    move.get_by_text("ply", exact=True).click()
    expect(move).to_contain_text("confidence")
    assert_fits(page, SCREENS[:1])


def test_only_the_pages_own_files_are_served_and_the_console_cannot_be_framed(server):
    assert server.public.get("/static/watch/main.js").headers["Content-Type"].startswith("text/javascript")
    for path in ("/static/%2e%2e/app.py", "/static/watch/%2e%2e/dom.js", "/static/none.js", "/overlay/none"):
        assert server.public.get(path).status_code == 404
    for path, framed in (("/", True), ("/console", False), ("/desk", False), ("/static/console/index.html", False)):
        policy = server.public.get(path).headers["Content-Security-Policy"]
        assert "default-src 'self'" in policy
        assert ("frame-ancestors" not in policy) == framed
