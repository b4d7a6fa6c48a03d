// A game record: how the server's events change it, and how its parts are written.

export const START_FEN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

const withPly = (record, index, changes) => ({
  ...record,
  plies: record.plies.map((ply, at) => (at === index ? { ...ply, ...changes } : ply)),
});

/** The record after an event's message. The server's game/events.py is the same fold, but it also moves
 * `clock_settings` along with corrected plies. Pages read `clocks` instead. */
export function apply(before, message) {
  const { index, start_fen, chess960 } = message;
  const record = ["move", "revision", "status"].includes(message.type) ? { ...before, signed: false } : before;
  switch (message.type) {
    case "game": {
      const standing = { status: "playing", result: "*", reason: "", reason_code: null, squares: [], picture: null };
      const fresh = { plies: [], settled: 0, ...standing };
      return { game: message.game, start_fen, chess960, notices: [], clock_settings: [], aside: message.aside, sort_key: message.sort_key, signed: false, ...fresh };
    }
    case "move":
      return { ...record, plies: [...record.plies.slice(0, index), message.ply] };
    case "revision": {
      const plies = [...record.plies.slice(0, index), ...message.plies];
      const notices = message.notices ?? record.notices;
      return { ...record, plies, start_fen, chess960, notices, settled: Math.min(record.settled, index) };
    }
    case "assessment":
      return withPly(record, index, { confidence: message.confidence, doubt: message.doubt });
    case "clock":
      return withPly(record, index, { clock: message.clock });
    case "clock_settings":
      return { ...record, clock_settings: message.clock_settings };
    case "settled":
      return { ...record, settled: message.count };
    case "status": {
      const { status, result, reason, reason_code, squares, picture } = message;
      return { ...record, status, result, reason, reason_code, squares, picture };
    }
    case "notice":
      return { ...record, notices: [...record.notices, message.notice] };
    case "signed":
      return { ...record, signed: message.signed };
    default:
      return record;
  }
}

/** The position after `count` plies. */
export const fenAfter = (record, count) => (count ? record.plies[count - 1].fen : record.start_fen);

/** Whether a record has the position from which a variation starts. A correction or a new game may have taken it. */
export const hasStartOf = (record, { game, ply, start_fen }) =>
  record?.game === game && ply <= record.plies.length && fenAfter(record, ply) === start_fen;

export function turnOf(fen) {
  const fields = fen.split(" ");
  return { white: fields[1] === "w", number: Number(fields[5]) };
}

/** A ply as people write it: `12. Nf3` or `12… Nf6`. */
export function labelOf(record, index) {
  const { white, number } = turnOf(fenAfter(record, index));
  return `${number}${white ? "." : "…"} ${record.plies[index].san || `(${record.plies[index].kind})`}`;
}

export const resultText = (result) => result.replaceAll("1/2", "½").replace("-", "–");

/** A few words on how a game stands, from its record or its tile. */
export function headline(record) {
  if (!record) return "Waiting for a game";
  if (record.status === "finished") return resultText(record.result);
  if (record.status === "needs_attention") return "Needs attention";
  if (record.status === "result_needed") return "Result needed";
  return turnOf(record.fen ?? fenAfter(record, record.plies.length)).white ? "White to move" : "Black to move";
}

export const isOver = ({ status }) => status === "finished" || status === "result_needed";
