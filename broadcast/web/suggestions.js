// What players of each rating would likely play.

import { element, fill } from "./dom.js";

function likelyMove({ san, probability }) {
  const bar = element("span", { className: "bar" });
  bar.style.width = `${probability * 100}%`;
  const share = probability < 0.005 ? "<1%" : `${Math.round(probability * 100)}%`;
  return element("span", { className: "likely" }, bar, element("b", {}, san), element("span", {}, share));
}

/** One column for each rating. Choosing one draws its arrows; choosing it again draws none. */
export function showSuggestions(panel, suggestions, chosen, choose, whyNone) {
  fill(panel, [suggestions, chosen, whyNone], () =>
    suggestions.length
      ? suggestions.map(({ rating, moves }) =>
          element(
            "button",
            {
              className: "rating",
              ariaPressed: String(rating === chosen),
              title: "Show these moves as arrows",
              onclick: () => choose(rating === chosen ? null : rating),
            },
            element("span", { className: "elo" }, rating),
            ...moves.map(likelyMove),
          ),
        )
      : [element("p", {}, whyNone)],
  );
}
