"""The standings page, hall screen and overlay, and the console's dialogs for results, claims and clocks."""

from playwright.sync_api import expect

from tests.support import pages
from tests.support.console import ConsolePage
from tests.support.pages import SCRIPT, assert_fits
from tests.support.server import ok
from tests.support.standings import SWISS, trf

browser, server, tab = pages.browser, pages.server, pages.tab


def test_an_arbiter_decides_a_claim_and_imports_results_and_viewers_see_the_standings(server, tab):
    server.set_up(time_control="90+30")
    server.round([("Abel, Ann", "Dunn, Dee")])
    server.play(1, "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1")
    console = ConsolePage(tab()).sign_in(server.token, "boards/1")
    console.tap("Clocks")
    console.fill({"White's time": "4.30"}, console.sheet)
    console.choose("Set the clocks")
    console.expect_toast("clocks set")
    console.tap("Claim")
    expect(console.sheet).to_contain_text("Threefold repetition: no")
    console.choose("Add 2 minutes for White")
    console.expect_toast("2 minutes more for White")
    assert server.board(1)["clocks"]["current"]["white"] == 390
    console.tap("Claim")
    console.fill({"Intended move": "Ng8"}, console.sheet)
    expect(console.sheet).to_contain_text("3 times: at the start, after 2… Ng8, after 4… Ng8")
    console.choose("Give the draw")
    expect(console.main).to_contain_text("½\u2013½ · Draw claimed")

    console.go("rounds/import")
    spellings = {"Bell, Bob": SCRIPT, "Dunn, Dee": "Dünn, Dee"}
    console.fill({"Or paste them": trf({spellings.get(name, name): games for name, games in SWISS.items()})})
    console.tap("Preview")
    console.fill({"Only the top boards": "1"})
    console.tap("Save the round")
    expect(console.main).to_contain_text("The pairings are saved. The same file has these results.")
    console.main.get_by_label("Who is Dünn, Dee?").select_option(index=1)
    console.tap("Compare", "Import the results")
    expect(console.main).to_contain_text("Results imported")
    expect(console.main.locator(".result-change")).to_contain_text("Round 1 · Board 1 · The results differ")

    page = console.page
    page.goto("/standings")
    names = [SCRIPT, "Abel, Ann", "Cole, Cy", "Dunn, Dee", "Egan, Ed"]
    expect(page.locator("td.who")).to_have_text(names)
    page.click("text=Crosstable")
    expect(page.locator("tbody tr").first.locator(".game")).to_have_text(["5b +", "2w ½", "4b 1"])
    assert_fits(page, [(320, 640)])
    page.click("text=Abel, Ann")
    expect(page.get_by_role("link", name="Game", exact=True)).to_have_attribute("href", "/board/1/game/1")

    for role, path in ("hall", "/hall/standings?per=3&show=players"), ("overlay", "/overlay/standings?rows=3"):
        token = ok(server.staff.post("/api/tokens", json={"name": role, "role": role}))["token"]
        page.goto(f"{path}#token={token}")
        expect(page.locator("td.who")).to_have_text(names[:3])
    server.command(1, type="result", result="1-0")
    expect(page.locator("td.who").first).to_have_text("Abel, Ann")
