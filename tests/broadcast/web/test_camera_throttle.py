"""When the phone's page sends fewer frames, on drawn pictures and in simulated time."""

import pytest

from tests.support import pages

browser, server, tab = pages.browser, pages.server, pages.tab

FULL = [10, 1_200_000]
STILL = [2, 240_000]
WAKING = [10, 360_000]
# The board is 128 pixels wide, which is the least that can be read.
PHONE = """async () => {
  const { StillThrottle } = await import("/static/camera/throttle.js");
  const preview = Object.assign(document.createElement("canvas"), { width: 1280, height: 720 });
  const pen = preview.getContext("2d");
  const fill = (grey, ...box) => {
    pen.fillStyle = `rgb(${grey * scene.light} ${grey * scene.light} ${grey * scene.light})`;
    pen.fillRect(...box);
  };
  let seed = 1;
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  const grain = new ImageData(200, 200);
  grain.data.forEach((_, index) => (grain.data[index] = index % 4 < 3 ? 24 * random() : 255));
  const noise = await createImageBitmap(grain);

  let encoding, onFrame, framesEncoded;
  preview.requestVideoFrameCallback = (callback) => (onFrame = callback);
  const rtpSender = {
    getParameters: () => ({ encodings: [{ ...encoding }] }),
    setParameters: async ({ encodings }) => {
      if (scene.refusals-- > 0) throw new Error("refused");
      encoding = encodings[0];
    },
    getStats: async () => new Map([[1, { type: "outbound-rtp", framesEncoded }]]),
  };

  window.start = (verdict = "good") => {
    window.scene = { light: 1, handX: 900, handSpeed: 0, isHidden: false, ignoresLimit: false, refusals: 0 };
    encoding = { maxFramerate: 10, maxBitrate: 1200000 };
    framesEncoded = 0;
    window.throttle?.stop();
    window.throttle = new StillThrottle(rtpSender, preview);
    const outline = [[600, 300], [728, 300], [728, 428], [600, 428]].map(([x, y]) => [x / 1280, y / 720]);
    throttle.watch([{ verdict, outline }]);
  };
  window.limits = () => [encoding.maxFramerate, encoding.maxBitrate];
  setInterval(() => {
    scene.handX += scene.handSpeed;
    fill(120, 0, 0, 1280, 720);
    for (let square = 0; square < 64; square++) {
      const [file, rank] = [square % 8, square >> 3];
      fill((file + rank) % 2 ? 70 : 200, 600 + 16 * file, 300 + 16 * rank, 16, 16);
    }
    fill(150, scene.handX, 340, 32, 32);
    pen.globalCompositeOperation = "lighter";
    pen.drawImage(noise, Math.floor(30 * random()), Math.floor(30 * random()), 170, 170, 580, 280, 170, 170);
    pen.globalCompositeOperation = "source-over";

    framesEncoded += scene.ignoresLimit ? 1 : encoding.maxFramerate / 10;
    const callback = onFrame;
    if (scene.isHidden || !callback) return;
    onFrame = null;
    callback();
  }, 100);
}"""


@pytest.fixture
def phone(tab):
    page = tab()
    page.clock.install(time=0)
    page.goto("/api/event")
    page.clock.pause_at(3600)
    page.evaluate(PHONE)
    return page


def limits_after(phone, seconds, **scene):
    phone.evaluate("(changes) => { Object.assign(scene, changes); }", scene)
    phone.clock.run_for(round(1000 * seconds))
    return phone.evaluate("limits()")


def test_only_motion_at_the_board_brings_the_full_rate(phone):
    phone.evaluate("start()")
    assert limits_after(phone, 1.9) == FULL
    assert limits_after(phone, 0.5) == STILL
    assert limits_after(phone, 4, handSpeed=5) == STILL  # A player fidgets.
    assert limits_after(phone, 0.1, handX=650, handSpeed=0) == WAKING
    assert [limits_after(phone, 1.6, handSpeed=0.2) for _ in range(3)] == [FULL] * 3  # A square in eight seconds.
    assert limits_after(phone, 2.5, handSpeed=0, light=0.3) == STILL
    assert limits_after(phone, 0.1, handX=680) == WAKING


def test_in_doubt_the_phone_sends_at_the_full_rate(phone):
    phone.evaluate("start('unseen')")
    assert limits_after(phone, 2.5) == FULL

    phone.evaluate("start()")
    assert limits_after(phone, 2.5, light=0.05) == FULL
    assert limits_after(phone, 2.5, light=1) == STILL
    assert limits_after(phone, 3, isHidden=True) == FULL
    assert limits_after(phone, 1, isHidden=False) == FULL
    assert limits_after(phone, 1.5) == STILL
    assert limits_after(phone, 4, handX=650, refusals=2) == FULL

    phone.evaluate("start()")
    assert limits_after(phone, 2.5, ignoresLimit=True) == STILL
    assert limits_after(phone, 5.5) == FULL
