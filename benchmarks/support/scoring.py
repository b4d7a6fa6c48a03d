"""Draws real games to film, and scores the tracker's records against a synthetic film's ground truth."""

import lzma
import random
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import chess
from boardcast.game.record import Ply, Record
from boardcast.models.synthetic.film.ground_truth import TrueGame, TruePly

from benchmarks.support.calibration import JudgedMove, PlayedMove, calibration_report, judge_moves, share

HUMAN_GAMES = Path(__file__).resolve().parents[3] / "shared" / "data" / "human" / "test.tsv.xz"
"""Real games between people, which no model was trained on."""
GAMES_PER_SEED = 1_000_000
"""Game N of `--seed S` is drawn with the seed S times this, plus N."""


def load_games(path: Path, lengths: range) -> list[list[str]]:
    """Read the games of those lengths from a UTF-8 file, xz or plain. Exits with a message if there are none.

    The last tab-separated field of each line holds the moves, in SAN.
    """
    try:
        data = path.read_bytes()
        if path.suffix.lower() == ".xz":
            data = lzma.decompress(data)
    except OSError as error:
        sys.exit(f"{path}: cannot read the moves ({error.strerror})")
    except lzma.LZMAError as error:
        sys.exit(f"{path}: cannot read the moves ({error})")

    games = []
    for line in data.decode("utf-8-sig", errors="replace").splitlines():
        moves = line.strip().rpartition("\t")[2].split()
        if len(moves) in lengths:
            games.append(moves)
    if not games:
        sys.exit(f"{path}: no game of {lengths.start} to {lengths.stop - 1} plies (the file must be UTF-8)")
    return games


def draw_game(games: list[list[str]], rng: random.Random) -> list[str]:
    """Choose a game at random. Exits with a message if its moves are not legal."""
    moves = rng.choice(games)
    board = chess.Board()
    try:
        for san in moves:
            board.push_san(san)
    except ValueError as error:
        sys.exit(f"the game that begins {' '.join(moves[:6])!r} cannot be played: {error}")
    return moves


@dataclass(frozen=True)
class FilmScore:
    """How well one film, which may hold several games, was recorded."""

    name: str
    events: tuple[str, ...]
    """The unusual things that happen in the film."""
    error: str | None
    """The first difference from the truth."""
    warned: bool
    """Whether every wrong record, as it finally stands, doubts a ply, has a doubting notice or needs attention."""
    knowable: bool
    """Whether the pictures were enough to know every ply."""
    last_position_right: bool | None
    """None unless the film has a gap or begins in the middle of a game."""
    moves: tuple[JudgedMove, ...]


def played_games(records: Iterable[Record]) -> list[Record]:
    """The records that have a move or a result."""
    return [record for record in records if record.plies or record.result != "*"]


def has_warning(record: Record) -> bool:
    """Whether anything in the record asks a person to look at it."""
    doubts = any(ply.doubt for ply in record.plies) or any(notice.doubt for notice in record.notices)
    return doubts or record.status == "needs_attention"


def score_film(name: str, events: Sequence[str], truth: Sequence[TrueGame], records: Iterable[Record]) -> FilmScore:
    played = played_games(records)
    has_several_games = max(len(truth), len(played)) > 1
    errors: list[str] = []
    warned = True
    for number, (game, record) in enumerate(zip_longest(truth, played), 1):
        error = _first_error(game, record)
        if error:
            errors.append(f"game {number}: {error}" if has_several_games else error)
            # A game that has no record at all may be explained by a warning in any other.
            suspects = played if record is None else [record]
            warned &= any(map(has_warning, suspects))

    return FilmScore(
        name=name,
        events=tuple(events),
        error=errors[0] if errors else None,
        warned=warned,
        knowable=all(ply.knowable for game in truth for ply in game.plies),
        last_position_right=_is_last_position_right(events, truth, played),
        moves=judge_moves([move for game in truth for move in _played_moves(game)], played),
    )


def _placement(fen: str) -> str:
    return fen.split()[0]


def _ply_key(ply: Ply | TruePly) -> tuple[str, str]:
    """Two plies count as the same if they are of one kind and lead to the same placement."""
    return ply.kind, _placement(ply.fen)


def _played_moves(game: TrueGame) -> list[PlayedMove]:
    fens = [game.start_fen, *(ply.fen for ply in game.plies)]
    return [PlayedMove(index, fens[index], ply.uci) for index, ply in enumerate(game.plies)]


def _is_last_position_right(events: Sequence[str], truth: Sequence[TrueGame], records: Sequence[Record]) -> bool | None:
    plies = list(truth[0].plies) if truth else []
    if "joined mid-game" not in events and all(ply.kind != "gap" for ply in plies):
        return None
    return bool(plies and records) and _placement(records[0].fen) == _placement(plies[-1].fen)


def _first_error(game: TrueGame | None, record: Record | None) -> str | None:
    if record is None:
        return "no record"
    if game is None:
        return "a game that was not played"
    if _placement(record.start_fen) != _placement(game.start_fen):
        return f"starts from {_placement(record.start_fen)}, not {_placement(game.start_fen)}"

    for number, (true, recorded) in enumerate(zip_longest(game.plies, record.plies), 1):
        if true is not None and recorded is not None and _ply_key(true) == _ply_key(recorded):
            continue
        place = f"ply {number} of {len(game.plies)}"
        if true is not None:
            place += f" (at {true.clear_at:.0f} s)"
        return f"{place} is {_describe(recorded)}, not {_describe(true)}; {record.status}"

    if record.result != game.result:
        return f"result {record.result}, not {game.result}; {record.status}"
    return None


def _describe(ply: Ply | TruePly | None) -> str:
    if ply is None:
        return "the end"
    return {"move": ply.san, "illegal": f"illegal {ply.uci}", "gap": f"a gap to {_placement(ply.fen)}"}[ply.kind]


def _format_share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "none"


def _exact_share(scores: Sequence[FilmScore]) -> str:
    return _format_share(sum(score.error is None for score in scores), len(scores))


def _silent_count(scores: Sequence[FilmScore]) -> int:
    return sum(not score.warned for score in scores)


def format_report(scores: Sequence[FilmScore]) -> str:
    """List the wrong films, then the results by kind of event, then the totals."""
    lines = []
    for score in scores:
        if score.error is None:
            continue
        label = score.name
        if not score.warned:
            label += " SILENT"
        if not score.knowable:
            label += " unknowable"
        lines.append(f"{label}: {score.error} [{', '.join(score.events)}]")

    lines += ["", f"{'Event':32}{'Exact':24}Wrong with no doubt"]
    for event in sorted({event for score in scores for event in score.events}, key=str.lower):
        with_event = [score for score in scores if event in score.events]
        lines.append(f"{event:32}{_exact_share(with_event):24}{_silent_count(with_event)}")

    totals = {
        "Games exact": _exact_share(scores),
        "  that a camera could know": _exact_share([score for score in scores if score.knowable]),
        "  that no camera could know": _exact_share([score for score in scores if not score.knowable]),
        "Wrong with no doubt raised": _silent_count(scores),
        "Last position, after a gap or join": share(score.last_position_right for score in scores),
    }
    lines.append("")
    lines += [f"{name:36}{value}" for name, value in totals.items()]
    lines += ["", *calibration_report([score.moves for score in scores])]
    return "\n".join(lines).lstrip("\n")
