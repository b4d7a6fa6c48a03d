"""What the hall's displays are told of each board. All of it is read from the public's hub, behind the delay."""

import json
from collections.abc import Callable
from importlib.metadata import version

from ...broadcast.audience import Audience
from ...broadcast.hub import Shown
from ...broadcast.messages import Sheet
from ...broadcast.taps import CameraShown, EventShown, Happening, Refreshed, StorageShown
from ...game.record import Record
from .link import BOARD_TOPICS, BOARDS, HEALTH

Fields = dict[str, object]


class Displays:
    """`retain` takes a topic and its text, or no text to clear it."""

    def __init__(self, public: Audience, retain: Callable[[str, str], None]) -> None:
        self._public, self._retain = public, retain
        self._release = version("boardcast")
        self._listed: set[int] = set()
        self._changed: set[int] = set()
        self._all_changed = True

    def notice(self, happening: Happening) -> None:
        """The hub's tap. It only takes note, so that no move waits for it."""
        if isinstance(happening, EventShown | CameraShown):
            self._changed.add(happening.board)
        elif isinstance(happening, Refreshed | StorageShown):
            self._all_changed = True

    def publish(self) -> None:
        hub, boards = self._public.hub, self._changed
        if self._all_changed:
            boards, self._listed = self._listed | hub.shown.keys(), set(hub.shown)
            health = {"online": True, "storing": hub.storing, "boards": sorted(hub.shown), "version": self._release}
            self._retain(HEALTH, _text({**health, "delay": self._public.delay}))
        self._changed, self._all_changed = set(), False
        for board in sorted(boards):
            topics = self._topics(hub.shown[board]) if board in hub.shown else {}
            for name in BOARD_TOPICS:
                self._retain(f"{BOARDS}/{board}/{name}", _text(topics[name]) if name in topics else "")

    def _topics(self, shown: Shown) -> dict[str, Fields]:
        board, game, camera = shown.number, shown.game, shown.camera.state
        if game is None:
            return {"status": {"board": board, "game": None, "status": "waiting", "result": "*", "camera": camera}}
        record, sheet = game.record, self._public.sheets.sheet_of(board, game)
        heading = {"board": board, "game": record.game}
        status = {"status": record.status, "result": record.result, "camera": camera, **_names(sheet)}
        return {
            "position": {**heading, "plies": len(record.plies), "fen": record.fen},
            "move": {**heading, "plies": len(record.plies), **_last_move(record)},
            "status": {**heading, **status},
        }


def _last_move(record: Record) -> Fields:
    """A display hears nothing of a topic that was cleared while it was away, so no move is said, not left unsaid."""
    if not record.plies:
        return {"uci": "", "san": "", "text": "", "clock": None, "settled": True}
    ply, count = record.plies[-1], len(record.plies)
    text = record.label(count - 1)
    return {"uci": ply.uci, "san": ply.san, "text": text, "clock": ply.clock, "settled": record.settled >= count}


def _names(sheet: Sheet) -> Fields:
    return {"round": sheet.round, "white": sheet.white and sheet.white.name, "black": sheet.black and sheet.black.name}


def _text(fields: Fields) -> str:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
