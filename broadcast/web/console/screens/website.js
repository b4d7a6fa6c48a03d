// The card that downloads the static site, and the one that says what judges the moves.

import { request, saveBlob } from "../../api.js";
import { sentence } from "../../dom.js";
import { counted } from "../../wording.js";
import { api, session, withQuery } from "../api.js";
import { Resource } from "../resource.js";
import { h, redraw } from "../view.js";
import { button, buttons, card, field, hint, input, loaded, note, TEXT, toggle } from "../widgets.js";

const POLL_MS = 1000;

/** Kept across screens, so that the reviews go on while one does something else in the console. */
const choice = { title: "", unsigned: false };
let job = null;
let problem = null;

/** Resolves once a game has its review, or is sure to get none. Throws if the server cannot be asked. */
async function awaitReview([board, game], onProgress) {
  while (!job.skipsReviews) {
    const state = await api("GET", `/api/boards/${board}/games/${game}/analysis`).catch((refusal) => {
      if ([403, 404, 500].includes(refusal.status)) return null; // Such as a forfeit. It is published all the same.
      if (refusal.status === 503) return { progress: 0 }; // No analyzer is free. One may wait, or do without.
      throw refusal;
    });
    if (!state || state.analysis) return;
    onProgress(state.progress);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

async function downloadSite(games) {
  job = { done: 0, total: games.length, skipsReviews: false };
  problem = null;
  try {
    for (const [index, game] of games.entries()) {
      await awaitReview(game, (progress) => {
        job.done = index + progress;
        redraw();
      });
    }
    job.done = job.total;
    redraw();
    // A large site takes longer than any other answer, so this has no time limit.
    const response = await request(withQuery("/api/site.zip", choice), { token: session.token, signal: null });
    saveBlob(await response.blob(), "site.zip");
  } catch (error) {
    problem = sentence(error.message);
  }
  job = null;
  redraw();
}

function progressView() {
  if (job.done === job.total) return hint("Writing the site…");
  const skipReviews = () => {
    job.skipsReviews = true;
  };
  return [
    hint(`Reviewing game ${Math.floor(job.done) + 1} of ${job.total}. Keep the console open.`),
    h("progress", { max: job.total, value: job.done, "aria-label": "Reviews" }),
    buttons(button("Download without the rest", skipReviews, { quick: true })),
  ];
}

export function websitePanel() {
  const site = new Resource();
  const load = () => site.load(withQuery("/api/site", { unsigned: choice.unsigned }));
  const offer = ({ games, unsigned }) => [
    field("Heading", input(choice, "title", { ...TEXT, placeholder: "Our club’s games" })),
    unsigned > 0 &&
      toggle(`Add ${counted(unsigned, "unsigned game")}`, choice, "unsigned", "Finished, and with no doubt.", {
        changed: load,
      }),
    problem && note("bad", problem),
    games.length
      ? buttons(
          button(`Download ${counted(games.length, "game")}`, () => downloadSite(games), {
            look: "primary",
            symbol: "download",
            quick: true,
          }),
        )
      : hint("No game is signed yet. Open one in the Archive, and sign it."),
  ];
  load();
  return () =>
    card(
      "Web site",
      hint(
        "The signed games with their reviews, as the public sees them and with no pictures. ",
        "Unzip the file and open index.html, or copy its contents to any web host.",
      ),
      job ? progressView() : loaded(site, offer),
    );
}

/** Shows what the server's text has between backticks as code. */
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

export function enginePanel() {
  const engine = new Resource("/api/engine");
  engine.load();
  return () =>
    engine.value &&
    card("Chess engine", hint(withCode(engine.value.advice ?? `${engine.value.name} judges the moves.`)));
}
