// Sends fewer frames while the boards are still. Whenever that is in doubt, the phone sends at the full rate.

import { MotionDetector, THUMBNAIL_SIDE } from "./motion.js";
import { FRAME_RATE } from "./sender.js";

/** The server takes frames over 0.75 seconds apart for a time-lapse, and reads every one. */
const STILL_FRAME_RATE = 2;
/** The server reads a move, and checks it once, within this time of the last motion. */
const STILL_AFTER_MS = 2000;
/** A hidden page or a paused preview gets no frames to look at, while the camera may still be sending. */
const BLIND_AFTER_MS = 600;
const UPDATE_MS = 250;
/**
 * An encoder divides its bit rate by the last second's frames. Given it all back at once, it makes frames five times
 * too large, and then stalls in mid-move. So the budget returns by one frame at a time, at this interval.
 */
const BUDGET_STEP_MS = 190;
/** The frames that are really sent are counted over this long. */
const COUNT_MS = 3000;

/** Lowers the limits of one session's video while a preview of its track shows no motion. */
export class StillThrottle {
  #rtpSender;
  #preview;
  #fullBitrate;
  #detector = new MotionDetector();
  #thumbnail;
  #timer;
  #lastFrameAt = -Infinity;
  #lastMotionAt = -Infinity;
  /** The frames a second that the present bit rate pays for. */
  #budget = FRAME_RATE;
  #budgetSetAt = -Infinity;
  #isUpdating = false;
  #isStopped = false;
  #canThrottle;
  /** @type {{ time: number, frames: number } | null} The encoder's count, earlier in the present throttled spell. */
  #count = null;

  /**
   * @param {RTCRtpSender} rtpSender It must have its full limits, and nothing else may change them from now on.
   * @param {HTMLVideoElement} preview
   */
  constructor(rtpSender, preview) {
    this.#rtpSender = rtpSender;
    this.#preview = preview;
    this.#fullBitrate = rtpSender.getParameters().encodings?.[0]?.maxBitrate ?? 0;
    this.#canThrottle = this.#fullBitrate > 0;

    const canvas = document.createElement("canvas");
    canvas.width = THUMBNAIL_SIDE;
    canvas.height = THUMBNAIL_SIDE;
    // With `true`, each whole frame would be copied from the GPU before it is scaled.
    this.#thumbnail = canvas.getContext("2d", { willReadFrequently: false });
    this.#thumbnail.imageSmoothingQuality = "medium"; // It averages all pixels, and so their noise.
    this.#timer = setInterval(() => this.#update(), UPDATE_MS);
    this.#awaitFrame();
  }

  /**
   * Say where the server sees the boards. While it misses one, it gets every frame.
   * @param {{ verdict: string, outline: import("./motion.js").Outline }[]} sights
   */
  watch(sights) {
    const seesAll = sights.every(({ verdict }) => verdict !== "unseen");
    this.#detector.watch(seesAll ? sights.map(({ outline }) => outline) : []);
  }

  stop() {
    this.#isStopped = true;
    clearInterval(this.#timer);
  }

  /** Firefox before 132 lacks this call, and so keeps the full rate. A timer could not tell a frozen preview. */
  #awaitFrame() {
    this.#preview.requestVideoFrameCallback?.(() => {
      if (this.#isStopped || !this.#canThrottle) return;
      this.#awaitFrame();
      this.#examineFrame();
      this.#update();
    });
  }

  #examineFrame() {
    this.#thumbnail.drawImage(this.#preview, 0, 0, THUMBNAIL_SIDE, THUMBNAIL_SIDE);
    const { data } = this.#thumbnail.getImageData(0, 0, THUMBNAIL_SIDE, THUMBNAIL_SIDE);
    const now = performance.now();
    const wasBlind = now - this.#lastFrameAt > BLIND_AFTER_MS;
    if (this.#detector.seesMotion(data) || wasBlind) this.#lastMotionAt = now;
    this.#lastFrameAt = now;
  }

  /** Brings the limits up to date. A browser takes one change at a time. */
  async #update() {
    if (this.#isUpdating) return;

    const now = performance.now();
    const budget = this.#nextBudget(now);
    this.#isUpdating = true;
    try {
      if (budget !== this.#budget) await this.#setLimits(budget, now);
      else if (budget === STILL_FRAME_RATE) await this.#checkFrameRate(now);
    } catch {
      this.#canThrottle = false; // Later updates go on asking for the full rate.
    } finally {
      this.#isUpdating = false;
    }
  }

  /** @param {number} now */
  #nextBudget(now) {
    const isStill = now - this.#lastMotionAt > STILL_AFTER_MS && now - this.#lastFrameAt < BLIND_AFTER_MS;
    if (isStill && this.#canThrottle) return STILL_FRAME_RATE;

    const isStepDue = this.#budget === STILL_FRAME_RATE || now - this.#budgetSetAt >= BUDGET_STEP_MS;
    return isStepDue ? Math.min(FRAME_RATE, this.#budget + 1) : this.#budget;
  }

  /**
   * The bit rate falls in step, or the encoder would spend it all on the noise. So each frame is as good as ever.
   * @param {number} budget
   * @param {number} now
   */
  async #setLimits(budget, now) {
    const parameters = this.#rtpSender.getParameters();
    parameters.encodings[0].maxFramerate = budget === STILL_FRAME_RATE ? STILL_FRAME_RATE : FRAME_RATE;
    parameters.encodings[0].maxBitrate = Math.round((this.#fullBitrate * budget) / FRAME_RATE);
    await this.#rtpSender.setParameters(parameters);
    this.#budget = budget;
    this.#budgetSetAt = now;
    this.#count = null;
  }

  /**
   * Safari from before late 2023 accepts `maxFramerate` and ignores it. Its frames would only get worse.
   * @param {number} now
   */
  async #checkFrameRate(now) {
    const earlier = this.#count;
    if (earlier && now - earlier.time < COUNT_MS) return;

    const reports = await this.#rtpSender.getStats();
    const frames = [...reports.values()].find(({ type }) => type === "outbound-rtp").framesEncoded;
    this.#count = { time: now, frames };
    if (!earlier) return;

    const frameRate = (1000 * (frames - earlier.frames)) / (now - earlier.time);
    this.#canThrottle = frameRate < 2 * STILL_FRAME_RATE;
  }
}
