// Sends files to the server in parts, one upload at a time, and goes on after a lost connection or a restart.

import { Refusal, request } from "../../api.js";
import { keepAwake } from "../../camera/device.js";
import { sentence } from "../../dom.js";
import { api, session } from "../api.js";
import { Resource } from "../resource.js";
import { redraw } from "../view.js";

export const UPLOADS_PATH = "/api/uploads";
/** The server takes at most 4 MiB, within 20 seconds. A part's size follows the connection's speed. */
const PART_BYTES = { least: 32 * 1024, first: 256 * 1024, most: 4 * 1024 * 1024 };
const QUICK_PART_MS = 2000;
const RETRY_MS = 3000;
const DISK_FULL = 507;

/** What the server has. */
export const uploads = new Resource(UPLOADS_PATH);
/** The uploads that this page has yet to send, by their ids. Each has `files`, `received` and perhaps `trouble`. */
export const outgoing = new Map();
/** What could not be sent: each has a `title` and a `problem`. */
export const refused = new Set();

let isSending = false;
let partBytes = PART_BYTES.first;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const titleOf = (files) => (files.length > 1 ? `${files[0].name} and ${files.length - 1} more` : files[0].name);

/** Begins an upload, or goes on with an unfinished one of the same files. */
export async function send(files) {
  try {
    const announced = files.map(({ name, size }) => ({ name, size }));
    const { id, received } = await api("POST", UPLOADS_PATH, { files: announced });
    if (!outgoing.has(id)) outgoing.set(id, { files, received, trouble: null });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    refused.add({ title: titleOf(files), problem: error.message });
  }
  await uploads.load();
  redraw();
  if (!isSending) sendAll();
}

export async function cancel(id) {
  outgoing.delete(id);
  await api("DELETE", `${UPLOADS_PATH}/${id}`);
  await uploads.load();
}

async function sendAll() {
  isSending = true;
  for (const [id, upload] of outgoing) {
    try {
      await sendUpload(id, upload);
    } catch (error) {
      const problem = error instanceof Refusal ? sentence(error.message) : "This device can no longer read the file.";
      if (outgoing.has(id)) refused.add({ title: titleOf(upload.files), problem });
    }
    await uploads.load();
    outgoing.delete(id);
    redraw();
  }
  isSending = false;
}

async function sendUpload(id, upload) {
  for (const [index, file] of upload.files.entries()) {
    while (upload.received[index] < file.size && outgoing.has(id)) {
      keepAwake();
      const offset = upload.received[index];
      const body = await file.slice(offset, offset + partBytes).arrayBuffer();
      upload.trouble = await sendPart(`${UPLOADS_PATH}/${id}/files/${index}?offset=${offset}`, body);
      if (!upload.trouble) upload.received[index] += body.byteLength;
      redraw();
      if (upload.trouble) await pause(RETRY_MS);
    }
  }
}

/** Returns null once the server has the part, or why it must be sent again. Throws if that would not help. */
async function sendPart(url, body) {
  const began = performance.now();
  try {
    await request(url, { method: "PUT", token: session.token, body });
  } catch (error) {
    if (error.status >= 400 && error.status < 500) throw error;
    partBytes = Math.max(partBytes / 4, PART_BYTES.least);
    return error.status === DISK_FULL ? sentence(error.message) : "The connection is lost";
  }
  const isQuick = performance.now() - began < QUICK_PART_MS;
  partBytes = Math.min(Math.max(isQuick ? partBytes * 2 : partBytes / 2, PART_BYTES.least), PART_BYTES.most);
  return null;
}

addEventListener("beforeunload", (event) => {
  if (outgoing.size) event.preventDefault();
});
