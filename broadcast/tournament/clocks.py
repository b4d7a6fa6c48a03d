"""The arbiter's changes to a game's estimated clocks: setting them, adding time, and pausing them."""

from ...game.clock.estimate import clock_setting, clocks_of, periods_or_empty, seconds_left
from ...game.errors import BoardcastError
from ...game.events import ClocksSet, Event, apply
from ...game.record import ClockSetting, Record
from ..schemas.requests import ClocksForm
from ..schemas.stored_game import DatedRecord
from .game_headers import GameHeaders
from .ports import BoardControl
from .repository import GameEdit, Repository


class ClockEditor:
    """Carries out those changes, and enters each in the journal. Callers must hold the repository's lock."""

    def __init__(self, repository: Repository, headers: GameHeaders, boards: BoardControl) -> None:
        self._repository = repository
        self._headers = headers
        self._boards = boards

    async def change(self, who: str, board: int, game: DatedRecord, form: ClocksForm) -> None:
        """Change the clocks of a board's game in play. Raises BoardcastError if the change does not apply."""
        time_control = self._headers.sheet_of(board, game).time_control
        if not periods_or_empty(time_control):
            raise BoardcastError("clocks are estimated from the time control; set that in Settings first")

        before = game.record
        main = self._boards.main_game(board)
        if main is None or main.game != before.game or not before.is_open:
            raise BoardcastError("only the clocks of a game in play can be changed")

        setting = _setting_for(before, time_control, max(0.0, self._repository.now() - game.moved), form)
        earlier = [other for other in before.clock_settings if other.ply != setting.ply]
        event = ClocksSet(game=before.game, clock_settings=(*earlier, setting))

        def plan(record: Record) -> list[Event]:
            if (record.game, record.fen) != (before.game, before.fen):
                raise BoardcastError("a move was played just now; look at the clocks again")
            return [event]

        await self._boards.annotate(board, plan)
        edit = GameEdit(board=board, before=before, after=apply(before, event))
        await self._repository.change(who, _describe(form, setting), board=board, games=[edit])


def _setting_for(record: Record, time_control: str, thinking: float, form: ClocksForm) -> ClockSetting:
    clocks = clocks_of(record, time_control)
    white, black = (None, None) if clocks is None else seconds_left(record, clocks, thinking)
    white = white if form.white is None else form.white
    black = black if form.black is None else form.black
    if white is None or black is None:
        raise BoardcastError("the players' times are not known; set both clocks first")

    paused = clocks is not None and clocks.is_paused
    if form.paused is not None:
        paused = form.paused
    white = max(0.0, white + form.add_white)
    black = max(0.0, black + form.add_black)
    return clock_setting(record, white, black, thinking, paused=paused)


def _describe(form: ClocksForm, setting: ClockSetting) -> str:
    actions = {True: "Paused the clocks", False: "Started the clocks", None: "Set the clocks"}
    parts = [f"{actions[form.paused]}: White {_clock_text(setting.white)}", f"Black {_clock_text(setting.black)}"]
    for side, seconds in (("White", form.add_white), ("Black", form.add_black)):
        if seconds:
            parts.append(f"with {_clock_text(abs(seconds))} {'more' if seconds > 0 else 'less'} for {side}")
    return ", ".join(parts)


def _clock_text(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
