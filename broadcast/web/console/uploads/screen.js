// Videos, photos and PGN files: handing them in, and following each until its games are in Sign-off.

import { sentence } from "../../dom.js";
import { clockText, counted, dotted, percent, UPLOAD_BOARD } from "../../wording.js";
import { tell } from "../actions.js";
import { api } from "../api.js";
import { gameHash, reviewButton } from "../game/commands.js";
import { openNames } from "../game/names.js";
import { icon } from "../icons.js";
import { listingRow } from "../screens/listing.js";
import { openOwnPhone } from "../screens/staff.js";
import { closeSheet, openSheet } from "../sheets.js";
import { canChange, hall, refresh } from "../state.js";
import { h } from "../view.js";
import { badge, button, buttons, confirmSheet, empty, heading, hint, loaded, menu, note } from "../widgets.js";
import { whenOf } from "../words.js";
import { droppedFiles, sortFiles } from "./files.js";
import { cancel, outgoing, refused, send, uploads } from "./sender.js";

const UPLOAD_HASH = "#/upload";
const MAX_GAMES_SHOWN = 4;
const KINDS = { video: "A video", photos: "Photos", pgn: "A PGN file" };
const BADGES = {
  receiving: ["Sending", ""],
  queued: ["Waiting", ""],
  reading: ["Reading", ""],
  done: ["Done", "good"],
  failed: ["No game", "bad"],
};

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const sizeText = (bytes) => (bytes >= 1e9 ? `${(bytes / 1e9).toFixed(1)} GB` : `${(bytes / 1e6).toFixed(1)} MB`);

async function sendEach(groups) {
  for (const files of groups) await send(files);
}

function askAboutVideos(recordings) {
  const choose = (groups) => async () => {
    closeSheet();
    await sendEach(groups);
  };
  const names = recordings.flat().map(({ name }) => name);
  openSheet(`How do these ${names.length} videos belong together?`, () => [
    hint(names.join(", ")),
    menu([
      { label: "Separate games", detail: "Each is read by itself", symbol: "boards", action: choose(recordings) },
      {
        label: "Parts of one recording",
        detail: "They are put in order and joined",
        symbol: "play",
        action: choose([recordings.flat()]),
      },
    ]),
  ]);
}

/** `lists` has the loose files, and each folder's. */
async function take(lists) {
  const sorted = lists.map(sortFiles);
  const ready = sorted.flatMap((list) => list.ready);
  const recordings = sorted.flatMap((list) => list.recordings);
  if (!ready.length && !recordings.length) tell("There is no video, photo or PGN file in that", { bad: true });

  await sendEach(recordings.length > 1 ? ready : [...ready, ...recordings]);
  if (recordings.length > 1) askAboutVideos(recordings);
}

/** Takes files that are dropped anywhere on the console, except on a field that has its own use for them. */
export function acceptDrops() {
  const isWanted = ({ dataTransfer, target }) =>
    dataTransfer.types.includes("Files") && hall() && canChange() && !target.matches?.("[type=file]:not(.uploader)");
  addEventListener("dragover", (event) => isWanted(event) && event.preventDefault());
  addEventListener("drop", async (event) => {
    if (!isWanted(event)) return;
    event.preventDefault();
    const dropped = droppedFiles(event.dataTransfer);
    if (location.hash !== UPLOAD_HASH) {
      location.hash = UPLOAD_HASH;
      // Going to a screen closes any sheet, so the question about videos must come after that.
      await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    }
    await take(await dropped);
  });
}

function dropzone() {
  function onchange({ target }) {
    const files = [...target.files];
    target.value = ""; // So that the same file can be chosen again.
    if (files.length) take([files]);
  }
  return h(
    "label.dropzone",
    icon("upload"),
    h("b", "Choose a video, photos or a PGN file"),
    h("small", "Or drop files or a folder here. A recording may have up to 20 GB."),
    h("input.uploader", { type: "file", multiple: true, onchange }),
  );
}

/** With no `share`, the bar only shows that something is going on. */
const progress = (share, text) => [
  h("progress", { key: share === null, max: 1, ...(share !== null && { value: share }), "aria-label": text }),
  hint(text),
];

function receivingView({ id, size, received }) {
  const own = outgoing.get(id);
  const bytes = sum(own?.received ?? received);
  return [
    progress(bytes / size, `${sizeText(bytes)} of ${sizeText(size)}`),
    own?.trouble && note("warn", `${own.trouble}. It goes on by itself.`),
    hint(own ? "Keep this page open until it is sent." : "If it has stopped, choose the same files again to go on."),
  ];
}

function readingView({ progress: read }) {
  if (!read) return progress(null, "Reading…");
  const share = read.duration ? Math.min(read.seconds / read.duration, 1) : null;
  const moves = `${counted(Math.ceil(read.plies / 2), "move")} so far`;
  return progress(share, dotted(share === null ? clockText(read.seconds) : percent(share), moves));
}

async function signAll(listings) {
  for (const { game } of listings) {
    await api("POST", `/api/boards/${UPLOAD_BOARD}/commands`, { game, command: { type: "sign" } });
  }
  await refresh();
  closeSheet();
  tell(`${counted(listings.length, "game")} signed off`);
}

function gameRow(listing) {
  const { board, game, sheet } = listing;
  return listingRow(
    listing,
    !(sheet.white && sheet.black) && button("Add names", () => openNames(board, game), { symbol: "edit" }),
    button("Check", gameHash(board, game), { look: "primary" }),
  );
}

function doneView({ games, repeats }) {
  const unsigned = hall().to_sign.filter(({ board, game }) => board === UPLOAD_BOARD && games.includes(game));
  const clear = unsigned.filter(({ status, doubts }) => status === "finished" && !doubts);
  const askToSign = () =>
    confirmSheet(
      `Sign off ${counted(clear.length, "game")}?`,
      "They have a result and no doubt. Signing says that they are right.",
      "Sign off",
      () => signAll(clear),
      "primary",
    );
  const found = dotted(counted(games.length, "game"), repeats > 0 && `${repeats} uploaded before, and not added again`);
  if (!unsigned.length) {
    const links =
      games.length === 1
        ? [button("Open", gameHash(UPLOAD_BOARD, games[0])), reviewButton(UPLOAD_BOARD, games[0])]
        : button("Go to the archive", "#/archive");
    return h("div.row", h("span.grow", hint(found)), links);
  }
  if (unsigned.length <= MAX_GAMES_SHOWN) return [hint(found), h("ul.list", unsigned.reverse().map(gameRow))];
  return [
    hint(found),
    buttons(
      clear.length > 0 && button(`Sign off ${clear.length} with no doubt…`, askToSign),
      button("Go to Sign-off", "#/sign-off", { look: "primary" }),
    ),
  ];
}

const VIEWS = {
  receiving: receivingView,
  queued: () => hint("It has arrived, and will be read in its turn. You may close this page."),
  reading: readingView,
  done: doneView,
  failed: () => null,
};

function uploadCard(upload) {
  const { id, title, kind, state, who, created, problem } = upload;
  const hasEnded = state === "done" || state === "failed";
  async function cancelNow() {
    await cancel(id);
    closeSheet();
  }
  const askToCancel = () =>
    confirmSheet("Cancel this upload?", "What the server has of it is deleted.", "Cancel the upload", cancelNow);
  return h(
    "li.card.padded.stack.tight.upload",
    { key: id },
    h(
      "div.row",
      h("span.words.grow", h("b.clip", title || KINDS[kind]), h("small", dotted(whenOf(created), who))),
      badge(...BADGES[state]),
      button(hasEnded ? "Take off this list" : "Cancel…", hasEnded ? cancelNow : askToCancel, {
        look: "bare square",
        symbol: "close",
      }),
    ),
    problem && note(state === "failed" ? "bad" : "warn", problem.includes(": ") ? problem : sentence(problem)),
    VIEWS[state](upload),
  );
}

function refusedCard(refusal) {
  return h(
    "li.card.padded.stack.tight.upload",
    h(
      "div.row",
      h("b.clip.grow", refusal.title),
      badge("Not sent", "bad"),
      button("Take off this list", () => refused.delete(refusal), { look: "bare square", symbol: "close" }),
    ),
    note("bad", refusal.problem),
  );
}

export function uploadScreen() {
  function view() {
    if (!canChange()) return empty("upload", "Read-only", "Only the organiser and arbiters can upload games.");
    return h(
      "div.medium.stack",
      heading(
        "Upload",
        { about: "Games that were recorded elsewhere. They go to Sign-off, and a video is deleted once it is read." },
        button("Send from my phone", openOwnPhone, { look: "quiet desktop-only", symbol: "phone" }),
      ),
      dropzone(),
      loaded(uploads, (all) => h("ul.stack", [...refused].reverse().map(refusedCard), all.map(uploadCard))),
    );
  }
  return { title: "Upload", view, refresh: () => canChange() && uploads.load() };
}
