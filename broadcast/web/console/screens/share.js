// The addresses to hand out.

import { counted } from "../../wording.js";
import { session } from "../api.js";
import { addressBox, loopbackNote, qrCode, viewerAddresses } from "../links.js";
import { openSheet } from "../sheets.js";
import { hall } from "../state.js";
import { h } from "../view.js";
import { button, buttons, card, field, heading, hint, select } from "../widgets.js";
import { lichessPanel } from "./lichess.js";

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

export function shareScreen() {
  const choice = { base: viewerAddresses()[0] };
  const lichess = lichessPanel();
  const staffLink = (label, path) => button(label, `${path}#token=${session.token}`, { symbol: "open", ...ELSEWHERE });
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
      card("Public page", wallLink(choice.base)),
      card(
        "Hall screen",
        hint("For a projector that the players can see: it never shows suggestions or evaluations."),
        link("Hall screen", choice.base, "/hall"),
      ),
      card(
        "Overlays and commentary",
        hint("Make transparent overlays for OBS: a board, names, an evaluation bar and suggestions."),
        link("Overlay maker", choice.base, "/overlay"),
        hint("These open with your token and show the present, with no delay. Keep them from the players."),
        buttons(staffLink("All boards, undelayed", "/wall"), staffLink("Overlays, undelayed", "/overlay")),
      ),
      lichess.view(choice.base),
    );
  return { title: "Share", view, refresh: lichess.refresh };
}
