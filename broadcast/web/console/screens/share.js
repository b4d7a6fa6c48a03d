// The addresses to hand out.

import { AS_SIGNED_IN } from "../../shell.js";
import { counted } from "../../wording.js";
import { session } from "../api.js";
import { addressBox, certificateHint, loopbackNote, qrCode, staffAddress, viewerAddresses } from "../links.js";
import { screenToken } from "../screen-tokens.js";
import { openSheet } from "../sheets.js";
import { canChange, hall, isOrganiser } from "../state.js";
import { h } from "../view.js";
import { button, buttons, card, field, heading, hint, select } from "../widgets.js";
import { lichessPanel } from "./lichess.js";
import { websitePanel } from "./website.js";

const ELSEWHERE = { target: "_blank", rel: "noopener" };

function link(title, base, path) {
  function showCode() {
    const code = qrCode(base + path);
    openSheet(title, () => [code(), addressBox(title, base + path)]);
  }
  return addressBox(
    title,
    base + path,
    button("QR code", showCode, { look: "square", symbol: "qr" }),
    button("Open", path, { look: "square", symbol: "open", ...ELSEWHERE }),
  );
}

function delayText() {
  const { delay_minutes: minutes } = hall().event;
  return minutes ? `It runs ${counted(minutes, "minute")} behind.` : "It has no delay.";
}

export const wallLink = (base = viewerAddresses()[0]) => [
  hint(`Anyone with this address can watch every board. ${delayText()}`),
  link("Public page", base, "/"),
];

const SCREENS = {
  hall: {
    title: "Hall screen, undelayed",
    path: "/hall",
    about: "Its token shows the boards as they are now, never with suggestions or evaluations, and can do nothing else.",
  },
  overlay: {
    title: "Overlays, undelayed",
    path: "/overlay",
    about: "Its token shows the games with no delay, with suggestions, and can do nothing else. Keep it from the players.",
  },
};

async function openUndelayed(role) {
  const { title, path, about } = SCREENS[role];
  const isOwnReadOnly = role === "overlay" && !canChange();
  if (!isOrganiser() && !isOwnReadOnly) {
    return openSheet(title, () => h("p", "This needs a token of its own. Ask the organiser for the link."));
  }
  const token = isOwnReadOnly ? session.token : await screenToken(role);
  const target = `${path}#token=${token}`;
  const code = qrCode(staffAddress() + target);
  openSheet(title, () => [
    hint(isOwnReadOnly ? "It has your own token, which can only read." : `${about} Revoke it under Staff.`),
    buttons(button("Open on this device", target, { look: "primary", symbol: "open", ...ELSEWHERE })),
    h("h3", "For another device"),
    loopbackNote(),
    code(),
    addressBox("Link with the token", staffAddress() + target),
    certificateHint(),
  ]);
}

const undelayedButton = (role) => button(SCREENS[role].title, () => openUndelayed(role), { symbol: "qr" });

export function shareScreen() {
  const choice = { base: viewerAddresses()[0] };
  const lichess = lichessPanel();
  const website = websitePanel();
  const addresses = () => viewerAddresses().map((address) => [address, address]);

  const view = () =>
    h(
      "div.narrow.stack",
      heading("Share"),
      loopbackNote(),
      addresses().length > 1 &&
        field(
          "This server's address",
          select(choice, "base", addresses()),
          "Choose one on the viewers' network. The first usually works.",
        ),
      card("Public page", wallLink(choice.base), link("Standings", choice.base, "/standings")),
      card(
        "Hall screen",
        hint("For a projector that the players can see: it never shows suggestions or evaluations."),
        link("Hall screen", choice.base, "/hall"),
        link("Hall standings", choice.base, "/hall/standings"),
        buttons(undelayedButton("hall")),
      ),
      card(
        "Overlays and commentary",
        hint("Make transparent overlays for OBS: a board, its camera, names, an evaluation bar, suggestions and standings."),
        link("Overlay maker", choice.base, "/overlay"),
        hint("At the desk, a commentator chooses the board on air, tries moves and draws arrows. It changes no game."),
        buttons(button("Commentator's desk", "/desk", { look: "primary", symbol: "open", ...ELSEWHERE })),
        hint("These show the games with no delay. Keep them from the players."),
        buttons(
          button("All boards, undelayed", `/wall${AS_SIGNED_IN}`, { symbol: "open", ...ELSEWHERE }),
          undelayedButton("overlay"),
        ),
      ),
      website(),
      lichess.view(choice.base),
    );
  return { title: "Share", view, refresh: lichess.refresh };
}
