// Reading a ladder of suggestions at any rating between its rungs.

export const RATINGS = { lowest: 600, highest: 2800 };
const ARROWS = { most: 3, leastShare: 0.05 };

/** A Suggestion at any rating, on the straight line between the rungs around it. Null for an empty ladder. */
export function suggestionAt(ladder, rating) {
  if (!ladder.length) return null;
  const below = ladder.findLast((rung) => rung.rating <= rating) ?? ladder[0];
  const above = ladder.find((rung) => rung.rating >= rating) ?? below;
  const part = above === below ? 0 : (rating - below.rating) / (above.rating - below.rating);
  const between = (low = 0, high = 0) => low + part * (high - low);
  const named = new Map([...below.moves, ...above.moves].map(({ uci, san }) => [uci, san]));
  const moves = [...named].map(([uci, san]) => {
    const [low, high] = [below, above].map((rung) => rung.moves.find((move) => move.uci === uci));
    return {
      uci,
      san,
      probability: between(low?.probability, high?.probability),
      trap: Boolean((part < 0.5 ? low : high)?.trap),
    };
  });
  const chance = (outcome) => [outcome, between(below.chances[outcome], above.chances[outcome])];
  return {
    rating,
    moves: moves.sort((a, b) => b.probability - a.probability),
    chances: below.chances && above.chances ? Object.fromEntries(["white", "draw", "black"].map(chance)) : null,
  };
}

/** `rating` is a number, or "own" for the players' own, which is null where they are unrated. */
export const suggestionFor = (advice, rating) => (rating === "own" ? advice.own : suggestionAt(advice.ladder, rating));

export const arrowsOf = (suggestion) =>
  (suggestion?.moves ?? [])
    .slice(0, ARROWS.most)
    .filter(({ probability }) => probability >= ARROWS.leastShare)
    .map(({ uci, probability, trap }) => ({ uci, probability, kind: trap ? "trap" : "" }));

/** Each stretch of ratings that one move leads: `{ san, from }`, by rising rating. */
export function favourites(ladder, step = 50) {
  const found = [];
  for (let rating = RATINGS.lowest; rating <= RATINGS.highest; rating += step) {
    const { san } = suggestionAt(ladder, rating).moves[0];
    if (san !== found.at(-1)?.san) found.push({ san, from: rating });
  }
  return found;
}
