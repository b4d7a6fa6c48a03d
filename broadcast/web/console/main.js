// Signs in, and shows the screen that the address names.

import { takeToken, tokenInAddress } from "../api.js";
import { byId } from "../dom.js";
import { maySendToken } from "../https.js";
import { session, TOKEN_KEY } from "./api.js";
import { undecidedNote } from "./identity.js";
import { screenFor } from "./routes.js";
import { signInView, signOut } from "./screens/signin.js";
import { closeSheet } from "./sheets.js";
import { shell, waitingView } from "./shell.js";
import { hall, state, urgentCount, watch } from "./state.js";
import { acceptDrops } from "./uploads/screen.js";
import { h, onRedraw, patch, redraw } from "./view.js";

let shownHash = null;

function navigate() {
  state.screen?.leave?.();
  closeSheet();
  state.screen = screenFor(location.hash);
  shownHash = location.hash;
  state.screen.refresh?.();
  scrollTo(0, 0);
}

function view() {
  if (!maySendToken) return null;
  if (!session.token) return signInView();
  if (!hall()) return waitingView();
  if (location.hash !== shownHash) navigate();
  const urgent = urgentCount();
  document.title = `${urgent ? `(${urgent}) ` : ""}${state.screen.title} · Boardcast console`;
  return shell(h("main", { key: shownHash }, undecidedNote(), state.screen.view()));
}

session.token = takeToken(localStorage, TOKEN_KEY);
session.onRefused = () => signOut({ refused: true });
onRedraw(() => patch(byId("console"), [view()]));
addEventListener("hashchange", () => (tokenInAddress() ? location.reload() : redraw()));
addEventListener("storage", ({ key }) => key === TOKEN_KEY && location.reload());
acceptDrops();
if (session.token) watch(session.token);
redraw();
