// One WHIP session: a video track, sent to this server.

import { request } from "../api.js";

const ENDPOINT = "/whip/video";
const GATHERING_MS = 3000;
/** For 720p. A camera's noise fills all of it, however still the board, unless throttle.js lowers it. */
export const MEGABITS_PER_SECOND = 1.2;
export const FRAME_RATE = 10;

export class Sender {
  /** The server's name for the session, once it has answered. */
  name = null;

  constructor(key, track, stun) {
    this.key = key;
    this.track = track;
    this.peer = new RTCPeerConnection({ iceServers: stun ? [{ urls: stun }] : [], bundlePolicy: "max-bundle" });
    this.gathered = new Promise((resolve) => {
      this.peer.onicecandidate = ({ candidate }) => candidate || resolve();
      setTimeout(resolve, stun ? GATHERING_MS : 0); // On one network the server needs none of our addresses.
    });
  }

  get failed() {
    return ["failed", "closed"].includes(this.peer.connectionState);
  }

  async start() {
    const { width = 1280, height = 720 } = this.track.getSettings();
    const maxBitrate = Math.round(1e6 * MEGABITS_PER_SECOND * Math.max(1, (width * height) / (1280 * 720)));
    const sendEncodings = [{ maxBitrate, maxFramerate: FRAME_RATE }];
    const { sender } = this.peer.addTransceiver(this.track, { direction: "sendonly", sendEncodings });
    await this.peer.setLocalDescription(await this.peer.createOffer());
    await this.gathered;
    const response = await request(ENDPOINT, {
      method: "POST",
      token: this.key,
      headers: { "Content-Type": "application/sdp" },
      body: this.peer.localDescription.sdp,
    });
    this.name = response.headers.get("Location").split("/").pop();
    await this.peer.setRemoteDescription({ type: "answer", sdp: await response.text() });
    // On a poor link, fewer frames do less harm than smaller ones. Some browsers give no choice.
    await sender.setParameters({ ...sender.getParameters(), degradationPreference: "maintain-resolution" }).catch(() => {});
    return sender;
  }

  async stop() {
    this.peer.close();
    const options = { method: "DELETE", token: this.key, keepalive: true };
    if (this.name) await request(`${ENDPOINT}/${this.name}`, options).catch(() => {});
  }
}
