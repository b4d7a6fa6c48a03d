"""The console in Chromium, at a phone's size: setting up, rounds, people, and how it copes with polling and outages."""

import time
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from boardcast.broadcast.schemas.messages import CameraState
from playwright.sync_api import expect

from tests.support import pages
from tests.support.console import ConsolePage
from tests.support.lichess import ROUND, TOKEN, lichess
from tests.support.pages import BRACKET, FORMULA, PAIRS, SCRIPT, assert_fits, downloaded
from tests.support.server import eventually, running_server

browser, tab = pages.browser, pages.tab

SHOWN_ADDRESS = "192.0.2.7:8000"
"""Stands for the hall's network. Nothing is sent there."""
SCREENS = "setup boards boards/1 rounds rounds/1 cameras sign-off share archive players journal staff settings"


@pytest.fixture
def mock_lichess():
    with lichess() as running:
        yield running


@pytest.fixture
def server(tmp_path, unadvised, mock_lichess):
    with running_server(tmp_path, lichess=mock_lichess.url) as running:
        yield running


@pytest.fixture
def phone(server, tab):
    return ConsolePage(tab())


def names(server, number=1):
    rounds = {round_["number"]: round_ for round_ in server.console()["rounds"]}
    return {
        pairing["board"]: [pairing[side]["player"]["name"] for side in ("white", "black")]
        for pairing in rounds[number]["pairings"]
    }


def test_a_newcomer_follows_the_checklist_to_a_live_round_on_lichess(server, phone, mock_lichess, monkeypatch):
    monkeypatch.setattr(type(server.server), "urls", [f"https://{SHOWN_ADDRESS}"])
    page = phone.sign_in(server.token).page
    assert server.token not in page.url
    phone.fill({"Event name": SCRIPT, "Time control": "soon"})
    phone.tap("Save and go on")
    phone.expect_toast("“soon” is not a time control")
    phone.fill({"Time control": "90+30"})
    phone.tap("Save and go on", "Add cameras")
    page.get_by_role("button", name="Add phones").click()
    page.get_by_text("Next: enter the pairings").click()
    phone.tap("Type them")
    page.get_by_label("White, board 1", exact=True).focus()
    for name in (SCRIPT, BRACKET, FORMULA, "Émile B"):
        page.keyboard.insert_text(name)
        page.keyboard.press("Enter")
    phone.fill({"White's Rating, board 2": "1450"})
    phone.tap("Save the round", "Arm round 1")
    phone.choose("Arm with no delay")
    phone.tap("Start round 1")
    assert page.get_by_label("Public page").input_value() == f"http://{SHOWN_ADDRESS}/"
    assert names(server) == {1: [SCRIPT, BRACKET], 2: [FORMULA, "Émile B"]}

    phone.tap("Go to the boards")
    expect(phone.card(1).locator("bdi")).to_have_text([SCRIPT, BRACKET])
    phone.card(2).get_by_text(FORMULA).click()
    phone.tap_squares("e2 e4")
    eventually(lambda: server.board(2, server.public)["san"] == "e4")
    sheet = server.board(2, server.public)["sheet"]
    assert (sheet["event"], sheet["time_control"], sheet["white"]["rating"]) == (SCRIPT, "5400+30", 1450)

    phone.go("share").fill({"Address of the round on Lichess": ROUND, "Lichess token": TOKEN})
    assert "[White " in server.public.get(urlsplit(page.get_by_label("PGN address").input_value()).path).text
    mock_lichess.scripted_failures = [lambda: (400, {"error": "not today"})] * 1000
    phone.tap("Start pushing")
    phone.expect_toast("Linked to Lichess")
    phone.go("boards").main.get_by_text("See why").click()
    expect(phone.main).to_contain_text("not today")
    mock_lichess.scripted_failures = []
    expect(phone.main).to_contain_text("2 games sent")
    assert len(mock_lichess.games()) == 2
    phone.tap("Stop pushing")
    expect(phone.main.get_by_label("Lichess token")).to_have_value("")
    for screen in SCREENS.split():
        phone.go(screen)
        expect(phone.main.locator("h1")).to_be_visible()
        expect(phone.main.get_by_text("Loading…")).to_have_count(0)
        assert_fits(page, [(320, 640)])


def test_pairings_are_previewed_and_edited_before_anything_is_stored(server, phone):
    phone.sign_in(server.token, "rounds/import")
    chooser = phone.main.locator("[type=file]")
    chooser.set_input_files({"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7\n"})
    phone.expect_toast("PDF")
    rows = ["1;1;Old A;Old B;1-0", f"2;1;Émile B;{FORMULA};", "2;2;White B;Black B;", "2;3;White C;Black C;"]
    text = "\r\n".join(["Round;Board;White;Black;Result", *rows, "2;4;Alone D;bye;"])
    chooser.set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": text.encode("cp1252")})
    expect(phone.main.locator(".note")).to_contain_text("“Alone D” has no opponent")
    for index, white in (("0", "Old A"), ("1", "Émile B")):
        phone.main.get_by_label("Round in the file").select_option(index)
        expect(phone.control("White, board 1")).to_have_value(white)
    phone.fill({"Only the top boards": "2"})
    phone.tap("Swap colours on board 1")
    phone.control("Board number").last.fill("1")
    phone.tap("Save the round")
    phone.expect_toast("Board 1 is paired twice")
    assert server.console()["rounds"] == []
    phone.control("Board number").last.fill("7")
    phone.tap("Save the round")
    phone.expect_toast("Round 2 is paired")
    assert names(server, 2) == {1: [FORMULA, "Émile B"], 7: ["White B", "Black B"]}

    phone.go("rounds/import").fill({"Or paste them": "Round\tWhite\tBlack\n2\tWhite E\tBlack E"})
    phone.tap("Preview", "Replace round 2")
    eventually(lambda: names(server, 2) == {1: ["White E", "Black E"]})


def test_a_round_is_changed_board_by_board_and_the_delay_runs_on_after_its_close(server, phone):
    server.set_up(delay_minutes=15)
    server.round([*PAIRS, ("White C", "Black C")], start=False)
    phone.sign_in(server.token, "rounds").tap("Arm", "More for board 1")
    phone.choose("Starts late")
    phone.tap("Start", "More for board 2")
    phone.choose("Swap colours")
    phone.tap("More for board 3")
    phone.choose("Forfeit…")
    phone.sheet.get_by_text("Black wins").click()
    phone.tap("More for board 1")
    phone.choose("Move to another board…")
    phone.fill({"To board": "5"}, phone.sheet)
    phone.choose("Move")
    phone.expect_toast("pairing moved")
    phone.go("boards").tap("Start its game", within=phone.card(5))
    phone.expect_toast("Board 5: its game has begun")
    assert names(server) == {2: ["Émile B", FORMULA], 3: ["White C", "Black C"], 5: [SCRIPT, BRACKET]}
    assert server.board(3)["record"]["result"] == "0-1"

    phone.go("rounds").tap("Edit")
    phone.fill({"Black, board 5": "Black E"})
    phone.tap("Save the round", "Close")
    expect(phone.sheet).to_contain_text("2 games with no result")
    phone.choose("Close the round")
    expect(phone.main).to_contain_text("The public sees the end of this round in 15 minutes")
    assert server.board(5)["sheet"]["black"]["name"] == "Black E"


def test_a_clubs_games_are_signed_and_named_later_and_their_players_aliased_and_erased(server, phone):
    server.play(1, "e4 c5")
    server.play(2, "d4")
    page = phone.sign_in(server.token, "boards/2").page
    phone.tap("More for board 2")
    phone.choose("New game")
    phone.expect_toast("A new game")
    phone.go("sign-off").tap("Result…")
    phone.choose("Sign it off with no result")
    expect(phone.main).to_contain_text("Nothing to sign")
    phone.go("archive")
    phone.fill({"Opening": "sicilian"})
    expect(phone.main.locator(".listing")).to_have_count(1)
    phone.tap("Add names")
    phone.fill({"White": FORMULA, "Black": BRACKET}, phone.sheet)
    phone.choose("Save")
    expect(phone.main.locator("bdi")).to_have_text([FORMULA, BRACKET])
    pgn = downloaded(page, '[data-does="PGN"]')
    assert (f'[White "{FORMULA}"]' in pgn, "d4" in pgn) == (True, False)

    def edit(name):
        phone.tap("Edit", within=phone.main.locator("li").filter(has_text=name))

    phone.go("players")
    edit(FORMULA)
    phone.fill({"Alias": "Junior 1"}, phone.sheet)
    phone.choose("Save")
    edit(BRACKET)
    phone.choose("Erase…")
    assert server.board(1)["sheet"]["black"]["name"] == BRACKET
    phone.choose("Erase for good")
    phone.expect_toast("Player erased")
    expect(phone.control("Undo", phone.toast)).to_have_count(0)
    pgn = server.public.get("/games.pgn").text
    assert [text in pgn for text in ("Junior 1", FORMULA, "onerror")] == [True, False, False]


def test_a_commentators_link_is_read_only_and_stops_working_when_revoked(server, phone, browser):
    server.round(PAIRS)
    server.play(1, "e4 e5")
    phone.page.goto("/console")
    phone.fill({"Link or token": "a-wrong-token"})
    phone.tap("Sign in")
    expect(phone.main.get_by_role("alert")).to_contain_text("token")
    phone.fill({"Link or token": f"{server.url}/console#token={server.token} "})
    phone.tap("Sign in")
    phone.page.get_by_role("button", name="More", exact=True).click()
    phone.sheet.get_by_text("Staff").click()
    phone.fill({"Name": SCRIPT})
    phone.main.get_by_label("Role").select_option("commentator")
    phone.tap("Make a link")
    code = np.frombuffer(phone.sheet.get_by_alt_text("QR code").screenshot(), np.uint8)
    link = phone.sheet.get_by_label("Sign-in link").input_value()
    assert cv2.QRCodeDetectorAruco().detectAndDecode(cv2.imdecode(code, cv2.IMREAD_GRAYSCALE))[0] == link

    with browser.new_context() as context:
        guest = ConsolePage(context.new_page())
        guest.page.goto(link)
        expect(guest.card(1)).to_contain_text("1… e5")
        for screen in ("boards", "rounds", "journal", "settings", "boards/1"):
            expect(guest.go(screen).main.locator("li, input, .ply").first).to_be_visible()
            controls = guest.main.locator("button.button:not(.square), input:enabled")
            expect(controls.filter(has_not_text="Download")).to_have_count(0)
        phone.choose("Close")
        phone.tap("Revoke…")
        phone.choose("Revoke")
        expect(guest.main).to_contain_text("has been revoked")
    phone.page.get_by_role("button", name="More", exact=True).click()
    phone.choose("Sign out")
    expect(phone.main).to_contain_text("Sign in to the console")
    assert server.token not in phone.page.evaluate("JSON.stringify(localStorage)")


def test_typing_survives_updates_and_an_outage_and_only_the_edit_is_saved_and_undone(server, phone):
    page = phone.sign_in(server.token, "settings").page
    phone.fill({"Event name": "Sping Open"})
    page.evaluate("document.activeElement.setSelectionRange(2, 2)")
    server.set_up(site="Town hall")
    expect(page.get_by_label("Place")).to_have_value("Town hall")
    with server.down():
        expect(page.locator(".top")).to_contain_text("Connection lost")
        page.keyboard.type("r\n")
        phone.expect_toast("could not be reached")
    expect(page.locator(".top")).not_to_contain_text("Connection lost")
    server.set_up(delay_minutes=5)
    page.keyboard.press("Enter")
    phone.expect_toast("Settings saved")
    event = server.console()["event"]
    assert (event["name"], event["site"], event["delay_minutes"]) == ("Spring Open", "Town hall", 5)

    rows = phone.go("journal").main.locator("li")
    phone.tap("Undo", within=rows.filter(has_text="Town hall"))
    phone.expect_toast("undo the later change first")
    phone.tap("Undo", within=rows.filter(has_text="Spring Open"))
    expect(rows.filter(has_text="Undone")).to_contain_text("Spring Open")
    assert server.console()["event"]["name"] == ""


def test_a_double_tap_acts_once_and_boards_change_places_only_when_left_alone(server, tab):
    server.round(PAIRS, start=False)
    phone = ConsolePage(tab(), skip_tap_delay=False).sign_in(server.token, "boards")
    sent = []

    def on_request(request):
        if request.method == "PUT":
            sent.append(request.post_data_json)

    phone.page.on("request", on_request)
    pause = phone.control("Pause", phone.card(1))
    pause.click(trial=True)
    pause.evaluate(
        """async (button) => {
          button.click();
          button.click();
          await new Promise((done) => new MutationObserver(done).observe(document.body, { attributes: true }));
          button.click();
        }"""
    )
    phone.control("Unpause", phone.card(1)).click(trial=True)
    assert sent == [{"paused": True}]

    server.feed(2).camera = CameraState(state="lost", problem="no pictures")
    place = phone.control("More for board 2").bounding_box()
    deadline = time.monotonic() + pages.WAIT_TIMEOUT
    while "no pictures" not in phone.card(2).inner_text():
        assert time.monotonic() < deadline
        phone.page.keyboard.press("Shift", delay=200)
    assert phone.control("More for board 2").bounding_box() == place
    takes_taps_as_it_moves = phone.control("More for board 2").evaluate(
        """async (button) => {
          await new Promise((done) => new MutationObserver(done).observe(button.closest("ul"), { childList: true }));
          await new Promise((done) => setTimeout(done));
          const { x, y, width, height } = button.getBoundingClientRect();
          return button.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )
    assert not takes_taps_as_it_moves
    expect(phone.main.locator("h2")).to_have_text(["Board 2", "Board 1"])


def test_a_page_patched_through_random_descriptions_equals_a_fresh_one_and_keeps_its_keyed_elements(tab):
    faults = tab("/api/event").evaluate(
        """async () => {
          const { h, patch } = await import("/static/console/view.js");
          let seed = 1;
          const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
          const some = (make) => Array.from({ length: below(4) }, make);
          const tree = (depth) => [
            () => false,
            () => `<b>${below(3)}`,
            () => some(() => tree(depth - 1)),
            () => h(["p", "div", "div.a"][below(3)], { title: below(2) ? "t" : null }, some(() => tree(depth - 1))),
          ][below(depth ? 4 : 2)]();
          const [page, faults] = [document.createElement("div"), []];
          for (let turn = 0; turn < 500; turn++) {
            const items = [...new Set(some(() => below(6)))].map((key) => h("i", { key, id: key }));
            const [description, fresh] = [[tree(4), items, tree(4)], document.createElement("div")];
            const before = new Map([...page.querySelectorAll("i")].map((node) => [node.id, node]));
            patch(page, description);
            patch(fresh, description);
            const isKept = [...page.querySelectorAll("i")].every((node) => (before.get(node.id) ?? node) === node);
            if (!page.isEqualNode(fresh) || !isKept || page.querySelector("b")) faults.push(page.innerHTML);
          }
          return faults;
        }"""
    )
    assert faults == []
