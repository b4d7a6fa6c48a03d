"""Routes that compare a results file with the present event, and import it."""

import asyncio
import re
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request

from .....game.errors import BoardcastError
from ....pairings.results import ResultsFile, read_results
from ....schemas.requests import MAX_ROUND
from ....schemas.standings import ResultsReport
from ....standings.importer import Answers, ResultImporter
from ..auth import Arbiter

RoundNumber = Annotated[
    int | None, Query(alias="round", ge=1, le=MAX_ROUND, description="For games with none. By default, the latest.")
]
AnswerTexts = Annotated[
    tuple[str, ...],
    Query(alias="answer", description="A question's `entrant`, a colon, and `keep:ID`, `rename:ID`, `new` or `later`."),
]
_ANSWER = re.compile(r"[0-9]{1,5}:(new|later|(keep|rename):[1-9][0-9]{0,8})")


def result_import_routes(importer: ResultImporter) -> APIRouter:
    routes = APIRouter(prefix="/api/results", tags=["Standings"])

    @routes.post("/preview")
    async def preview_results(
        request: Request, _: Arbiter, round_number: RoundNumber = None, answers: AnswerTexts = ()
    ) -> ResultsReport:
        """Compares the results in the body, which is a TRF, PGN, CSV or Excel file, with ours. Nothing is stored."""
        decided = _parse_answers(answers)
        return await importer.preview(await _read_body(request), round_number, decided)

    @routes.post("")
    async def import_results(
        request: Request, staff: Arbiter, round_number: RoundNumber = None, answers: AnswerTexts = ()
    ) -> ResultsReport:
        """Takes the results that we lack from the file in the body, and lists those that disagree with ours."""
        decided = _parse_answers(answers)
        return await importer.take(staff.name, await _read_body(request), round_number, decided)

    return routes


async def _read_body(request: Request) -> ResultsFile:
    try:
        return await asyncio.to_thread(read_results, await request.body())
    except BoardcastError as error:
        raise HTTPException(422, str(error)) from error


def _parse_answers(texts: tuple[str, ...]) -> Answers:
    answers: dict[int, dict[str, object]] = {}
    for text in texts:
        if not _ANSWER.fullmatch(text):
            raise HTTPException(422, "each answer must be written like 3:keep:17, 3:rename:17, 3:new or 3:later")
        entrant, choice, *player = text.split(":")
        if player:
            answers[int(entrant)] = {"player": int(player[0]), "rename": choice == "rename"}
        else:
            answers[int(entrant)] = {"player": "new"} if choice == "new" else {}
    return answers
