// The settings of an event's standings: its system, and its tie-breaks in order.

import { h } from "../view.js";
import { card, field, hint, select, toggle } from "../widgets.js";

const MAX_TIE_BREAKS = 6;
const NAMES = {
  "BH/C1": "Buchholz cut 1",
  "BH/C2": "Buchholz cut 2",
  "BH/M1": "Median Buchholz",
  BH: "Buchholz",
  SB: "Sonneborn-Berger",
  DE: "Direct encounter",
  WIN: "Wins, unplayed ones included",
  WON: "Games won over the board",
  BPG: "Games with Black",
  BWG: "Wins with Black",
  PS: "Progressive score",
  KS: "Koya",
};
const USUAL = {
  swiss: "Buchholz cut 1, Buchholz, then Sonneborn-Berger",
  roundRobin: "direct encounter, wins, Sonneborn-Berger, then Koya",
};

/** There is a list for each tie-break that has been chosen, and one more. */
export function tieBreaksCard(draft) {
  const chosen = draft.tie_breaks;
  function list(code, index) {
    function changed(value) {
      draft.tie_breaks = [...chosen.slice(0, index), value, ...chosen.slice(index + 1)].filter(Boolean);
    }
    const others = Object.entries(NAMES).filter(([other]) => other === code || !chosen.includes(other));
    const none = ["", chosen.length ? "None" : "The usual ones"];
    return field(`Tie-break ${index + 1}`, select({ code }, "code", [none, ...others], { changed }));
  }
  return card(
    "Standings",
    toggle("Round robin", draft, "round_robin", "Everyone plays everyone. With this off, the event is a Swiss."),
    h("div.pair.wraps", [...chosen, ""].slice(0, MAX_TIE_BREAKS).map(list)),
    hint(`Follow the event's regulations. The usual ones are ${draft.round_robin ? USUAL.roundRobin : USUAL.swiss}.`),
  );
}
