// The strip above a board: how its game stands, and what to do about it.

import { sentence } from "../../dom.js";
import { headline, isOver } from "../../record.js";
import { dotted } from "../../wording.js";
import { pairingAction } from "../rounds/pairing.js";
import { canChange, findPairing, hall, healthOf } from "../state.js";
import { h } from "../view.js";
import { button, buttons } from "../widgets.js";
import { gameHash, resultButtons, resume, reviewButton, sign } from "./commands.js";
import { remediesFor, TONES } from "./remedies.js";

const strip = (tone, text, ...actions) =>
  h("div.note.strip", { class: tone }, h("p.grow", text), canChange() && buttons(actions));

const asideLink = ({ board, aside }) => aside && button("See the warm-up game", gameHash(board, aside));

function asideStrip({ board, game }) {
  const pairing = findPairing(({ id }) => id === healthOf(board)?.pairing);
  async function use() {
    await pairingAction(pairing, "use", { game });
    location.hash = `#/boards/${board}`;
  }
  const text = "This game is not part of the pairing, so it counts as a warm-up. Only staff see it.";
  return strip("warn", text, pairing && button("Use this game", use, { look: "primary" }));
}

function actionsFor({ board, game, record, health }, back) {
  async function signOff() {
    await sign(board, game);
    if (back === "#/sign-off") location.hash = back;
  }
  const signing =
    record.status === "finished" && !record.signed && button("Sign off", signOff, { look: "good", symbol: "check" });
  const reviewing = record.signed && record.plies.length > 0 && reviewButton(board, game);
  if (!health) return [record.status !== "finished" && resultButtons(board, game), signing, reviewing];
  return [
    remediesFor(health, record, { isOpen: true }),
    record.status === "result_needed" && button("Not over", () => resume(board, game)),
    record.status === "needs_attention" &&
      button("Trust the table", () => resume(board, game), {
        title: "The pieces on the table are right: continue from this position",
      }),
    asideLink(health),
    signing,
  ];
}

/** `back` is the list that led here. */
export function statusStrip(desk, back) {
  const { board, game, record, health } = desk;
  if (record.aside) return asideStrip(desk);
  if (health?.troubles.length) return strip(TONES[health.urgency], health.troubles.join(" "), actionsFor(desk, back));
  // Wherever trouble can come by itself, its room is kept, so that its coming moves nothing.
  if (health?.feed === "typed" && !isOver(record)) return null;
  const isWaiting = hall().to_sign.some((one) => one.board === board && one.game === game);
  const standing = record.result !== "*" || (health && !isOver(record)) ? headline(record) : "No result";
  const text = dotted(standing, sentence(record.reason), record.signed && "Signed off");
  return strip(record.signed ? "good" : isWaiting ? "warn" : "calm", text, actionsFor(desk, back));
}

/** For a board with no game to show. `pairing` is the one that it waits for, if any. */
export function idleStrip(health, pairing) {
  const text = pairing ? `Its game begins when round ${pairing.round.number} is started.` : "No game yet.";
  const remedies = remediesFor(health, null, { isOpen: true });
  return strip(TONES[health.urgency] || "calm", health.troubles.join(" ") || text, remedies, asideLink(health));
}
