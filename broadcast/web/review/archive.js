// A game's review on a running server. The server writes the markup, and it is fetched so that a token can go along.

import { request } from "../api.js";
import { byId, sentence, showText } from "../dom.js";
import { linkFile, showTopbar, staffBadge, tabToken } from "../shell.js";
import { counted } from "../wording.js";

const WORKING_MS = 1000;
const REFUSED_MS = 5000;
/** A review that is shown is checked this often, since its game may be corrected or a name hidden. */
const SHOWN_MS = 30000;

const token = tabToken();
const [, , board, , game] = location.pathname.split("/");
const ratings = byId("elo");
let shownTag = null;
let timer = null;
let latestLoad = 0;

const address = (type, fields = {}) => {
  const query = new URLSearchParams(ratings.value ? { ...fields, elo: ratings.value } : fields);
  return `/api/boards/${board}/games/${game}/review.${type}?${query}`;
};

function showWaiting(state, why, progress = null) {
  shownTag = null;
  byId("review").replaceChildren();
  byId("downloads").hidden = true;
  byId("waiting").hidden = false;
  showText(byId("state"), state);
  showText(byId("why"), why);
  Object.assign(byId("progress"), { hidden: progress === null, value: progress ?? 0 });
}

function showReview(markup, tag) {
  shownTag = tag;
  byId("review").innerHTML = markup; // The server has escaped every name.
  byId("waiting").hidden = true;
  byId("downloads").hidden = false;
  for (const type of ["pgn", "html"]) linkFile(byId(type), address(type), `board${board}-game${game}.${type}`, token);
}

/** The server's answer, or its refusal. Never throws. */
async function ask() {
  try {
    const headers = shownTag ? { "If-None-Match": shownTag } : {};
    const response = await request(address("html", { fragment: true }), { token, headers });
    return { status: response.status, body: await response.text(), tag: response.headers.get("ETag") };
  } catch ({ status, message }) {
    return { status, message };
  }
}

function show({ status, body, tag, message }) {
  const isPassing = !status || status > 500;
  if (status === 200) {
    showReview(body, tag);
  } else if (status === 202) {
    const { progress, ahead } = JSON.parse(body);
    const why = ahead ? `It is waiting behind ${counted(ahead, "other game")}.` : "This is done only once.";
    showWaiting("Reviewing the game…", why, progress);
  } else if (status !== 304 && !(isPassing && shownTag)) {
    showWaiting("No review to show", `${sentence(message)}.`);
  }
}

async function load() {
  clearTimeout(timer);
  const turn = ++latestLoad;
  const answer = await ask();
  if (turn !== latestLoad) return;
  show(answer);
  const wait = answer.status === 202 ? WORKING_MS : shownTag ? SHOWN_MS : REFUSED_MS;
  if (!document.hidden || answer.status === 202) timer = setTimeout(load, wait);
}

showTopbar("/archive", token && staffBadge());
byId("game").href = `/board/${board}/game/${game}`;
for (let rating = 600; rating <= 2600; rating += 200) ratings.append(new Option(`For ${rating}`, rating));
ratings.onchange = load;
document.addEventListener("visibilitychange", () => document.hidden || load());
load();
