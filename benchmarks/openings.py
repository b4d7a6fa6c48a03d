"""How often our opening's code is the one in a game's ECO tag: python benchmarks/openings.py GAMES.pgn..."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import chess.pgn
from boardcast.game.openings import MAX_PLIES, opening_of
from boardcast.game.record import Ply, Record


def tagged_games(path: Path) -> Iterator[tuple[str, Record]]:
    with path.open(encoding="utf-8", errors="replace") as file:
        while game := chess.pgn.read_game(file):
            board, plies = game.board(), list[Ply]()
            for move in list(game.mainline_moves())[:MAX_PLIES]:
                board.push(move)
                plies.append(Ply(uci=move.uci(), fen=board.fen()))
            if plies and "ECO" in game.headers:
                yield game.headers["ECO"], Record(game=1, plies=tuple(plies))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    began = time.process_time()
    opening_of(Record(game=1))
    print(f"first use: {1000 * (time.process_time() - began):.0f} ms")
    games = [game for path in parser.parse_args().files for game in tagged_games(path)]
    began = time.process_time()
    found = [opening_of(record) for _, record in games]
    print(f"a game: {1e6 * (time.process_time() - began) / len(games):.0f} µs")
    pairs = [(tag, opening.eco if opening else "") for (tag, _), opening in zip(games, found, strict=True)]
    for what, length in (("the code", 3), ("its letter and first digit", 2), ("its letter", 1)):
        print(f"{what}: {sum(tag[:length] == ours[:length] for tag, ours in pairs)} of {len(pairs)}")


if __name__ == "__main__":
    main()
