// The standings overlay: the leading players or teams, or the scores of the latest round's matches.

import { element, showText, styled } from "../dom.js";
import { logoImage, showLogo } from "../logo.js";
import { StandingsSource } from "../standings/source.js";
import { latestRound, matchRow, playerTable, progressText, roundTable, teamTable } from "../standings/tables.js";

export function standings(root, options, { feed, token, redraw }) {
  const source = new StandingsSource(token, redraw);
  const logo = logoImage();
  const title = element("b");
  const progress = element("span", { className: "clip" });
  const body = element("div");
  root.append(element("header", {}, logo, title, progress), body);
  styled(root, { "--rows": options.rows });
  const chosen = (rows) => rows.slice(options.from - 1, options.from - 1 + options.rows);
  let shown = null;

  function contentOf(all) {
    if (options.table === "matches") {
      const round = latestRound(all);
      return ["Matches", `Round ${round?.number}`, roundTable(chosen(round?.matches ?? []).map(matchRow))];
    }
    if (options.table === "teams" || (options.table === "auto" && all.teams.length)) {
      return ["Teams", progressText(all), teamTable(chosen(all.teams))];
    }
    return ["Standings", progressText(all), playerTable(all, chosen(all.players), { tieBreaks: 1 })];
  }

  function show() {
    if (options.logo) showLogo(logo, feed.event);
    if (source.standings && source.standings !== shown) {
      shown = source.standings;
      const [name, state, table] = contentOf(shown);
      showText(title, name);
      showText(progress, state);
      body.replaceChildren(table);
    }
    root.hidden = !source.standings || !body.querySelector("tbody tr");
  }

  return { show, seats: [], hear: (message) => source.hear(feed, message) };
}
