"""A game with its review, as annotated PGN and as a page that reads and prints without scripts."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import chess

from ...game.editing.apply import count_doubts
from ...game.fen import move_number_label
from ...game.pgn import to_pgn
from ...game.record import Record
from ...game.review.analysis import CandidateMove, GameAnalysis, mover_of
from ...game.review.annotated_pgn import annotated_pgn, better_line, evaluation_text
from ...game.review.judgement import winning_chances
from ...game.review.report import MARK_NAMES, MARK_SYMBOLS, Review, TurningPoint, make_review
from ...game.review.sentences import JUDGEMENT_NAMES
from .diagram import Diagram, piece_drawings
from .heading import GameHeading, rating_tag
from .templates import render

INTERRUPTION_NOTES = {
    "gap": "Moves are missing here.",
    "illegal": "This move was illegal, and play went on.",
    "position": "Play went on from a position that the arbiter set.",
}


@dataclass(frozen=True)
class ReviewedGame:
    """A game, its PGN tags and its review."""

    record: Record
    tags: Mapping[str, str]
    review: Review

    @classmethod
    def of(cls, record: Record, tags: Mapping[str, str], analysis: GameAnalysis, elo: int | None = None) -> Self:
        """Review a game at the ratings in its tags, or at `elo` for both players."""
        white = elo or rating_tag(tags, "White")
        black = elo or rating_tag(tags, "Black")
        return cls(record, tags, make_review(record, analysis, white, black))

    def pgn(self) -> str:
        """Return the game as annotated PGN."""
        return annotated_pgn(self.record, self.tags, self.review)

    def html(self) -> str:
        """Return a page that needs no other file."""
        return GamePage(self.record, self.tags, self.review).standalone()


@dataclass(frozen=True)
class ListedMove:
    """A ply in the page's list of moves."""

    number: str
    """Empty for a move of Black's that directly follows White's."""
    text: str
    """The move with its symbol, such as `Nf3?!`."""
    mark: str
    better: str
    note: str
    """What the replay says once the move has been made."""


class GamePage:
    """Works out what a game's page shows. With no review it is only a replay."""

    def __init__(
        self, record: Record, tags: Mapping[str, str], review: Review | None, round_number: str | None = None
    ) -> None:
        self.record = record
        self.review = review
        self.heading = GameHeading.of(record, tags, round_number)
        self.doubts = count_doubts(record)
        self.pgn = to_pgn(record, tags) if review is None else annotated_pgn(record, tags, review)
        self.moves = [self._listed_move(index) for index in range(len(record.plies))]

    def standalone(self) -> str:
        """Return a whole page, with its styles, its script and its PGN inside."""
        return self._render("page", site_file=None)

    def for_site(self, file_stem: str) -> str:
        """Return a whole page for the static site's folder of games."""
        return self._render("page", site_file=file_stem)

    def fragment(self) -> str:
        """Return the page's content alone, for a page that has the styles and the script already."""
        return self._render("game")

    def replay(self) -> list[dict[str, object]]:
        """Return what the script needs for the start, and for the position after each ply."""
        record = self.record
        steps: list[dict[str, object]] = [{"fen": record.start_fen, "note": "The start"}]
        for ply, move in zip(record.plies, self.moves, strict=True):
            steps.append({"fen": ply.fen, "uci": ply.uci, "note": move.note})
        return steps

    def graph(self) -> list[float]:
        """Return Black's winning chances in each position. One with no evaluation repeats the one before it."""
        assert self.review is not None
        heights: list[float] = []
        height = 0.5
        for evaluation in self.review.evaluations:
            if evaluation is not None:
                height = round(winning_chances(evaluation, chess.BLACK), 3)
            heights.append(height)
        return heights

    def diagram_before(self, index: int) -> Diagram:
        """Return the position before a ply, as its player saw it."""
        return Diagram(self.record.fen_before(index), flipped=mover_of(self.record, index) == chess.BLACK)

    def exercise(self, point: TurningPoint) -> dict[str, object]:
        """Return the position of a turning point, with every legal move and the answer that it gets."""
        board = self.record.board_before(point.ply)
        played = self.record.plies[point.ply].uci
        examined = {candidate.uci: candidate for candidate in point.candidates}
        moves: list[dict[str, object]] = []
        for move in list(board.legal_moves):
            uci = board.uci(move)
            san = board.san_and_push(move)
            candidate = examined.get(uci)
            is_good = board.is_checkmate() or (candidate is not None and candidate.judgement is None)
            answer = f"Yes, {san} is a good move." if is_good else _refusal(san, candidate, is_played=uci == played)
            moves.append({"uci": uci, "san": san, "fen": board.board_fen(), "good": is_good, "answer": answer})
            board.pop()
        return {"fen": board.fen(), "moves": sorted(moves, key=lambda move: str(move["san"]))}

    def _render(self, template: str, **values: object) -> str:
        start = Diagram(self.record.start_fen)
        return render(template, page=self, start=start, drawings=piece_drawings(), mark_names=MARK_NAMES, **values)

    def _listed_move(self, index: int) -> ListedMove:
        record = self.record
        review = self.review
        ply = record.plies[index]
        mark = None if review is None else review.marks[index]
        symbol = "" if mark is None else MARK_SYMBOLS[mark]
        better = "" if review is None else better_line(record, review, index)
        evaluation = "" if review is None else evaluation_text(review.evaluations[index + 1])

        notes = [record.label(index) + symbol]
        if evaluation:
            notes.append(f"({evaluation})")
        if mark is not None:
            notes.append(f"{MARK_NAMES[mark]}.")
        if better:
            notes.append(f"Better was {better}.")
        if ply.kind != "move":
            notes.append(INTERRUPTION_NOTES[ply.kind])
        elif ply.doubt and not record.signed:
            notes.append("This move has not been checked.")

        follows_white = index > 0 and mover_of(record, index) == chess.BLACK and record.plies[index - 1].kind == "move"
        return ListedMove(
            number="" if follows_white else move_number_label(record.fen_before(index)),
            text=(ply.san or f"({ply.kind})") + symbol,
            mark=mark or "",
            better=better,
            note=" ".join(notes),
        )


def _refusal(san: str, candidate: CandidateMove | None, *, is_played: bool) -> str:
    if candidate is None or candidate.judgement is None:
        return f"{san} is not one of the good moves that the review found. Try another."
    subject = f"{san} was played in the game, and is" if is_played else f"{san} is"
    reply = "" if candidate.reply is None else f": the answer is {candidate.reply.san}"
    return f"{subject} {JUDGEMENT_NAMES[candidate.judgement]}{reply}. Try another."
