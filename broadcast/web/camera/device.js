// The phone itself: its camera, its screen and its battery.

import { FRAME_RATE } from "./sender.js";

const LENS_KEY = "boardcast.camera.lens";

/** The rear camera's track, or that of the lens last chosen. Several boards need more pixels. */
export async function openCamera(boards) {
  const [width, height] = boards > 1 ? [1920, 1080] : [1280, 720];
  const size = { width: { ideal: width }, height: { ideal: height }, frameRate: { ideal: FRAME_RATE } };
  const open = (lens) => navigator.mediaDevices.getUserMedia({ audio: false, video: { ...size, ...lens } });
  const rear = () => open({ facingMode: { ideal: "environment" } });
  const chosen = sessionStorage.getItem(LENS_KEY);
  const stream = await (chosen ? open({ deviceId: { exact: chosen } }).catch(rear) : rear());
  return stream.getVideoTracks()[0];
}

export async function lenses() {
  const devices = await navigator.mediaDevices.enumerateDevices();
  return devices.filter(({ kind }) => kind === "videoinput").map(({ deviceId }) => deviceId);
}

export async function chooseNextLens(track) {
  const all = await lenses();
  sessionStorage.setItem(LENS_KEY, all[(all.indexOf(track?.getSettings().deviceId) + 1) % all.length]);
}

let wakeLock = null;

/** Whether the screen now stays on. The browser lets go whenever the page is hidden, so ask again and again. */
export async function keepAwake() {
  if (!wakeLock || wakeLock.released) wakeLock = await navigator.wakeLock?.request("screen").catch(() => null);
  return Boolean(wakeLock);
}

/** Null on an iPhone and in Firefox, which do not tell. */
export async function battery() {
  const state = await navigator.getBattery?.().catch(() => null);
  return state ? { level: state.level, charging: state.charging } : null;
}
