"""Imports a results file into the present event. Use it on the event loop."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...game.errors import BoardcastError
from ..live.archive_view import ArchiveView
from ..pairings.results import FileResult, ResultsFile
from ..pairings.rounds import limit_warnings
from ..schemas.documents import ImportedResult, Player, Round, Seat
from ..schemas.requests import Entrant, PlayersForm
from ..schemas.staff import Question
from ..schemas.standings import ResultQuestion, ResultsReport
from ..tournament.game_headers import seats_of
from ..tournament.players.roster import Roster
from ..tournament.players.seating import SeatingPlan
from ..tournament.repository import Repository
from ..tournament.rounds import Rounds
from .comparison import ImportPlan, OwnGame, RoundComparison
from .crosstable import CrosstableReader, GameOutcome, current_results
from .trf_writer import starting_ranks, trf_name

Answers = Mapping[int, Mapping[str, object]]
"""For some of a file's entrants, by index: their `player` and `rename`. An empty answer leaves it until later."""


class ResultImporter:
    """Compares a results file with the event, and takes in what is new. A result of our own is never changed."""

    def __init__(self, repository: Repository, staff_view: ArchiveView, roster: Roster, rounds: Rounds) -> None:
        self._repository = repository
        self._view = staff_view
        self._reader = CrosstableReader(staff_view)
        self._roster = roster
        self._rounds = rounds

    async def preview(self, file: ResultsFile, round_number: int | None, answers: Answers) -> ResultsReport:
        """Report what importing would do. `round_number` is for the games that have none."""
        forms = await self._forms(file, answers)
        questions, seating = self._roster.preview(forms)
        _, report = await self._compare(file, round_number, seating)
        return report.model_copy(update={"questions": _open_questions(questions, answers)})

    async def take(self, who: str, file: ResultsFile, round_number: int | None, answers: Answers) -> ResultsReport:
        """Import the file, as one change that can be undone. The caller holds the repository's lock."""
        forms = await self._forms(file, answers)
        questions = _open_questions(self._roster.questions(forms), answers)
        if questions:
            raise BoardcastError(f"“{questions[0].name}” may be a known player; preview the file, and say who it is")

        seating = self._roster.plan(forms)
        plan, report = await self._compare(file, round_number, seating)
        if not plan.results and not plan.documents:
            return report

        now = self._repository.now()
        documents = [
            result.model_copy(update={"id": self._repository.new_id(ImportedResult), "imported": now})
            for result in plan.documents
        ]
        seated = {seat.player for seat in seats_of(documents)}
        players = [player for player in seating.unjournaled if player.id in seated or self._is_known(player)]
        await self._repository.save_without_journal(players)
        text = f"Imported results: {len(plan.results)} for games of ours, and {len(documents)} other games and byes"
        await self._rounds.give_results(who, text, plan.results, [*documents, *seating.corrected])
        return report

    async def _forms(self, file: ResultsFile, answers: Answers) -> list[PlayersForm]:
        """One form for each player, so that all are matched together, and no two become one."""
        exported = await self._players_as_exported() if file.format == "trf" else {}
        forms: list[PlayersForm] = []
        for index, entrant in enumerate(file.entrants):
            player = exported.get((entrant.start_number, entrant.name, entrant.fide_id))
            if index in answers:
                entrant = entrant.model_copy(update=answers[index])
            elif player is not None:
                entrant = entrant.model_copy(update={"player": player})
            forms.append(PlayersForm(white=_without_blanks(entrant)))
        return forms

    async def _players_as_exported(self) -> dict[tuple[int | None, str, int | None], int]:
        """The players by their rank, name and FIDE id in our own TRF, where a name may be an alias or cut short."""
        crosstable = await self._reader.read(self._repository.tournament)
        ranks = starting_ranks(crosstable)
        return {
            (ranks[player], trf_name(person), person.fide_id): player for player, person in crosstable.people.items()
        }

    async def _compare(
        self, file: ResultsFile, round_number: int | None, seating: SeatingPlan
    ) -> tuple[ImportPlan, ResultsReport]:
        event = self._repository.tournament.id
        own_rounds = {round_.number: round_ for round_ in self._view.game_headers.rounds(event)}
        assumed_round = None
        if any(result.round is None for result in file.results):
            assumed_round = round_number or _latest_begun(list(own_rounds.values()))

        by_round: defaultdict[int, list[FileResult]] = defaultdict(list)
        warnings = list(file.warnings)
        numbered = {result.round for result in file.results}
        for result in file.results:
            if result.round is None and assumed_round in numbered:
                warnings.append(f"{result.location}: the game has no round, unlike the others, so it was left out")
            else:
                by_round[result.round or assumed_round or 1].append(result)

        seats = [white for white, _ in seating.seats if white is not None]
        players = [*self._repository.all(Player), *seating.unjournaled, *seating.corrected]
        names = {player.id: player.name for player in players}
        earlier = current_results(
            result for result in self._repository.all(ImportedResult) if result.tournament == event
        )

        plan = ImportPlan()
        rounds: list[int] = []
        for number, results in sorted(by_round.items()):
            documents = [_as_document(result, event, number, seats) for result in results]
            if number not in own_rounds and not any(document.is_played for document in documents):
                continue  # It has been neither paired here nor played.

            rounds.append(number)
            own_games = await self._own_games(own_rounds.get(number))
            recognised = plan.recognised
            comparison = RoundComparison(
                plan, own_games, earlier.get(number, ()), names, marks_forfeits=file.format == "trf"
            )
            for result, document in zip(results, documents, strict=True):
                comparison.add(document, result.location)
            if file.format == "trf" and plan.recognised - recognised < len(own_games):
                missing = len(own_games) - (plan.recognised - recognised)
                warnings.insert(0, f"round {number}: the file lacks {missing} of our {len(own_games)} pairings")

        seated = {seat.player for seat in seats_of(plan.documents)}
        new_players = [player for player in seating.unjournaled if player.id in seated and not self._is_known(player)]
        report = ResultsReport(
            rounds=tuple(rounds),
            assumed_round=assumed_round,
            agreed=plan.agreed,
            filled=tuple(plan.filled),
            added=len(plan.documents) - len(plan.replaced),
            replaced=tuple(plan.replaced),
            disagreements=tuple(plan.disagreements),
            new_players=tuple(player.name for player in new_players),
            questions=(),
            warnings=limit_warnings(warnings),
        )
        return plan, report

    async def _own_games(self, round_: Round | None) -> list[OwnGame]:
        pairings = [] if round_ is None else self._view.game_headers.pairings(round_.id)
        outcomes = await self._reader.outcomes({(pairing.board, pairing.game) for pairing in pairings if pairing.game})
        games: list[OwnGame] = []
        for pairing in pairings:
            outcome = outcomes.get((pairing.board, pairing.game or 0), GameOutcome())
            game = None
            if pairing.game and outcome.result == "*":
                game = await self._view.game(pairing.board, pairing.game)
            is_unfinished = game is not None and game.record.status != "finished"
            games.append(OwnGame(pairing, outcome, game.record if game and is_unfinished else None))
        return games

    def _is_known(self, player: Player) -> bool:
        return self._repository.get(Player, player.id) is not None


def _without_blanks(entrant: Entrant) -> Entrant:
    """A detail that the file lacks must not clear one that is known."""
    return Entrant.model_validate({name: value for name, value in entrant if value not in (None, "")})


def _open_questions(questions: Sequence[Question], answers: Answers) -> tuple[ResultQuestion, ...]:
    return tuple(
        ResultQuestion(entrant=question.row, name=question.name, candidates=question.candidates, hidden=question.hidden)
        for question in questions
        if question.row not in answers
    )


def _latest_begun(rounds: Sequence[Round]) -> int:
    return max((round_.number for round_ in rounds if round_.started is not None), default=1)


def _as_document(result: FileResult, event: int, round_number: int, seats: Sequence[Seat]) -> ImportedResult:
    return ImportedResult(
        id=0,
        tournament=event,
        round=round_number,
        board=result.board,
        white=seats[result.white],
        black=None if result.black is None else seats[result.black],
        result=result.result,
        type=result.type,
        imported=0.0,
    )
