// Tokens for deputies and commentators, and this console on another device.

import { sentence } from "../../dom.js";
import { change } from "../actions.js";
import { session } from "../api.js";
import { addressBox, certificateHint, loopbackNote, qrCode, staffAddress } from "../links.js";
import { Resource } from "../resource.js";
import { openSheet } from "../sheets.js";
import { hall, isOrganiser } from "../state.js";
import { h } from "../view.js";
import {
  badge,
  button,
  buttons,
  card,
  confirmSheet,
  field,
  form,
  heading,
  hint,
  input,
  loaded,
  select,
  TEXT,
} from "../widgets.js";

const ROLES = {
  organiser: "Can do everything, and make tokens.",
  arbiter: "Can change everything but tokens and settings.",
  commentator: "Sees the games with no delay and directs overlays, but can change no game.",
};
const GIVEN_ROLES = ["arbiter", "commentator"].map((role) => [role, sentence(role)]);

function openSignInLink(title, token, caution) {
  const link = `${staffAddress()}/console#token=${token}`;
  const code = qrCode(link);
  openSheet(title, () => [loopbackNote(), code(), addressBox("Sign-in link", link), hint(caution), certificateHint()]);
}

export const openOwnPhone = () =>
  openSignInLink(
    "Scan this with your phone",
    session.token,
    "The phone must be on the same network. Whoever scans this is signed in as you, so keep it off the projector.",
  );

function tokenRow({ id, name, role }) {
  const revoke = () => change("Token revoked", "DELETE", `/api/tokens/${id}`);
  const ask = () =>
    confirmSheet(`Revoke ${name}'s token?`, "Every device that uses it is signed out at once.", "Revoke", revoke);
  return h(
    "li",
    { key: id },
    h("span.clip.grow", name),
    badge(sentence(role)),
    role !== "organiser" && button("Revoke…", ask),
  );
}

export function staffScreen() {
  const tokens = new Resource("/api/tokens");
  const draft = { name: "", role: "arbiter" };

  async function make() {
    const { name, token } = await change(null, "POST", "/api/tokens", draft);
    draft.name = "";
    openSignInLink(
      `Link for ${name}`,
      token,
      "It is shown only this once. Let them scan it now, or copy it and send it.",
    );
  }

  const organiserCards = () => [
    card(
      "Add a deputy or a commentator",
      form(
        make,
        h(
          "div.pair.wraps",
          field(
            "Name",
            input(draft, "name", { ...TEXT, required: true }),
            "The journal shows it beside their changes.",
          ),
          field("Role", select(draft, "role", GIVEN_ROLES), ROLES[draft.role]),
        ),
        buttons(button("Make a link", "submit", { look: "primary", symbol: "plus" })),
      ),
    ),
    card(
      "Who has a token",
      loaded(tokens, (all) => h("ul.list.flush", all.map(tokenRow))),
    ),
  ];

  const view = () =>
    h(
      "div.narrow.stack",
      heading("Staff"),
      card(
        `You are signed in as ${hall().you.name}`,
        hint(ROLES[hall().you.role]),
        buttons(button("Put this on my phone", openOwnPhone, { symbol: "phone" })),
      ),
      isOrganiser() && organiserCards(),
    );
  return { title: "Staff", view, refresh: () => isOrganiser() && tokens.load() };
}
