"""One audience's desk: its ranking of the boards, its feed, the board on air and the commentator's analysis."""

import math
import time

from ...game.errors import BoardcastError
from ...game.record import Record
from ..live.hub import Hub
from ..schemas.commentary import AnalysisForm, DeskAnalysis, DeskReport, NewsKind, OnAir, RankedBoard
from ..schemas.messages import BoardState, LegalMove
from .featured import FeaturedBoardChooser
from .news import NewsFeed
from .reasons import divided_text, position_text, result_text, time_troubles, trap_ahead
from .variation import with_variation

RANKING_INTERVAL = 1.0
"""Seconds for which a ranking serves all who ask."""
ANALYSIS_TIMEOUT = 90.0
"""Seconds without word from a commentator after which overlays return to live. A hidden tab asks once a minute."""
BLUNDER_PLIES = 2
"""For how many half-moves a blunder is its board's reason."""
MAX_FEED = 60


class Desk:
    """Directs one audience's overlays. It reads only that audience's hub. Use it on the event loop."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._chooser = FeaturedBoardChooser()
        self._news = NewsFeed(hub)
        self._analysis: DeskAnalysis | None = None
        self._ranked_at = -math.inf
        self._attended_at = -math.inf
        """When a commentator was last heard from."""

    def on_air(self) -> OnAir:
        """What overlays should show now."""
        now = time.time()
        analysis = self.mirrored_analysis()
        featured = self._chooser.featured
        if time.monotonic() - self._ranked_at >= RANKING_INTERVAL or featured.board not in self._hub.shown:
            self._ranked_at = time.monotonic()
            is_on_air = analysis is not None and analysis.board == featured.board
            featured = self._chooser.choose(self._hub.boards(lean=True), now, may_cut=not is_on_air)

        reason = None if featured.board is None else self._reason(self._hub.board_state(featured.board), now)[1]
        return OnAir(**dict(featured), reason=reason, held=self._chooser.is_held, analysis=analysis, now=now)

    def report(self, public: Hub) -> DeskReport:
        """All that a commentator's desk shows. Asking for it keeps the analysis on air."""
        on_air = self.on_air()
        self._attended_at = time.monotonic()
        states = {state.board: state for state in self._hub.boards(lean=True)}
        self._news.update(states.values(), on_air.now)

        ranked = []
        for board in self._chooser.ranked(states):
            kind, reason = self._reason(states[board], on_air.now)
            game = self._hub.latest_game(board)
            is_embargoed = game is not None and public.is_embargoed(board, game)
            ranked.append(RankedBoard(board=board, reason=reason, kind=kind, is_embargoed=is_embargoed))

        current = [board for board, state in states.items() if not state.lineup.is_outdated]
        feed = sorted((item for board in current for item in self._news.items(board)), key=lambda item: item.time)
        latest_first = tuple(reversed(feed[-MAX_FEED:]))
        return DeskReport(featured=on_air, analysis=self._analysis, boards=tuple(ranked), feed=latest_first)

    def take(self, board: int, *, hold: bool) -> None:
        """Cut to a board. Raises BoardcastError if it is not listed."""
        if board not in self._hub.shown:
            raise BoardcastError(f"there is no board {board}")
        self._chooser.take(board, time.time(), hold=hold)

    def analyse(self, form: AnalysisForm) -> None:
        """Have overlays mirror a position. Raises BoardcastError unless it follows from a game on a board."""
        record = self._game_up_to(form.board, form.game, form.ply)
        if record is None:
            raise BoardcastError(f"board {form.board} does not show game {form.game} with {form.ply} half-moves")

        plies = with_variation(record, form.moves).plies[form.ply :]
        moves = tuple(LegalMove(uci=ply.uci, san=ply.san, fen=ply.fen) for ply in plies)
        self._analysis = DeskAnalysis(
            board=form.board, game=form.game, ply=form.ply, start_fen=record.fen, moves=moves, arrows=form.arrows
        )
        self._attended_at = time.monotonic()
        if self.mirrored_analysis() is not None:
            self._chooser.cancel_cut_from(form.board, time.time())

    def end_analysis(self) -> None:
        self._analysis = None

    def mirrored_analysis(self) -> DeskAnalysis | None:
        """The analysis, unless this audience must wait for the game's advice: a variation could help a player too."""
        analysis = self._analysis
        if analysis is None:
            return None

        record = self._game_up_to(analysis.board, analysis.game, analysis.ply)
        is_abandoned = time.monotonic() - self._attended_at > ANALYSIS_TIMEOUT
        if is_abandoned or record is None or record.fen != analysis.start_fen:
            self._analysis = None
            return None

        game = self._hub.latest_game(analysis.board)
        if game is None or self._hub.is_embargoed(analysis.board, game):
            return None
        positions = [analysis.start_fen, *(move.fen for move in analysis.moves)]
        return None if any(fen in self._hub.in_play for fen in positions) else analysis

    def _game_up_to(self, board: int, game: int, ply: int) -> Record | None:
        """The start of the game that a board shows. None if it shows another, or this audience has seen less of it."""
        latest = self._hub.latest_game(board)
        if latest is None or latest.record.game != game or ply > len(latest.record.plies):
            return None
        return latest.record.model_copy(update={"plies": latest.record.plies[:ply]})

    def _reason(self, state: BoardState, now: float) -> tuple[NewsKind | None, str]:
        """The most urgent thing to say about a board, and its kind."""
        record = state.record
        prefix = f"Board {state.board}: "
        if record is None or state.lineup.is_outdated:
            return None, prefix + position_text(state)
        if record.status == "finished":
            return "result", prefix + result_text(record)
        if record.status != "playing" or not record.plies:
            return None, prefix + position_text(state)

        for item in reversed(self._news.items(state.board)):
            if item.kind == "blunder" and len(record.plies) - item.ply < BLUNDER_PLIES:
                return "blunder", item.text
        trap = None if state.advice is None else trap_ahead(state.advice)
        if trap is not None:
            return "trap", prefix + trap.text
        troubles = time_troubles(state, now)
        if troubles:
            return "time_trouble", prefix + troubles[0].text
        divided = None if state.advice is None else divided_text(state.advice)
        return None, prefix + (divided or position_text(state))


def is_analysed(analysis: DeskAnalysis | None, board: int, game: int, ply: int | None, after: str) -> bool:
    """Whether an analysis is of exactly this variation. `after` has its UCI moves, separated by spaces."""
    if analysis is None or (analysis.board, analysis.game, analysis.ply) != (board, game, ply):
        return False
    return after.split() == [move.uci for move in analysis.moves]
