// One board: its game beside the camera's picture, and every way to put it right.

import { sentence } from "../../dom.js";
import { headline, isOver, START_FEN } from "../../record.js";
import { peopleOf, playersView } from "../people.js";
import { pairingAction } from "../rounds/pairing.js";
import { sheet as dialog } from "../sheets.js";
import { canChange, findPairing, hall, healthOf } from "../state.js";
import { h, redraw } from "../view.js";
import { button, buttons, empty, heading, loaded } from "../widgets.js";
import { whenOf } from "../words.js";
import { gameHash, resume, resultButtons, sign } from "./commands.js";
import { entryForm, moveList, plyPanel, steppers, tools } from "./controls.js";
import { Desk } from "./desk.js";
import { boardView } from "./diagram.js";
import { openBoardMenu } from "./menu.js";
import { deskPicture, hasPictures, hidePicture, pictureView } from "./picture.js";
import { remediesFor, TONES } from "./remedies.js";
import { feedBadge } from "./tables.js";

const KEYS = { ArrowLeft: (shown) => shown - 1, ArrowRight: (shown) => shown + 1, Home: () => 0, End: () => Infinity };

const strip = (tone, text, ...actions) =>
  h("div.note.strip", { class: tone }, h("p.grow", text), canChange() && buttons(actions));

function asideStrip({ board, game }) {
  const pairing = findPairing(({ id }) => id === healthOf(board)?.pairing);
  async function use() {
    await pairingAction(pairing, "use", { game });
    location.hash = `#/boards/${board}`;
  }
  const text = "This game was played outside the pairing, as a warm-up is. Only staff see it.";
  return strip("warn", text, pairing && button("Use this game for the pairing", use, { look: "primary" }));
}

function statusStrip(desk, back) {
  const { board, game, record, health } = desk;
  if (record.aside) return asideStrip(desk);
  const hasEnded = isOver(record) || !health;
  const isWaiting = hall().to_sign.some((one) => one.board === board && one.game === game);
  async function signOff() {
    await sign(board, game);
    if (back === "#/sign-off") location.hash = back;
  }
  const lacksResult = hasEnded && record.status !== "finished";
  const actions = [
    health
      ? remediesFor(health, record, { isOpen: true })
      : lacksResult && !record.signed && resultButtons(board, game),
    health && record.status === "result_needed" && button("Not over", () => resume(board, game)),
    health?.aside && !health.urgency && button("See the other game", gameHash(board, health.aside)),
    hasEnded &&
      !record.signed &&
      !(health && lacksResult) &&
      button("Sign off", signOff, { look: isWaiting && !lacksResult ? "good" : "", symbol: "check" }),
  ];
  if (health?.troubles.length) return strip(TONES[health.urgency], health.troubles.join(" "), actions);
  const facts = [lacksResult ? "No result" : headline(record), sentence(record.reason), record.signed && "Signed off"];
  return strip(isWaiting ? "warn" : "good", facts.filter(Boolean).join(" · "), actions);
}

function gameView(desk, back) {
  desk.catchUp();
  const { entry, record } = desk;
  const pictured = hasPictures(desk);
  if (!pictured) hidePicture();
  const layout = [pictured && "pictured", entry && "entering", desk.zoomed && "zoomed"].filter(Boolean).join(" ");
  return [
    statusStrip(desk, back),
    h(
      "div.desk",
      { class: layout },
      h("div.diagram", boardView(desk.position(), { onTap: (square) => desk.entry?.tap(square) })),
      pictured && deskPicture(desk),
      entry && entryForm(desk),
      h(
        "div.panel.card",
        playersView(desk.sheet, record.result),
        moveList(desk),
        steppers(desk),
        plyPanel(desk),
        canChange() && tools(desk),
      ),
    ),
  ];
}

function idleView(health) {
  const { board, troubles, urgency, feed } = health;
  const pairing = findPairing((one) => one.board === board && one.game === null && one.round.state !== "closed");
  const text = pairing ? `Its game begins when round ${pairing.round.number} is started.` : "No game yet.";
  const pictured = feed === "camera";
  return [
    strip(
      TONES[urgency],
      troubles.join(" ") || text,
      remediesFor(health, null, { isOpen: true }),
      health.aside && button("See the warm-up", gameHash(board, health.aside)),
    ),
    h(
      "div.desk",
      { class: pictured && "pictured" },
      h("div.diagram.faded", boardView({ fen: START_FEN })),
      pictured && pictureView(board, "Camera, now"),
      pairing && h("div.panel.card.short", playersView(peopleOf(pairing))),
    ),
  ];
}

/** With no `game`, it shows whichever is the board's present one. `back` is the list that led here. */
export function boardScreen(board, game, back) {
  let desk = null;

  function present() {
    const wanted = game ?? healthOf(board)?.game;
    // A correction that is under way stays with its game.
    if (wanted !== (desk?.game ?? null) && !desk?.isEditing) {
      desk = wanted ? new Desk(board, wanted) : null;
      desk?.load();
    }
    return desk;
  }

  function onKey(event) {
    const isElsewhere = dialog.view || event.altKey || event.ctrlKey || event.metaKey;
    if (isElsewhere || !desk?.view.value) return;
    if (event.key === "Escape" && desk.isEditing) return redraw(desk.cancel());
    if (!KEYS[event.key] || event.target.value) return;
    event.preventDefault();
    redraw(desk.show(KEYS[event.key](desk.shown)));
  }

  function view() {
    const [health, shown] = [healthOf(board), present()?.view.value];
    const about = shown && [
      shown.sheet.round ? `Round ${shown.sheet.round}` : `Game ${desk.game}`,
      !desk.health && whenOf(shown.started),
      shown.opening?.name,
    ];
    const more = () => openBoardMenu(board, shown ?? undefined);
    return h(
      "div.stack.tight",
      heading(
        `Board ${board}`,
        { back, about: about && about.filter(Boolean).join(" · ") },
        health &&
          (!desk || desk.health ? feedBadge(health) : button("Present game", `#/boards/${board}`, { look: "quiet" })),
        (health || shown) && button(`More for board ${board}`, more, { look: "square", symbol: "more" }),
      ),
      desk
        ? loaded(desk.view, () => gameView(desk, back))
        : health
          ? idleView(health)
          : empty("boards", `There is no board ${board}`, "It may have been removed."),
    );
  }

  addEventListener("keydown", onKey);
  return {
    title: `Board ${board}`,
    view,
    refresh: () => desk?.load(),
    hear: (message) => message.board === board && desk?.load(),
    leave() {
      removeEventListener("keydown", onKey);
      hidePicture();
    },
  };
}
