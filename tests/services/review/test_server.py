"""Reviews and the static site on one real server with a public broadcaster, over HTTP and in Chromium."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from boardcast.game.errors import BoardcastError
from boardcast.services.cli.main import app
from boardcast.services.relay.url import KEY_VARIABLE
from playwright.sync_api import expect

from tests.support import pages, uploads
from tests.support.console import ConsolePage
from tests.support.pages import BRACKET, SCREENS, SCRIPT, assert_fits, downloaded
from tests.support.relays import KEY, PublicServer
from tests.support.server import eventually, ok, running_server

browser, tab = pages.browser, pages.tab
SCHOLARS_MATE = "e4 e5 Bc4 Nc6 Qh5 Nf6 Qxf7#"
UPLOADED_GAME = f'[Event "Postal"]\n[Date "1998.05.??"]\n[White "Uploaded"]\n[Black "Other"]\n\n1. {SCHOLARS_MATE} 1-0'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Boards 1 and 2 and the uploads have signed games, and board 3 a finished one that is not signed."""
    folder = tmp_path_factory.mktemp("reviews")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(KEY_VARIABLE, KEY)
        with PublicServer(folder / "public") as relay, running_server(folder, relays=[relay.address]) as running:
            running.relay = relay
            running.set_up(name=BRACKET)
            hidden = ({"name": "Hidden, Hanna", "rating": 1777}, "Erased, Eric")
            first = running.round([({"name": SCRIPT}, {"name": "Émile B", "rating": 900}), hidden, ("Not", "Signed")])
            for board in (1, 2, 3):
                running.play(board, SCHOLARS_MATE)
            ok(running.staff.post(f"/api/rounds/{first['id']}/close"))
            uploads.ended(running.staff, uploads.send(running.staff, {"old.pgn": UPLOADED_GAME.encode()}))
            for board in (1, 2, 1000):
                running.command(board, 1, type="sign")
            yield running


def review_of(client, board, suffix=""):
    def ask():
        response = client.get(f"/api/boards/{board}/games/1/review{suffix}")
        return response.status_code == 200 and response

    return eventually(ask)


def publish(server, folder, *options):
    arguments = ["publish", str(folder), "--data", str(server.data), "--engine", "none", *options]
    with ThreadPoolExecutor() as pool:  # Playwright runs an event loop in this thread.
        pool.submit(app, arguments, standalone_mode=False).result()
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_a_review_waits_for_the_result_follows_a_correction_and_reaches_the_public_broadcaster(server):
    server.play(4, "e4 e5 Nf3 Qg5")
    assert server.staff.get("/api/boards/4/games/1/review").status_code == 403
    server.command(4, type="result", result="1-0")
    assert server.public.get("/api/boards/4/games/1/review").status_code == 202
    for client in (server.public, server.relay.client):
        review = review_of(client, 4, "?elo=1000").json()
        assert (review["marks"][3], review["black"]["rating"], review["engine"]) == ("blunder", 1000, None)

    server.command(4, type="correct", index=3, move="Nc6")
    eventually(lambda: "Nc6" in server.relay.client.get("/api/boards/4/games/1.pgn").text)
    for client in (server.public, server.relay.client):
        assert "Qg5" not in review_of(client, 4, ".pgn").text
        assert review_of(client, 4).json()["marks"] == [None] * 4


def test_the_delay_and_a_game_in_play_hold_a_review_back_from_the_public(server):
    review_of(server.public, 1)
    server.set_up(delay_minutes=5)
    assert server.public.get("/api/boards/1/games/1/review.html").status_code == 404
    assert ok(server.staff.get("/api/site")) == {"games": [], "unsigned": 0}
    review_of(server.staff, 1)

    server.set_up(delay_minutes=0, withhold_advice=True)
    server.play(5, "e4 e5 Bc4")
    for path in ("analysis", "review", "review.pgn", "review.html"):
        assert "being played" in server.public.get(f"/api/boards/1/games/1/{path}").json()["detail"]
    server.set_up(withhold_advice=False)


def test_the_archive_leads_to_a_review_where_the_better_move_can_be_tried(server, tab):
    page = tab("/archive?player=Émile")
    page.get_by_role("link", name="Review").click()
    page.get_by_role("link", name="The game").click()
    page.get_by_role("link", name="Review").click()
    expect(page.locator("h1 bdi")).to_have_text([SCRIPT, "Émile B"])
    assert_fits(page, SCREENS[::3])

    point = page.locator(".point", has_text="3... Nf6 took")
    expect(point.locator(".lesson")).to_be_hidden()
    point.get_by_role("button", name="Try it yourself").click()
    point.get_by_label("Your move").select_option("Nf6")
    expect(point.locator(".feedback")).to_contain_text("played in the game, and is a blunder: the answer is Qxf7#")
    side = point.locator(".diagram").bounding_box()["width"] / 8
    for row in (6, 5):  # Black is at the bottom, so these are g7 and g6.
        point.locator(".diagram").click(position={"x": 1.5 * side, "y": (row + 0.5) * side})
    expect(point.locator(".feedback")).to_have_text("Yes, g6 is a good move.")
    expect(point.locator(".lesson")).to_contain_text("Of players rated 900")

    page.locator("#elo").select_option("2000")
    expect(page.locator(".lessons h2 small")).to_have_text(["at 2000"] * 2)
    assert "rated 2000" in " ".join(downloaded(page, "#pgn").split())


def test_the_site_works_from_a_disk_and_a_game_can_be_embedded(server, browser, tmp_path):
    publish(server, tmp_path / "site")
    with browser.new_context(offline=True) as context:
        faults = []
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("dialog", lambda dialog: faults.append(dialog.message))
        page = context.new_page()
        page.goto((tmp_path / "site" / "index.html").as_uri())
        expect(page.locator("h1")).to_have_text("Games")
        expect(page.locator(".facts bdi")).to_have_text([f"{BRACKET} · Round 1"] * 2 + ["Postal"])
        expect(page.locator("time").last).to_have_text("1998-05")
        assert_fits(page, SCREENS[:1])
        page.get_by_label("Search").fill("emile")
        expect(page.locator("#count")).to_have_text("1 game")
        page.locator(".game-list a:visible").click()
        page.get_by_role("button", name="Embed").click()
        snippet = page.locator("#snippet textarea").input_value()

        page.emulate_media(media="print")
        expect(page.locator(".point", has_text="3... Nf6 took").locator(".lesson")).to_be_visible()
        page.emulate_media(media="screen")
        (tmp_path / "club.html").write_text(snippet)
        page.goto((tmp_path / "club.html").as_uri())
        frame = page.frame_locator("iframe")
        frame.get_by_role("button", name="Last position").click()
        expect(frame.locator(".step-note")).to_have_text("4. Qxf7#")
        expect(frame.locator(".tools")).to_be_hidden()
    assert faults == []


def test_publishing_again_removes_hidden_names_and_unsigned_games_and_the_console_gives_the_same(server, tab, tmp_path):
    before = publish(server, tmp_path, "--unsigned")
    assert "games/3-1.html" in before
    assert "Hanna" in before["index.html"]
    assert "1777" in before["games/2-1.html"]

    players = {player["name"]: player["id"] for player in ok(server.staff.get("/api/players"))}
    ok(server.staff.patch(f"/api/players/{players['Hidden, Hanna']}", json={"alias": "Knight Rider"}))
    ok(server.staff.delete(f"/api/players/{players['Erased, Eric']}"))
    (tmp_path / "CNAME").write_text("games.example.org")
    after = publish(server, tmp_path)
    assert after.pop("CNAME") == "games.example.org"
    games = {f"games/{board}-1.{kind}" for board in (1, 2, 1000) for kind in ("html", "pgn")}
    assert {path for path in after if not path.startswith("assets")} == {"index.html", "games.pgn", *games}
    everything = "".join(after.values())
    assert "Knight Rider" in everything
    assert [word for word in ("Hanna", "Eric", "1777", ".jpg") if word in everything] == []

    console = ConsolePage(tab()).sign_in(server.token, "share")
    with console.page.expect_download() as download:
        console.tap("Download 3 games")
    with zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())) as archive:
        assert {name: archive.read(name).decode() for name in archive.namelist()} == after
    expect(console.go("settings").main).to_contain_text("Stockfish is free")
    assert server.public.get("/api/site.zip").status_code == 401


def test_a_folder_with_other_files_is_left_alone(server, tmp_path):
    (tmp_path / "index.html").write_text("Our club")
    with pytest.raises(BoardcastError, match="holds other files"):
        publish(server, tmp_path, "--quick")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Our club"]
