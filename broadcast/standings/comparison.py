"""Compares the games of a results file with ours, and decides what to take from it. It stores nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...game import rules
from ...game.codes import ReasonCode
from ...game.record import Record, Result
from ..schemas.documents import ImportedResult, Pairing
from ..schemas.standings import Disagreement, ResultChange, ResultLine, RoundGame, mirrored
from .crosstable import PLIES_OF_A_PLAYED_GAME, GameOutcome, game_of_pairing, game_of_result


@dataclass(frozen=True)
class OwnGame:
    """One of our pairings, and how its game stands."""

    pairing: Pairing
    outcome: GameOutcome
    unfinished: Record | None
    """The game's record, if it has begun and can still be given a result."""


@dataclass
class ImportPlan:
    """What to do with a file's games, and what to tell the arbiter."""

    agreed: int = 0
    results: list[tuple[Pairing, Result, ReasonCode]] = field(default_factory=list)
    """The results to give our own games."""
    documents: list[ImportedResult] = field(default_factory=list)
    """The games and byes to store, which have no id yet."""
    filled: list[ResultChange] = field(default_factory=list)
    replaced: list[ResultChange] = field(default_factory=list)
    disagreements: list[Disagreement] = field(default_factory=list)
    recognised: int = 0
    """How many of the file's games are ours, whatever their results."""


class RoundComparison:
    """Adds one round's games to a plan."""

    def __init__(
        self,
        plan: ImportPlan,
        own_games: Sequence[OwnGame],
        earlier: Sequence[ImportedResult],
        names: Mapping[int, str],
        *,
        marks_forfeits: bool,
    ) -> None:
        """`earlier` are the round's results from earlier files. If this file `marks_forfeits`, a plain win is none."""
        self._plan = plan
        self._names = names
        self._marks_forfeits = marks_forfeits
        self._own = {player: own for own in own_games for player in _as_game(own).players}
        self._earlier = {player: game for game in map(game_of_result, earlier) for player in game.players}

    def add(self, result: ImportedResult, location: str) -> None:
        theirs = game_of_result(result)
        own = next((self._own[player] for player in theirs.players if player in self._own), None)
        if own is None:
            self._keep_as_imported(result, theirs)
            return

        ours = _as_game(own)
        if set(ours.players) != set(theirs.players):
            self._disagree("opponent", own, result, location)
            return

        self._plan.recognised += 1
        is_reversed = ours.white != theirs.white
        has_other_colours = is_reversed and theirs.black is not None and "forfeit" not in (ours.type, theirs.type)
        their_result = mirrored(theirs.result) if is_reversed else theirs.result
        if "*" not in (ours.result, their_result) and _points(ours) != _points(theirs):
            self._disagree("result", own, result, location)
        elif has_other_colours:
            self._disagree("colours", own, result, location)
            if ours.result == "*" and their_result != "*" and not own.outcome.plies:
                self._fill(own, result, their_result, location)
        elif their_result == "*":
            return
        elif ours.result == "*":
            self._fill(own, result, their_result, location)
        elif self._differ_on_forfeit(ours, theirs):
            self._disagree("forfeit", own, result, location)
        else:
            self._plan.agreed += 1

    def _differ_on_forfeit(self, ours: RoundGame, theirs: RoundGame) -> bool:
        if theirs.black is None or theirs.result == "0-0":
            return False
        if theirs.type == "forfeit":
            return ours.type != "forfeit"
        return ours.type == "forfeit" and self._marks_forfeits

    def _fill(self, own: OwnGame, result: ImportedResult, their_result: Result, location: str) -> None:
        """Give our game the file's result. If it cannot take one, the result counts in the standings alone."""
        record = own.unfinished
        if record is not None and rules.contradiction(record, their_result):
            self._disagree("position", own, result, location)
        elif result.type == "forfeit" and own.outcome.plies >= PLIES_OF_A_PLAYED_GAME:
            self._disagree("forfeit", own, result, location)
        elif record is None or result.type not in ("game", "forfeit"):
            self._keep_as_imported(result, game_of_result(result))
        else:
            code: ReasonCode = "results_file"
            if result.type == "forfeit":
                code = "double_forfeit" if their_result == "0-0" else "forfeit"
            self._plan.results.append((own.pairing, their_result, code))
            self._plan.filled.append(self._change(own, result))

    def _keep_as_imported(self, result: ImportedResult, theirs: RoundGame) -> None:
        earlier = [self._earlier[player] for player in theirs.players if player in self._earlier]
        with_result = [game for game in earlier if game.result != "*"]
        if earlier and self._line(earlier[0]) == self._line(theirs) and earlier[0].players == theirs.players:
            self._plan.agreed += theirs.result != "*"
            return
        if with_result and theirs.result == "*" and set(with_result[0].players) == set(theirs.players):
            return  # The file is older than the last one.

        self._plan.documents.append(result)
        if with_result:
            ours = self._line(with_result[0])
            self._plan.replaced.append(
                ResultChange(round=result.round, board=result.board, theirs=self._line(theirs), ours=ours)
            )

    def _disagree(
        self,
        about: Literal["result", "forfeit", "colours", "opponent", "position"],
        own: OwnGame,
        result: ImportedResult,
        location: str,
    ) -> None:
        self._plan.disagreements.append(Disagreement(**dict(self._change(own, result)), about=about, location=location))

    def _change(self, own: OwnGame, result: ImportedResult) -> ResultChange:
        return ResultChange(
            round=result.round,
            board=own.pairing.board,
            game=own.pairing.game,
            theirs=self._line(game_of_result(result)),
            ours=self._line(_as_game(own)),
            plies=own.outcome.plies,
        )

    def _line(self, game: RoundGame) -> ResultLine:
        return ResultLine(
            white="?" if game.white is None else self._names[game.white],
            black=None if game.black is None else self._names[game.black],
            result=game.result,
            type=game.type,
        )


def _as_game(own: OwnGame) -> RoundGame:
    return game_of_pairing(own.pairing, own.outcome)


def _points(game: RoundGame) -> dict[int, float]:
    return {player: game.points_of(player) for player in game.players}
