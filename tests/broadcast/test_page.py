"""The page in Chromium."""

import chess
import pytest
from boardcast.broadcast.messages import CameraMessage, CameraState, LikelyMove, Suggestion, SuggestionsMessage
from boardcast.game.events import Assessed, MovePlayed, Noticed, Revised, Settled, StatusChanged
from boardcast.game.record import Notice, Ply
from playwright.sync_api import expect

from benchmarks.rig import PATIENCE, chromium
from tests.support.games import events_of, jpeg, plies_of
from tests.support.live import require

MARKUP = "<img src=x onerror=alert(1)>"
AFTER_ILLEGAL = "rnbqkbnr/pppp1ppp/8/4p3/4P3/6N1/PPPP1PPP/RNBQKB1R b KQkq - 1 2"
AFTER_GAP = "r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/6N1/PPPP1PPP/RNBQK2R b KQkq - 3 3"
TROUBLED = [
    *events_of("e4 e6 d4"),
    Settled(game=1, count=2),
    Revised(game=1, index=1, plies=tuple(plies_of("e4 e5")[1:]), start_fen=chess.STARTING_FEN),
    Assessed(game=1, index=1, confidence=0.5, doubt=MARKUP),
    Noticed(game=1, notice=Notice(ply=1, text=MARKUP)),
    MovePlayed(game=1, index=2, ply=Ply(kind="illegal", uci="g1g3", san="Ng1-g3", fen=AFTER_ILLEGAL)),
    MovePlayed(game=1, index=3, ply=Ply(kind="gap", fen=AFTER_GAP)),
    Settled(game=1, count=4),
    MovePlayed(game=1, index=4, ply=plies_of("Nf6", AFTER_GAP)[0]),
    StatusChanged(game=1, status="needs_attention", reason=MARKUP, squares=("a1", "a5")),
]

expect.set_options(timeout=PATIENCE * 1000 / 3)


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, stage):
    """Fails the test on any script error, and on any request to another server."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: stage.url in request.url or faults.append(request.url))
    page.goto(stage.url)
    expect(page.locator("#connection")).to_have_text("Connected")
    yield page
    page.close()
    assert faults == []


def drawn_placement(page):
    """By where each piece really is on the screen."""
    pieces = page.evaluate(
        """async () => {
          await Promise.allSettled(document.getAnimations().map((animation) => animation.finished));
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
    return board


def test_the_board_follows_captures_castling_and_promotion_and_can_be_flipped(page, stage):
    log = events_of("e4 Nf6 e5 d5 exd6 g6 dxc7 Bg7 cxb8=N O-O")
    stage.play(*log)
    expect(page.locator("#board")).to_have_attribute("data-fen", log[-1].ply.fen)
    assert drawn_placement(page).board_fen() == log[-1].ply.fen.split()[0]
    page.keyboard.press("f")
    assert drawn_placement(page).board_fen() == log[-1].ply.fen.split()[0][::-1]


def test_trouble_is_shown_as_text_and_alike_for_a_viewer_who_comes_late(page, stage):
    stage.play(*TROUBLED)
    stage.tell(CameraMessage(board=1, camera=CameraState(state="lost", problem=MARKUP)))
    for _ in ("from events", "from a snapshot"):
        expect(page.locator("#camera-problem")).to_have_text(MARKUP)
        expect(page.locator("#moves .san")).to_have_text(["e4", "e5", "Ng1-g3", "Moves missed", "Nf6"])
        for kind, text in (("doubted", "e5"), ("illegal", "Ng1-g3"), ("gap", "Moves missed"), ("provisional", "Nf6")):
            expect(page.locator(f".ply.{kind} .san")).to_have_text([text])
        expect(page.locator("#moves .notice")).to_have_text(MARKUP)
        expect(page.locator("#status")).to_have_text(f"Needs attentionCamera lost{MARKUP}")
        expect(page.locator("#board .disputed")).to_have_count(2)
        page.reload()


def test_a_ply_shows_its_position_and_picture_until_the_viewer_returns_to_the_game(page, stage):
    log = events_of("e4 e5 Nf3")
    stage.play(*log[:3], pictures={"after-e4": jpeg(0, width=41)})
    stage.call(stage.hub.show_picture, 1, jpeg(0, width=77))
    page.locator(".ply", has_text="e4").click()
    stage.play(log[3])
    expect(page.locator(".ply")).to_have_count(3)
    expect(page.locator("#picture")).to_have_js_property("naturalWidth", 41)
    expect(page.locator("#board")).to_have_attribute("data-fen", log[1].ply.fen)
    page.keyboard.press("End")
    expect(page.locator("#picture")).to_have_js_property("naturalWidth", 77)
    expect(page.locator("#board")).to_have_attribute("data-fen", log[3].ply.fen)


def test_suggestions_show_until_the_next_move(page, stage):
    log = events_of("e4")
    stage.play(log[0])
    advice = Suggestion(rating=1600, moves=(LikelyMove(uci="d2d4", san="d4", probability=0.42),))
    stage.tell(SuggestionsMessage(board=1, fen=chess.STARTING_FEN, suggestions=(advice,)))
    expect(page.locator(".rating")).to_have_text("1600d442%")
    expect(page.locator("#board .arrow")).to_have_count(1)
    stage.play(log[1])
    expect(page.locator(".rating, #board .arrow")).to_have_count(0)


def test_other_boards_and_earlier_games_can_be_chosen(page, stage):
    stage.play(*events_of("c4"), *events_of("d4", game=2), board=2)
    page.get_by_role("button", name="Board 2").click()
    expect(page.locator("#moves .san")).to_have_text(["d4"])
    page.reload()
    page.locator("#games").select_option("1")
    expect(page.locator("#moves .san")).to_have_text(["c4"])
    stage.play(StatusChanged(game=1, status="finished", result="1/2-1/2"), board=2)
    expect(page.locator("#status")).to_have_text("½\N{EN DASH}½")


def test_the_page_catches_up_by_itself_after_a_restart(page, stage):
    with stage.down():
        expect(page.locator("#connection")).to_have_text("Reconnecting")
        stage.play(*events_of("e4 e5"))
    expect(page.locator("#moves .san")).to_have_text(["e4", "e5"])


def test_only_the_arbiters_link_brings_controls(page, stage):
    stage.play(*events_of("e4"), StatusChanged(game=1, status="result_needed", reason="the board was rewound"))
    expect(page.locator("#status")).to_contain_text("Result needed")
    expect(page.locator("#arbiter")).to_be_hidden()
    page.goto(f"{stage.url}/#token={stage.token}")
    page.on("dialog", lambda dialog: dialog.accept())
    for button in ("#resume", "[data-result='0-1']"):
        with page.expect_response("**/commands"):
            page.click(button)
    assert stage.commands == [(1, 1, {"type": "resume"}), (1, 1, {"type": "result", "result": "0-1"})]
    assert stage.token not in page.url
    page.goto(f"{stage.url}/#token=stale")
    page.click("#resume")
    expect(page.locator("#refusal")).to_contain_text("token is missing or wrong")


def test_the_arbiter_types_in_the_moves_of_a_gap(page, stage):
    stage.play(*TROUBLED)
    page.goto(f"{stage.url}/#token={stage.token}")
    page.fill("#missed", "Nc6 Bc4")
    with page.expect_response("**/commands"):
        page.press("#missed", "Enter")
    assert stage.commands == [(1, 1, {"type": "fill", "index": 3, "moves": "Nc6 Bc4"})]
    expect(page.locator("#missed")).to_have_value("")


def test_the_page_fits_every_screen(page, stage):
    stage.play(*TROUBLED)
    expect(page.locator(".ply")).to_have_count(5)
    for width, height in ((320, 640), (390, 844), (820, 1180), (1100, 700), (1366, 768), (1920, 1080)):
        page.set_viewport_size({"width": width, "height": height})
        board = page.locator("#board").bounding_box()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert board["width"] == pytest.approx(board["height"])
        assert 300 < board["y"] + board["height"] <= height
