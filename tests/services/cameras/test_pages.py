"""The Cameras screen, the cards and the phone's page in Chromium, whose camera is a file."""

import re
from itertools import pairwise

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.live import listening, require
from tests.support.phones import RATE, cameras_of, demo_pictures, write_pictures
from tests.support.processes import WAIT_TIMEOUT, chromium
from tests.support.server import eventually, ok, running_server

PHONE = {"viewport": {"width": 390, "height": 844}, "ignore_https_errors": True}
SPY = """
  const spy = (owner, name, real = owner[name].bind(owner)) => (owner[name] = (given) => real((asked[name] = given)));
  window.asked = {};
  spy(navigator.mediaDevices, "getUserMedia");
  spy(navigator.wakeLock, "request");
  window.limits = [];
  const { setParameters } = RTCRtpSender.prototype;
  RTCRtpSender.prototype.setParameters = async function (parameters) {
    await setParameters.call(this, parameters);
    const { maxFramerate, maxBitrate } = this.getParameters().encodings[0];
    const sent = [...(await this.getStats()).values()].find(({ type }) => type === "outbound-rtp");
    limits.push({ rates: [maxFramerate, maxBitrate], seconds: performance.now() / 1000, frames: sent?.framesSent });
  };
"""


@pytest.fixture
def browser(tmp_path):
    require("chromium")
    expect.set_options(timeout=WAIT_TIMEOUT * 1000)
    pictures = [demo_pictures()[ply] for ply in (0, 0, 1, 2) for _ in range(3 * RATE)]
    with chromium(write_pictures(tmp_path / "clip.y4m", pictures)) as running:
        yield running


def longest_still_spell(phone):
    """The seconds and the frames between the page's lowering its limits and raising them again."""
    spells = [
        (end["seconds"] - start["seconds"], end["frames"] - start["frames"])
        for start, end in pairwise(phone.evaluate("limits"))
        if start["rates"] == [2, 240_000] and end["rates"][0] == 10
    ]
    return max(spells, default=(0, 0))


def test_from_adding_a_phone_by_its_printed_code_to_moves_and_dragged_corners(browser, tmp_path):
    with running_server(tmp_path, model="none") as venue:
        errors = []
        console = browser.new_page()
        phone = browser.new_page(**PHONE)
        for page in (console, phone):
            page.on("pageerror", lambda error: errors.append(error))
        console.goto(f"{venue.url}/console#token={venue.token}")
        console.get_by_role("link", name="Cameras").first.click()
        expect(console.get_by_role("switch", name="Let phones connect")).to_be_visible()
        console.get_by_label("Last table").fill("2")
        console.get_by_role("button", name="Add phones").click()
        expect(console.locator(".tiles h2")).to_have_text(["Table 1", "Table 2"])
        console.get_by_role("button", name="Network").click()
        secure = venue.url.replace("http", "https")
        console.get_by_label("Address in the QR codes").fill(secure)
        console.get_by_role("button", name="Save").click()
        console.get_by_role("link", name="Print QR cards").click()
        expect(console.get_by_role("button", name="Print")).to_be_enabled()
        card = cv2.imdecode(np.frombuffer(console.locator("article").nth(1).screenshot(), np.uint8), 1)
        link = cv2.QRCodeDetectorAruco().detectAndDecode(card)[0]
        assert link == f"{secure}/camera#key={cameras_of(venue)[1]['key']}"

        with listening(venue.url) as viewer:
            phone.add_init_script(SPY)
            phone.goto(link)
            expect(phone.locator("#headline")).to_have_text("Board well seen")
            expect(phone.locator("h1")).to_have_text("Table 2")
            assert viewer.until("move", board=2, san="e5")["fen"].startswith("rnbqkbnr/pppp1ppp/8/4p3/4P3/")
        assert phone.evaluate("limits[0].rates") == [10, 1_200_000]
        asked = phone.evaluate("asked")
        assert (asked["getUserMedia"]["audio"], asked["request"]) == (False, "screen")
        assert asked["getUserMedia"]["video"]["facingMode"] == {"ideal": "environment"}

        passer_by = browser.new_page(**PHONE)
        passer_by.goto(link)
        expect(passer_by.locator("#headline")).to_have_text("This table has a camera already")
        passer_by.close()

        eventually(lambda: longest_still_spell(phone)[0] > 2)
        seconds, frames = longest_still_spell(phone)
        assert 0 < frames <= 2 * seconds + 3  # The camera gives 5 a second.

        with venue.down():
            expect(phone.locator("#headline")).to_have_text("No connection")
        expect(phone.locator("#headline")).to_have_text("Board well seen")

        console.go_back()
        console.get_by_role("button", name="Corners").click()
        before = np.array(cameras_of(venue)[1]["boards"][0]["outline"])
        handle = console.get_by_label("Corner 1")
        handle.hover()
        box = handle.bounding_box()
        console.mouse.down()
        console.mouse.move(box["x"] + box["width"] / 2 + 8, box["y"] + box["height"] / 2)
        console.mouse.up()
        with console.expect_request(re.compile("/corners")) as saved:
            console.get_by_role("button", name="Save").click()
        moved = np.array(saved.value.post_data_json["outline"]) - before
        assert 0.008 < moved[0, 0] < 0.025 and np.abs(moved[1:]).max() < 0.008

        def is_well_seen_at_the_new_corners():
            sight = cameras_of(venue)[1]["boards"][0]
            return sight["by_hand"] and sight["verdict"] == "good"

        eventually(is_well_seen_at_the_new_corners)

        ok(venue.staff.patch("/api/cameras/2", json={"new_key": True}))
        expect(phone.locator("#headline")).to_have_text("This code is no longer valid")
        assert errors == []
