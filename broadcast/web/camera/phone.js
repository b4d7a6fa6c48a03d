// Makes the phone a camera, keeps it one, and says how well it sees.

import { Refusal, request } from "../api.js";
import { byId, sentence, showText } from "../dom.js";
import { battery, chooseNextLens, keepAwake, lenses, openCamera } from "./device.js";
import { outlined, tablesOf } from "./outline.js";
import { Sender } from "./sender.js";
import { StillThrottle } from "./throttle.js";

const STEP_MS = 1500;
const SLOW_STEP_MS = 30000;
const STATUS_TIMEOUT_MS = 6000;
/** A session from which the server gets no pictures for this long is given up for a new one. */
const PATIENCE_MS = 10000;
/** Requests in a row with no answer, after which a reload is advised: only that shows a new certificate's warning. */
const FAILURES_BEFORE_RELOAD = 5;
const CAMERA_FAULTS = {
  NotAllowedError: "Allow this site to use the camera, in the browser's settings beside the address.",
  NotFoundError: "This device has no camera.",
  NotReadableError: "Another app is using it. Close that app.",
};

const key = new URLSearchParams(location.hash.slice(1)).get("key");
const preview = byId("preview");
let track = null;
let sender = null;
let throttle = null;
let lastHeard = 0;
let silentSessions = 0;
let takenSince = null;
let hasSent = false;
let hasTapped = false;
let unanswered = 0;
let wake = () => {};

function say(tone, headline, advice, sights = []) {
  byId("verdict").className = tone;
  byId("lamp").className = `pill ${tone}`;
  showText(byId("headline"), headline);
  showText(byId("advice"), advice);
  showText(byId("lamp"), `${byId("table").textContent}: ${headline.toLowerCase()}`);
  const pixels = sights.map((sight) => sight.pixels_per_square).filter(Boolean);
  showText(byId("figures"), pixels.length && `${Math.min(...pixels)} pixels a square`);
  const size = [preview.videoWidth, preview.videoHeight];
  const draw = ({ board, verdict, outline }) =>
    outlined(outline, size, { tone: verdict === "good" ? "" : "warn", label: sights.length > 1 && board });
  byId("outlines").setAttribute("viewBox", `0 0 ${size.join(" ")}`);
  byId("outlines").replaceChildren(...sights.filter(({ outline }) => outline).map(draw));
}

function showSights(sights) {
  const [unseen, poor] = ["unseen", "poor"].map((verdict) => sights.find((sight) => sight.verdict === verdict));
  const { board, advice } = unseen ?? poor ?? {};
  const which = sights.length > 1 ? `Board ${board}` : "Board";
  if (unseen) say("bad", `${which} not seen`, advice, sights);
  else if (poor) say("warn", `${which} poorly seen`, advice, sights);
  else say("good", `Board${sights.length > 1 ? "s" : ""} well seen`, "Leave the phone as it is, with this page open.", sights);
}

async function hangUp() {
  const old = sender;
  sender = null;
  throttle?.stop();
  await old?.stop();
}

async function startCamera(boards) {
  say("", "Allow the camera", "The browser may ask whether this page can use it.");
  track = await openCamera(boards);
  preview.srcObject = new MediaStream([track]);
  byId("darken").hidden = false;
  byId("lens").hidden = (await lenses()).length < 2;
}

/** Safari grants a wake lock only after a tap, so the setting is advised only once a tap has not helped. */
async function stayAwake() {
  const isAwake = await keepAwake();
  const needsTap = Boolean(navigator.wakeLock) && !hasTapped;
  byId("keep-awake").hidden = isAwake || !needsTap;
  byId("awake").hidden = isAwake || needsTap;
}

async function step() {
  const json = { session: sender?.name, battery: await battery() };
  const signal = AbortSignal.timeout(STATUS_TIMEOUT_MS);
  const report = await (await request("/whip/status", { method: "POST", token: key, json, signal })).json();
  unanswered = 0;
  showText(byId("table"), (document.title = tablesOf(report.boards)));
  byId("power").hidden = json.battery?.charging !== false;
  if (track?.readyState !== "live") await startCamera(report.boards.length);
  await stayAwake();
  throttle?.watch(report.boards);
  if (report.sending) [lastHeard, silentSessions, hasSent] = [performance.now(), 0, true];
  if (!sender || sender.failed || sender.track !== track || performance.now() - lastHeard > PATIENCE_MS) {
    if (sender && !report.sending) silentSessions += 1;
    await hangUp();
    sender = new Sender(key, track, report.stun);
    const rtpSender = await sender.start().catch((error) => hangUp().then(() => Promise.reject(error)));
    throttle = new StillThrottle(rtpSender, preview);
    [lastHeard, takenSince] = [performance.now(), null];
  } else if (report.sending) {
    return showSights(report.boards);
  }
  if (track.muted) say("bad", "The camera is interrupted", "End the call or close the app that is using it.");
  else if (silentSessions < 2) say("", "Connecting");
  else say("bad", "No video gets through", "Still trying. The server's firewall, or this Wi-Fi, may be blocking UDP.");
}

/** Says what went wrong, and returns how long to wait. Infinity waits for a person. */
function explain(error) {
  if (!(error instanceof Refusal)) {
    say("bad", "The camera cannot be used", CAMERA_FAULTS[error.name] ?? "Close other apps that use it, or reload this page.");
    return error.name === "NotAllowedError" && !hasSent ? Infinity : 4 * STEP_MS;
  }
  unanswered = error.status ? 0 : unanswered + 1;
  if (error.status === 401) {
    track?.stop();
    say("bad", "This code is no longer valid", "Ask the arbiter for the table's QR code, and scan it.");
    return hasSent ? PATIENCE_MS : SLOW_STEP_MS; // The arbiter may undo it.
  }
  if (error.status === 409) {
    // For a moment it may be our own page from before a reload. A passer-by's phone must not lie in wait, though.
    takenSince ??= performance.now();
    if (performance.now() - takenSince < PATIENCE_MS / 2) {
      say("", "Connecting");
      return STEP_MS;
    }
    say("bad", "This table has a camera already", "Another phone is sending. Close the page on that one first.");
    if (!hasSent) track.stop();
    return hasSent ? SLOW_STEP_MS : Infinity;
  }
  if (error.status) say("bad", "Not sending", `${sentence(error.message)}.`);
  else if (unanswered < FAILURES_BEFORE_RELOAD) say("bad", "No connection", "Trying again. Is this phone on the same Wi-Fi as the server?");
  else say("bad", "No connection", "Still trying. If the server is running and this phone is on its Wi-Fi, reload the page, and accept the browser's warning again.");
  return error.status ? PATIENCE_MS : STEP_MS;
}

async function run() {
  for (;;) {
    const pause = await step().then(() => STEP_MS, explain);
    byId("retry").hidden = pause < SLOW_STEP_MS;
    byId("reload").hidden = unanswered < FAILURES_BEFORE_RELOAD;
    await new Promise((resolve) => {
      wake = resolve;
      if (pause < Infinity) setTimeout(resolve, pause);
    });
  }
}

byId("retry").onclick = () => wake();
byId("darken").onclick = () => (byId("curtain").hidden = false);
byId("curtain").onclick = () => (byId("curtain").hidden = true);
byId("lens").onclick = async () => {
  await chooseNextLens(track);
  track.stop(); // Most phones open one lens at a time.
  wake();
};
byId("reload").onclick = () => location.reload();
addEventListener("click", () => {
  hasTapped = true;
  stayAwake();
});
addEventListener("hashchange", () => location.reload());
addEventListener("pagehide", hangUp);

if (!key) say("bad", "No table chosen", "Scan the QR code on a table's card, or in the console's Cameras screen.");
else if (!isSecureContext) location.protocol = "https:"; // The same port speaks it.
else if (!navigator.mediaDevices || !window.RTCPeerConnection) say("bad", "This browser cannot send video", "Open the page in Safari or Chrome.");
else run();
