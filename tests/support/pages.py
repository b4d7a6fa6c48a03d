"""Fixtures for the viewers' pages: a real server, and tabs of Chromium that must raise no error."""

import pytest
from playwright.sync_api import expect

from benchmarks.rig import PATIENCE, chromium
from tests.support.hall import hall
from tests.support.live import require

SCRIPT, BRACKET, FORMULA = "<script>alert(1)</script>", '"] <img src=x onerror=alert(1)>', "=1+1"
PAIRS = [({"name": SCRIPT, "rating": 1450, "title": "WFM"}, {"name": BRACKET, "rating": 2100}), (FORMULA, "Émile B")]
SCREENS = ((320, 640), (390, 844), (820, 1180), (1100, 700), (1920, 1080))

expect.set_options(timeout=PATIENCE * 1000 / 3)


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def server(tmp_path):
    with hall(tmp_path) as running:
        yield running


@pytest.fixture
def tab(browser, server):
    """Opens a path in a new tab. A script error, a dialog, a breach of policy or a request elsewhere fails the test."""
    context, faults = browser.new_context(base_url=server.url, reduced_motion="reduce"), []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda request: server.url in request.url or faults.append(request.url))

    def open_tab(path=None):
        page = context.new_page()
        if path:
            page.goto(path)
        return page

    yield open_tab
    context.close()
    assert faults == []


def downloaded(page, link):
    with page.expect_download() as download:
        page.click(link)
    return download.value.path().read_text(encoding="utf-8-sig")


def assert_fits(page, screens=SCREENS):
    for width, height in screens:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
