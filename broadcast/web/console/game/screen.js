// One board: its game beside the camera's picture, and every way to put it right.

import { classes } from "../../dom.js";
import { START_FEN } from "../../record.js";
import { dotted, UPLOAD_BOARD } from "../../wording.js";
import { peopleOf, playersView } from "../people.js";
import { sheet as dialog } from "../sheets.js";
import { canChange, comingPairing, healthOf, presentGame } from "../state.js";
import { h, redraw } from "../view.js";
import { button, empty, heading, loaded } from "../widgets.js";
import { playedText } from "../words.js";
import { entryForm, moveList, plyPanel, steppers, tools } from "./controls.js";
import { Desk } from "./desk.js";
import { boardView } from "./diagram.js";
import { openBoardMenu } from "./menu.js";
import { frames, hasPictures, latestShot, LIVE, shotAfter } from "./picture.js";
import { idleStrip, statusStrip } from "./status.js";
import { feedBadge } from "./tables.js";

const KEYS = { ArrowLeft: (shown) => shown - 1, ArrowRight: (shown) => shown + 1, Home: () => 0, End: () => Infinity };

function pictureView(desk) {
  const shot = desk.isFollowing ? latestShot(desk) : shotAfter(desk.record, desk.shown);
  return frames.desk.view(desk.board, shot, () => redraw((desk.zoomed = !desk.zoomed)));
}

function gameView(desk, back) {
  desk.catchUp();
  const { entry, record, sheet, zoomed } = desk;
  const pictured = hasPictures(desk);
  if (!pictured) frames.desk.hide();
  const panel = [playersView(sheet, record.result), moveList(desk), steppers(desk), plyPanel(desk)];
  return [
    statusStrip(desk, back),
    h(
      "div.desk",
      { class: classes({ pictured, zoomed, entering: entry }) },
      h("div.diagram", boardView(desk.position(), { onTap: (square) => desk.entry?.tap(square) })),
      pictured && pictureView(desk),
      entry && entryForm(desk),
      h("div.panel.card", panel, canChange() && tools(desk)),
    ),
  ];
}

function idleView(board) {
  const [health, pairing] = [healthOf(board), comingPairing(board)];
  if (!health) return empty("boards", `There is no board ${board}`, "It may have been removed.");
  const pictured = health.feed === "camera";
  return [
    idleStrip(health, pairing),
    h(
      "div.desk",
      { class: classes({ pictured }) },
      h("div.diagram.faded", boardView({ fen: START_FEN })),
      pictured && frames.desk.view(board, LIVE),
      pairing && h("div.panel.card.short", playersView(peopleOf(pairing))),
    ),
  ];
}

function aboutOf(desk) {
  if (!desk?.view.value) return " ";
  const { sheet, opening } = desk.view.value;
  const names = sheet.white && sheet.black && `${sheet.white.name} – ${sheet.black.name}`;
  return dotted(
    sheet.round ? `Round ${sheet.round}` : `Game ${desk.game}`,
    !desk.health && playedText(desk.view.value),
    desk.board === UPLOAD_BOARD && sheet.event,
    names,
    opening?.name,
  );
}

/** With no `game`, it shows whichever is the board's present one. `back` is the list that led here. */
export function boardScreen(board, game, back) {
  let desk = null;
  const title = board === UPLOAD_BOARD ? "Uploaded game" : `Board ${board}`;

  function chooseDesk() {
    const wanted = game ?? presentGame(board);
    // A correction that is under way stays with its game.
    if (wanted === desk?.game || desk?.isEditing) return;
    desk = wanted ? new Desk(board, wanted) : null;
    desk?.load();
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
    chooseDesk();
    const [health, shown] = [healthOf(board), desk?.view.value];
    const isPresent = !desk || desk.health;
    const more = () => openBoardMenu(board, shown ? { ...shown, shown: desk.shown } : undefined);
    return h(
      "div.stack.tight.game",
      heading(
        title,
        { back, about: aboutOf(desk) },
        health && (isPresent ? feedBadge(health) : button("Current game", `#/boards/${board}`, { look: "quiet" })),
        (health || shown) && button(`More for ${title.toLowerCase()}`, more, { look: "square", symbol: "more" }),
      ),
      desk ? loaded(desk.view, () => gameView(desk, back)) : idleView(board),
    );
  }

  addEventListener("keydown", onKey);
  return {
    title,
    view,
    refresh: () => desk?.load(),
    hear: (message) => message.board === board && desk?.load(),
    leave() {
      removeEventListener("keydown", onKey);
      frames.desk.hide();
    },
  };
}
