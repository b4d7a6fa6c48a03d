// How a feed's connection stands, in the top bar and in the notes below it.

import { byId, element, showText } from "../dom.js";

export const connectionPill = () =>
  element("span", { id: "connection", className: "pill", role: "status" }, "Connecting");

export function showConnection(feed) {
  const trouble = feed.refused ? "Refused" : "Reconnecting";
  showText(byId("connection"), feed.connected ? "Connected" : trouble);
  byId("connection").className = `pill ${feed.connected ? "good" : "bad"}`;
  showText(byId("banner"), feed.banner);
  byId("refused").hidden = !feed.refused;
  byId("storage").hidden = feed.storing;
}
