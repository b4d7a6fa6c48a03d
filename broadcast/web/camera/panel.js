// The console's Cameras screen: adding cameras, and the hall check.

import { element, fill, showText } from "../dom.js";
import { button, hint, input } from "./dialog.js";
import { addCamera, editNetwork, nextFreeBoard } from "./forms.js";
import { Tile, standing } from "./tile.js";

const POLL_MS = 2000;

/** `api(method, path, body)` gives JSON or throws; it has `blob(path)` and `role`. Returns the way to unmount. */
export function mount(parent, api) {
  const error = element("p", { className: "note bad", role: "alert", hidden: true });
  const [summary, notes] = [element("p", { className: "dim", role: "status" }), element("div")];
  const grid = element("div", { className: "tiles" });
  const tiles = new Map();
  let [mounted, asked, unreachable] = [true, 0, false];

  const screen = {
    node: element("div", { className: "camera-panel stack" }),
    api,
    canChange: api.role !== "commentator",
    hall: { cameras: [] },
    refresh,
    async change(...request) {
      await api(...request);
      await refresh();
    },
    /** A handler that shows its task's error on the screen. */
    reporting: (task) => (event) => {
      event.preventDefault();
      showText(error, "");
      task().catch(({ message }) => {
        showText(error, message);
        error.scrollIntoView({ block: "center" });
      });
    },
  };
  const phones = phonesForm(screen);
  const cards = element("a", { className: "button", href: "/cards", hidden: true }, "Print QR cards");
  const tools = element(
    "div",
    { className: "row", hidden: true },
    cards,
    button("Add a camera", () => addCamera(screen)),
    button("Network", () => editNetwork(screen)),
  );

  async function refresh() {
    const turn = ++asked;
    const hall = await api("GET", "/api/cameras").catch((refusal) => refusal);
    if (!mounted || turn !== asked) return;
    if (hall instanceof Error || unreachable) showText(error, hall.message);
    if (!(unreachable = hall instanceof Error)) show((screen.hall = hall));
  }

  function show(hall) {
    const { cameras, phone_url: url } = hall;
    tools.hidden = phones.node.hidden = !screen.canChange;
    cards.hidden = !url || !cameras.some(({ key }) => key);
    phones.suggest(nextFreeBoard(hall));
    showText(summary, verdictOn(cameras));
    fill(notes, [url], () => [!url && screen.canChange && outOfReach()]);
    const named = new Map(cameras.map((camera) => [camera.id ?? `board ${camera.boards[0].board}`, camera]));
    for (const [name, tile] of tiles) if (!named.has(name) && tiles.delete(name)) tile.remove();
    [...named].forEach(([name, camera], index) => {
      if (!tiles.has(name)) tiles.set(name, new Tile(screen));
      const tile = tiles.get(name);
      if (grid.children[index] !== tile.node) grid.insertBefore(tile.node, grid.children[index] ?? null);
      tile.show(camera);
    });
  }

  async function poll() {
    while (mounted) {
      if (!document.hidden) await refresh();
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  const title = element("div", { className: "title" }, element("h1", {}, "Cameras"), summary);
  screen.node.append(element("div", { className: "row" }, title, tools), error, notes, phones.node, grid);
  const sheets = ["outline", "panel"].map((name) => element("link", { rel: "stylesheet", href: `/static/camera/${name}.css` }));
  parent.replaceChildren(...sheets, screen.node);
  poll();
  return () => {
    mounted = false;
    tiles.forEach((tile) => tile.remove());
    parent.replaceChildren();
  };
}

function verdictOn(cameras) {
  if (!cameras.length) return "None yet. Any phone with a browser will do.";
  const ready = cameras.filter((camera) => standing(camera)[0] === "good").length;
  return `Hall check: ${ready} of ${cameras.length} ready.`;
}

const outOfReach = () =>
  element(
    "p",
    { className: "note warn" },
    "Phones cannot reach this server. Put this computer on the hall's Wi-Fi, stop the server with Ctrl-C, and start it again with ",
    element("code", {}, "boardcast serve --host 0.0.0.0"),
    " and any options that you gave before. All that you have entered is kept.",
  );

function phonesForm(screen) {
  let edited = false;
  const number = (ariaLabel) => input({ type: "number", min: 1, max: 999, required: true, ariaLabel, oninput: () => (edited = true) });
  const [first, last] = [number("First table"), number("Last table")];
  const add = async () => {
    const range = { first: first.valueAsNumber, last: last.valueAsNumber };
    await screen.api("POST", "/api/cameras/phones", range);
    edited = false;
    await screen.refresh();
  };
  const form = element(
    "form",
    { className: "body row", onsubmit: screen.reporting(add) },
    element("strong", {}, "Phones for tables"),
    element("span", { className: "row" }, first, "to", last),
    element("button", { className: "button primary" }, "Add phones"),
    hint("Each table gets a QR code. Scan it, and the phone is its camera."),
  );
  return {
    node: element("section", { className: "card phones", hidden: true }, form),
    suggest(board) {
      if (!edited && first.valueAsNumber !== board) first.value = last.value = board;
    },
  };
}
