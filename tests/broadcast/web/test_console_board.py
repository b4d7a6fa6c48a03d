"""One board in the console, in Chromium at a phone's size: entering moves, and putting a game right."""

import chess
import pytest
from boardcast.game.events import Assessed, GameStarted, MovePlayed, Noticed, StatusChanged
from boardcast.game.record import Notice, Ply
from playwright.sync_api import expect

from tests.support import pages
from tests.support.console import ConsolePage
from tests.support.games import events_of, jpeg, plies_of
from tests.support.live import sans
from tests.support.pages import PAIRS, SCRIPT, assert_fits

browser, tab = pages.browser, pages.tab


@pytest.fixture
def server(venue):
    venue.round(PAIRS[:1])
    return venue


@pytest.fixture
def filmed(server, monkeypatch):
    """Board 1 counts as a camera's."""
    server.feed(1).picture = jpeg(90, width=40)
    monkeypatch.setattr(server.server._board_manager, "camera_boards", lambda: {1})


@pytest.fixture
def phone(server, tab):
    return ConsolePage(tab())


def test_moves_are_tapped_typed_corrected_inserted_and_taken_back(server, phone):
    phone.sign_in(server.token, "boards/1").tap_squares("e2 e5 e2 e4 d7 d5")
    phone.expect_moves("e4 d5")
    phone.type_moves("2. exd5 c6 3. Ke3")
    phone.expect_toast("Ke3")
    phone.type_moves("2. exd5 c6 3. dxc6 Nf6 4. cxb7 e6")
    phone.expect_moves("e4 d5 exd5 c6 dxc6 Nf6 cxb7 e6")
    phone.tap_squares("b7 a8")
    phone.sheet.get_by_alt_text("Knight").click()
    moves = "e4 d5 exd5 c6 dxc6 Nf6 cxb7 e6 bxa8=N"
    phone.expect_moves(moves)

    phone.select_move("Nf6")
    phone.tap("Correct")
    phone.tap_squares("g8 h6")
    phone.expect_moves(moves.replace("Nf6", "Nh6"))
    phone.tap("Undo", within=phone.toast)
    phone.expect_moves(moves)
    phone.tap("Insert")
    phone.tap_squares("h7 h6 a2 a3")
    expect(phone.page.locator("#moves-entered")).to_have_value("h6 a3")
    phone.main.locator(".entry [type=submit]").click()
    phone.expect_moves(moves.replace("Nf6", "h6 a3 Nf6"))

    phone.select_move("c6")
    phone.tap("Correct")
    phone.type_moves("Qxd5")
    phone.expect_toast("dxc6")
    phone.tap("Correct, and drop the moves that no longer fit")
    phone.expect_moves("e4 d5 exd5 Qxd5")
    phone.select_move("d5")
    phone.tap("Take back")
    phone.choose("Take back")
    phone.expect_moves("e4")
    phone.tap("Result")
    phone.sheet.get_by_text("White won").click()
    phone.expect_toast("Board 1: 1")
    assert server.board(1)["record"]["result"] == "1-0"
    phone.tap("More for board 1")
    phone.choose("The game is not over")
    phone.expect_toast("play goes on")
    record = server.board(1)["record"]
    assert (sans(record), record["status"]) == (["e4"], "playing")


def test_a_move_typed_for_a_position_that_has_gone_is_kept_but_not_sent(server, phone):
    phone.sign_in(server.token, "boards/1").page.fill("#moves-entered", "Nf3")
    server.play(1, "e4 e5")
    phone.expect_moves("e4 e5")
    phone.page.keyboard.press("Enter")
    phone.expect_toast("The game has changed")
    assert sans(server.board(1)["record"]) == ["e4", "e5"]
    phone.page.keyboard.press("Enter")
    phone.expect_moves("e4 e5 Nf3")
    server.play(1, "Nf6 Ng1 Ng8 Nf3 Nf6 Ng1 Ng8")
    expect(phone.main.locator(".remark .badge")).to_have_text(["Repetition 3 of 3", "Fifty-move count 4"])


def test_a_position_is_set_by_tapping_or_as_a_fen(server, phone):
    phone.sign_in(server.token, "boards/1").tap("Position")
    phone.tap_squares("h1 h3", phone.sheet)
    phone.choose("Black queen")
    phone.tap_squares("d8 a5", phone.sheet)
    phone.sheet.get_by_label("To move").select_option("b")
    expect(phone.sheet.get_by_label("FEN")).to_have_value("rnb1kbnr/pppppppp/8/q7/8/7R/PPPPPPPP/RNBQKBN1 b Qkq - 0 1")
    phone.fill({"FEN": "4k3/8/8/8/8/8/8/R7 w - - 0 40"}, phone.sheet)
    phone.choose("Set this position")
    expect(phone.sheet.get_by_role("alert")).to_contain_text("king")
    phone.choose("White king")
    phone.tap_squares("e1", phone.sheet)
    phone.choose("Set this position")
    phone.expect_toast("position set")
    assert server.board(1)["fen"] == "4k3/8/8/8/8/8/8/R3K3 w - - 0 40"


def test_a_doubted_game_is_checked_against_its_pictures_filled_and_signed_off(server, filmed, phone):
    after_gap = plies_of("e4 e5 Nf3 Nc6 Bb5")[-1].fen
    server.inject_events(
        1,
        *events_of("e4 e5"),
        Assessed(game=1, index=0, confidence=0.4, doubt=SCRIPT),
        MovePlayed(game=1, index=2, ply=Ply(kind="gap", fen=after_gap, doubt="moves were missed")),
        StatusChanged(game=1, status="result_needed"),
        pictures={"after-e4": jpeg(10, width=20), "after-e5": jpeg(200, width=30)},
    )
    phone.sign_in(server.token, "boards").tap("½–½", within=phone.card(1))  # noqa: RUF001
    phone.expect_toast("Board 1")
    phone.go("sign-off").tap("Check")
    expect(phone.main.locator(".remark")).to_contain_text(SCRIPT)
    picture = phone.main.locator(".picture img")
    for step, width in (("Next move", 30), ("Latest position", 40), ("First position", None), ("Next move", 20)):
        phone.tap(step)
        if width is None:
            expect(picture).to_be_hidden()
        else:
            expect(picture).to_have_js_property("naturalWidth", width)
    assert_fits(phone.page, [(1280, 720), (820, 1180), (390, 760)])
    phone.tap("It is right", "Fill the gap")
    phone.page.fill("#moves-entered", "2. nf3 Nc9 3. Bb5")
    expect(phone.main.locator(".board")).to_have_attribute("data-fen", plies_of("e4 e5 Nf3")[-1].fen)
    phone.tap_squares("b8 c6")
    expect(phone.page.locator("#moves-entered")).to_have_value("Nf3 Nc6 Bb5")
    phone.tap("Fill")
    phone.expect_moves("e4 e5 Nf3 Nc6 Bb5")
    phone.tap("Sign off")
    expect(phone.main).to_contain_text("Nothing to sign")
    record = server.board(1)["record"]
    assert (record["signed"], record["result"], record["plies"][0]["doubt"]) == (True, "1/2-1/2", None)


def test_a_game_aside_is_taken_for_the_real_one_and_stray_taps_play_nothing(server, filmed, phone):
    server.inject_events(1, *events_of("a3 a6 b3 b6 c3 c6 d3 d6 e3 e6"), StatusChanged(game=1, status="result_needed"))
    server.inject_events(1, *events_of("d4 d5 c4 e6", game=2))
    phone.sign_in(server.token, "boards/1").tap("See the warm-up game", "Use this game")
    expect(phone.main).to_contain_text("White to move")
    phone.expect_moves("d4 d5 c4 e6")
    phone.tap_squares("b1 c3")
    phone.tap("Add moves")
    phone.tap_squares("g1 f3")
    phone.expect_moves("d4 d5 c4 e6 Nf3")


def test_a_board_is_added_and_fed_from_a_sensor_file(server, phone, tmp_path):
    live = tmp_path / "live.pgn"
    live.write_text('[Event "A"]\n[White "B"]\n[Black "C"]\n\n1. c4 e5 *\n')
    phone.sign_in(server.token, "boards").tap("Add a board")
    phone.choose("Add")
    phone.tap("More for board 2")
    phone.choose("Source of moves…")
    phone.fill({"Path of the file": str(live), "Which game in it": "1"}, phone.sheet)
    phone.choose("Follow the file")
    phone.tap("See the warm-up game")  # The board is not in the round.
    phone.expect_moves("c4 e5")


def test_a_game_is_dated_split_and_joined_from_its_menu(server, phone):
    plies = [Ply(kind="gap", fen=chess.STARTING_FEN), *plies_of("d4 d5")]
    server.play(2, "e4 e5")
    server.inject_events(2, *(MovePlayed(game=1, index=index, ply=ply) for index, ply in enumerate(plies, 2)))
    phone.sign_in(server.token, "boards/2").tap("More for board 2")
    phone.choose("Date and event…")
    phone.fill({"Date": "2019-03-14", "Event": SCRIPT}, within=phone.sheet)
    phone.choose("Save")
    phone.expect_toast("Saved")

    phone.tap("More for board 2")
    phone.choose("Split…")
    phone.choose("Split")
    phone.expect_moves("d4 d5")
    sheet = server.board(2)["sheet"]
    assert (sheet["date"], sheet["event"]) == ("2019.03.14", SCRIPT)

    phone.tap("More for board 2")
    phone.choose("Join…")
    phone.choose("Game 1, before this one")
    expect(phone.main.locator(".ply .san")).to_have_text(["e4", "e5", "Moves missed", "d4", "d5"])


def test_dropped_files_are_sent_or_refused_and_their_games_signed(server, phone):
    files = {"club.pgn": f'[White "{SCRIPT}"]\n[Date "2019.03.14"]\n\n1. e4 e5 1-0', "notes.txt": "no game"}
    phone.sign_in(server.token, "boards")
    transfer = phone.page.evaluate_handle(
        """(files) => {
          const transfer = new DataTransfer();
          for (const [name, text] of Object.entries(files)) transfer.items.add(new File([text], name));
          return transfer;
        }""",
        files,
    )
    phone.main.dispatch_event("drop", {"dataTransfer": transfer})
    expect(phone.main).to_contain_text("is not a video, a photo or a PGN file")
    expect(phone.main.locator(".listing")).to_contain_text([SCRIPT])
    expect(phone.main.locator(".listing")).to_contain_text("Uploaded · Mar 14, 2019")
    assert_fits(phone.page)

    phone.tap("Check")
    phone.expect_moves("e4 e5")
    phone.tap("Sign off")
    phone.expect_toast("Game 1: signed off")
    assert server.console()["to_sign"] == []


def test_a_late_games_opening_is_entered_and_a_doubts_lines_are_one_tap_apart(server, phone):
    start = "rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 1"
    notices = [
        Notice(ply=0, text="joined late", doubt=True, code="joined_in_progress"),
        Notice(ply=1, text="taken back: 1... d6", doubt=True, moves=("d7d6",)),
    ]
    moves = [MovePlayed(game=1, index=index, ply=ply) for index, ply in enumerate(plies_of("Nf3 Nc6", start))]
    server.inject_events(1, GameStarted(game=1, start_fen=start), *moves, *(Noticed(game=1, notice=n) for n in notices))
    phone.sign_in(server.token, "boards/1").main.locator(".notice button", has_text="Enter the opening").click()
    expect(phone.page.locator("#moves-entered")).to_be_visible()
    phone.tap_squares("e2 e4 e7 e5")
    expect(phone.page.locator("#moves-entered")).to_have_value("e4 e5")
    phone.tap("Fill")
    phone.expect_moves("e4 e5 Nf3 Nc6")

    for last in ("d6", "Nc6"):
        phone.page.wait_for_selector("body:not([data-busy])")
        phone.main.get_by_text("Use that line").click()
        phone.expect_moves(f"e4 e5 Nf3 {last}")
    assert server.board(1)["fen"].endswith(" 3")
