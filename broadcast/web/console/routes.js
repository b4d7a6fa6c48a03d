// Which screen each address shows.

import { boardScreen } from "./game/screen.js";
import { editorScreen } from "./rounds/editor.js";
import { importScreen } from "./rounds/import.js";
import { resultsScreen } from "./rounds/results.js";
import { roundsScreen } from "./rounds/screen.js";
import { archiveScreen } from "./screens/archive.js";
import { boardsScreen } from "./screens/boards.js";
import { camerasScreen } from "./screens/cameras.js";
import { journalScreen } from "./screens/journal.js";
import { playersScreen } from "./screens/players.js";
import { settingsScreen } from "./screens/settings.js";
import { isSettingUp, setupScreen } from "./screens/setup.js";
import { shareScreen } from "./screens/share.js";
import { signOffScreen } from "./screens/signoff.js";
import { staffScreen } from "./screens/staff.js";
import { uploadScreen } from "./uploads/screen.js";

/** Each has the section of the menu that it belongs to, a pattern whose groups are numbers, and its screen. */
const ROUTES = [
  ["setup", /^#\/setup$/, setupScreen],
  ["boards", /^#\/boards$/, boardsScreen],
  ["boards", /^#\/boards\/(\d+)(?:\/games\/(\d+))?$/, (board, game) => boardScreen(board, game, lastList)],
  ["rounds", /^#\/rounds$/, roundsScreen],
  ["rounds", /^#\/rounds\/import$/, importScreen],
  ["rounds", /^#\/rounds\/results$/, resultsScreen],
  ["rounds", /^#\/rounds\/(?:new|(\d+))$/, editorScreen],
  ["cameras", /^#\/cameras$/, camerasScreen],
  ["upload", /^#\/upload$/, uploadScreen],
  ["sign-off", /^#\/sign-off$/, signOffScreen],
  ["share", /^#\/share$/, shareScreen],
  ["archive", /^#\/archive$/, archiveScreen],
  ["players", /^#\/players$/, playersScreen],
  ["journal", /^#\/journal$/, journalScreen],
  ["staff", /^#\/staff$/, staffScreen],
  ["settings", /^#\/settings$/, settingsScreen],
];

/** Where a board's Back leads. */
let lastList = "#/boards";

/** An address that names no screen is replaced by that of the first one. */
export function screenFor(hash) {
  const [section, pattern, make] = ROUTES.find(([, pattern]) => pattern.test(hash)) ?? [];
  if (!make) {
    history.replaceState(null, "", isSettingUp() ? "#/setup" : "#/boards");
    return screenFor(location.hash);
  }
  if (hash === `#/${section}`) lastList = hash;
  const numbers = pattern.exec(hash).slice(1);
  return { section, ...make(...numbers.map((text) => Number(text) || null)) };
}
