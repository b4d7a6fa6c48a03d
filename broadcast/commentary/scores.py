"""Adds up a player's points in an event, from the results that one audience has seen."""

from functools import partial

from ..live.archive_view import ArchiveView
from ..schemas.commentary import EventScore, PlayerScores
from ..schemas.documents import Seat

_POINTS = {"1-0": (1.0, 0.0), "0-1": (0.0, 1.0), "1/2-1/2": (0.5, 0.5), "0-0": (0.0, 0.0)}
"""White's and Black's, by result."""


async def scores_of_game(view: ArchiveView, board: int, game: int) -> PlayerScores:
    """The present scores of a game's two players in its event."""
    pairing = view.game_headers.pairing(board, game)
    round_ = view.game_headers.round_of(pairing)
    if pairing is None or round_ is None:
        return PlayerScores()
    white = await _event_score(view, round_.tournament, pairing.white)
    black = await _event_score(view, round_.tournament, pairing.black)
    return PlayerScores(white=white, black=black)


async def _event_score(view: ArchiveView, event: int, seat: Seat | None) -> EventScore | None:
    if seat is None:
        return None

    points = []
    for round_ in view.game_headers.rounds(event):
        for pairing in view.game_headers.pairings(round_.id):
            players = [None if side is None else side.player for side in (pairing.white, pairing.black)]
            if pairing.game is None or seat.player not in players:
                continue
            game = await view.pacer.run(partial(view.game, pairing.board, pairing.game))
            if game is not None and game.record.result in _POINTS:
                points.append(_POINTS[game.record.result][players.index(seat.player)])
    return EventScore(points=sum(points), games=len(points))
