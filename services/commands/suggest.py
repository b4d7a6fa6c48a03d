"""`boardcast suggest`."""

import io
import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import chess
import typer

from ...game.advice import HIGHEST_RATING, LOWEST_RATING, MIDDLING_RATING, Advice, Answer, NamedMove, Scale
from ...game.errors import BoardcastError
from ...game.fen import LONGEST_FEN, parse_fen

if TYPE_CHECKING:
    from ...models.moves.counsel import Counsel

MOVES_SHOWN, RUNGS_SHOWN = 6, (800, 1200, 1600, 2000, 2400)

Elo = Annotated[int | None, typer.Option(min=LOWEST_RATING, max=HIGHEST_RATING, metavar="N", help="The rating.")]
Model = Annotated[str | None, typer.Option(metavar="NAME", help="human, diffusion or search.", show_default="human")]
RatingScale = Annotated[Scale, typer.Option(case_sensitive=False, help="Lichess's rapid ratings, or FIDE's.")]
ModelWeights = Annotated[Path | None, typer.Option(metavar="DIR", help="A folder that `train` wrote for the model.")]


def suggest(
    position: Annotated[
        list[str],
        typer.Argument(
            metavar="FEN|PGN|-", help="A FEN, a PGN file or its text, or - for a FEN on each line of input."
        ),
    ],
    elo: Elo = None,
    model: Model = None,
    as_json: Annotated[bool, typer.Option("--json", help="A line of JSON, with every legal move.")] = False,
    scale: RatingScale = "online",
    engine: Annotated[
        str | None,
        typer.Option(metavar="PROGRAM", help="A UCI engine, or none.", show_default="Stockfish, if installed"),
    ] = None,
    weights: ModelWeights = None,
) -> None:
    """Show what a player of some rating would play next. Without --elo: the PGN's rating, or else 1600."""
    from ...models.moves.counsel import Counsel
    from ...models.moves.questions import questions_in

    questions = None if position == ["-"] else questions_in(" ".join(position))
    with Counsel(model, engine=engine, weights=weights) as counsel:
        if questions is None:
            raise typer.Exit(0 if _answer_lines(counsel, elo or MIDDLING_RATING, scale) else 1)
        for number, question in enumerate(questions):
            rating, opponent = question.ratings(elo)
            answer = counsel.suggest(question.board, rating, opponent=opponent, scale=scale)
            if as_json:
                typer.echo(answer.model_dump_json())
            else:
                ladder = None if elo else counsel.advise(question.board, scale=scale, deep=False)
                typer.echo("\n" * bool(number) + "\n".join(_described(question.board, answer, ladder)))


def lines_of_input(longest: int) -> Iterator[str]:
    """Standard input's lines as they come, without the blank ones. A longer line is cut to `longest` characters."""
    stream = cast(io.BufferedReader, sys.stdin.buffer)
    text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), "replace")
    while line := text.readline(longest):
        rest = line
        while rest and not rest.endswith("\n"):
            rest = text.readline(longest)
        if line.strip():
            yield line.rstrip("\n")


def _answer_lines(counsel: "Counsel", rating: int, scale: Scale) -> bool:
    """Whether every line was a sound FEN."""
    sound = True
    for line in lines_of_input(LONGEST_FEN + 2):
        try:
            typer.echo(counsel.suggest(parse_fen(line), rating, scale=scale).model_dump_json())
        except BoardcastError as error:
            typer.echo(json.dumps({"error": str(error), "input": line, "moves": []}, separators=(",", ":")))
            sound = False
    return sound


def _described(board: chess.Board, answer: Answer, advice: Advice | None) -> Iterator[str]:
    yield answer.fen
    if outcome := board.outcome():
        yield f"The game is over: {outcome.result()}, {outcome.termination.name.lower().replace('_', ' ')}."
        return
    scale = "FIDE" if answer.scale == "fide" else answer.scale
    yield f"{chess.COLOR_NAMES[board.turn].title()} to move, rated {answer.rating} ({scale})"
    for move in (move for rank, move in enumerate(answer.moves) if rank < MOVES_SHOWN or move.trap):
        yield f"  {move.san:8}{move.probability:6.1%}" + "  trap" * move.trap
    for rung in advice.ladder if advice else ():
        if rung.rating in RUNGS_SHOWN:
            yield f"At {rung.rating:4}:     " + "  ".join(f"{m.san} {m.probability:.0%}" for m in islice(rung.moves, 3))
    yield f"Likely line: {_numbered(board, answer.line)}"
    if chances := answer.chances:
        yield f"Chances:     White {chances.white:.0%}, draw {chances.draw:.0%}, Black {chances.black:.0%}"
    if best := answer.evaluation:
        verdict = f"White scores {best.score:.0%}" if best.centipawns is None else f"{best.centipawns / 100:+.2f}"
        verdict = f"{'White' if best.mate > 0 else 'Black'} mates in {abs(best.mate)}" if best.mate else verdict
        yield f"Best play:   {verdict} ({best.source})  {_numbered(board, best.line)}".rstrip()


def _numbered(board: chess.Board, line: tuple[NamedMove, ...]) -> str:
    return board.variation_san(chess.Move.from_uci(move.uci) for move in line)
