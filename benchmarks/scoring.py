"""Scoring followed games against a film's truth, for the rendered and the simulated benchmark."""

import lzma
import random
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

import chess
from boardcast.game.record import Ply, Record
from boardcast.models.training.film.truth import TrueGame, TruePly

MOVES = Path(__file__).resolve().parents[2] / "shared" / "data" / "human" / "test.tsv.xz"


def load_games(path: Path, lengths: range) -> list[list[str]]:
    """Games of those lengths from a UTF-8 file, xz or plain. Each line's last tab-separated field holds SAN moves."""
    try:
        data = lzma.decompress(path.read_bytes()) if path.suffix.lower() == ".xz" else path.read_bytes()
    except (OSError, lzma.LZMAError) as error:
        sys.exit(f"{path}: cannot read the moves ({getattr(error, 'strerror', None) or error})")
    text = data.decode("utf-8-sig", errors="replace")
    games = (line.strip().rpartition("\t")[2].split() for line in text.splitlines())
    if not (found := [moves for moves in games if len(moves) in lengths]):
        sys.exit(f"{path}: no game of {lengths.start} to {lengths.stop - 1} plies (the file must be UTF-8)")
    return found


def draw_game(games: list[list[str]], rng: random.Random) -> list[str]:
    moves, board = rng.choice(games), chess.Board()
    try:
        for san in moves:
            board.push_san(san)
    except ValueError as error:
        sys.exit(f"the game that begins {' '.join(moves[:6])!r} cannot be played: {error}")
    return moves


@dataclass(frozen=True)
class Score:
    """One film, which may hold several games."""

    name: str
    events: tuple[str, ...]
    fault: str | None
    """The first difference from the truth."""
    warned: bool
    """Whether every wrong record, as it finally stands, doubts a ply, has a doubting notice or needs attention."""
    knowable: bool
    right_plies: int
    right_but_doubted: int


def score(name: str, events: Sequence[str], truth: Sequence[TrueGame], records: Iterable[Record]) -> Score:
    kept = [record for record in records if record.plies or record.result != "*"]
    faults, warned, right = list[str](), True, list[Ply]()
    for number, (game, record) in enumerate(zip_longest(truth, kept), 1):
        if fault := _fault(game, record):
            faults.append(f"game {number}: {fault}" if max(len(truth), len(kept)) > 1 else fault)
            warned &= warns(record) if record else any(map(warns, kept))
        if game and record:
            matcher = SequenceMatcher(None, _steps(game.plies), _steps(record.plies), autojunk=False)
            right += [ply for _, at, count in matcher.get_matching_blocks() for ply in record.plies[at : at + count]]
    moves = [ply for ply in right if ply.kind == "move"]
    knowable = all(ply.knowable for game in truth for ply in game.plies)
    doubted = sum(ply.doubt is not None for ply in moves)
    return Score(name, tuple(events), faults[0] if faults else None, warned, knowable, len(moves), doubted)


def _placement(fen: str) -> str:
    return fen.split()[0]


def _steps(plies: Sequence[Ply | TruePly]) -> list[tuple[str, str]]:
    """Plies are the same if they are of one kind and lead to the same placement."""
    return [(ply.kind, _placement(ply.fen)) for ply in plies]


def warns(record: Record) -> bool:
    doubts = any(ply.doubt for ply in record.plies) or any(notice.doubt for notice in record.notices)
    return doubts or record.status == "needs_attention"


def _fault(game: TrueGame | None, record: Record | None) -> str | None:
    if game is None or record is None:
        return "a game that was not played" if record else "no record"
    if _placement(record.start_fen) != _placement(game.start_fen):
        return f"starts from {_placement(record.start_fen)}, not {_placement(game.start_fen)}"
    for index, (true, written) in enumerate(zip_longest(game.plies, record.plies)):
        if not true or not written or _steps([true]) != _steps([written]):
            wanted, got = (_describe(ply) for ply in (true, written))
            when = f" (at {true.clear_at:.0f} s)" if true else ""
            return f"ply {index + 1} of {len(game.plies)}{when} is {got}, not {wanted}; {record.status}"
    return None if record.result == game.result else f"result {record.result}, not {game.result}; {record.status}"


def _describe(ply: Ply | TruePly | None) -> str:
    if ply is None:
        return "the end"
    return {"move": ply.san, "illegal": f"illegal {ply.uci}", "gap": f"a gap to {_placement(ply.fen)}"}[ply.kind]


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "none"


def report(scores: Sequence[Score]) -> str:
    def exact(some: Sequence[Score]) -> str:
        return _share(sum(one.fault is None for one in some), len(some))

    def silent(some: Sequence[Score]) -> int:
        return sum(not one.warned for one in some)

    lines = []
    for one in scores:
        if one.fault:
            marks = ("" if one.warned else " SILENT") + ("" if one.knowable else " unknowable")
            lines.append(f"{one.name}{marks}: {one.fault} [{', '.join(one.events)}]")
    lines += ["", f"{'Event':32}{'Exact':24}Wrong with no doubt"]
    for event in sorted({event for one in scores for event in one.events}, key=str.lower):
        having = [one for one in scores if event in one.events]
        lines.append(f"{event:32}{exact(having):24}{silent(having)}")
    doubted = _share(sum(one.right_but_doubted for one in scores), sum(one.right_plies for one in scores))
    totals = {
        "Games exact": exact(scores),
        "  that a camera could know": exact([one for one in scores if one.knowable]),
        "  that no camera could know": exact([one for one in scores if not one.knowable]),
        "Wrong with no doubt raised": silent(scores),
        "Right plies doubted": doubted,
    }
    return "\n".join([*lines, "", *(f"{name:32}{value}" for name, value in totals.items())]).lstrip("\n")
