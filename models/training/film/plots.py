"""Whole films drawn by chance: a real game's moves, a set, a camera, and a handful of things that go wrong."""

import random
from collections.abc import Callable
from dataclasses import dataclass

import chess

from . import props as wardrobe
from .gestures import Style
from .player import Player
from .props import Props
from .stage import PLAIN, Film, Stage
from .timeline import Light, Shot

MISHAPS_A_GAME = (2, 5)
QUIET_PLIES = 3
"""Ordinary plies between two mishaps, and at each end of a game."""


@dataclass(frozen=True)
class Plot:
    film: Film
    events: tuple[str, ...]
    """The names of all that was out of the ordinary."""


def random_plot(seed: int, moves: list[str], think: tuple[float, float] = (1.0, 8.0)) -> Plot:
    """A film of a game given in SAN. `think` bounds the seconds between moves."""
    return _Director(seed, moves, think).direct()


class _Director:
    def __init__(self, seed: int, moves: list[str], think: tuple[float, float]) -> None:
        self._rng, self._think = random.Random(seed), think
        self._events: dict[str, None] = {}
        self._player = Player(self._rng, moves)
        start = self._start()
        light = Light(level=self._rng.uniform(0.04, 0.1)) if self._happens("dim room", 0.08) else Light()
        props, shot, pace = self._props(seed), self._mounted(self._shot()), self._rng.uniform(0.7, 1.1)
        empty = start == chess.Board() and self._happens("setting up", 0.1)
        self._stage = Stage(start, props=props, shot=shot, light=light, pace=pace, seed=seed, empty=empty)
        if empty:
            self._stage.set_up()

    def direct(self) -> Plot:
        rng, player, mishaps = self._rng, self._player, self._mishaps()
        self._stage.wait(2)
        count = rng.randint(*MISHAPS_A_GAME)
        names = rng.choices(list(mishaps), [weight for weight, _ in mishaps.values()], k=count)
        # Counted in plies left. The real game cannot go on for long after an illegal move, so that comes late.
        due = sorted(rng.sample(range(2 * QUIET_PLIES, player.left - QUIET_PLIES), count), reverse=True)
        names = sorted(names, key=lambda name: name == "illegal move")
        for name, left in zip(names, due, strict=True):
            self._play_until(min(left, 14) if name == "illegal move" else left)
            if player.left >= 2 * QUIET_PLIES and not self._stage.board.is_game_over() and mishaps[name][1]():
                self._events[name] = None
            self._play_until(player.left - QUIET_PLIES)
            if any(track.last for track in (*self._stage.table.timeline.hands, *self._stage.table.timeline.heads)):
                self._stage.wait(1).sit_back()
        self._play_until(0)
        self._end()
        return Plot(self._stage.film(linger=6), tuple(self._events))

    def _happens(self, name: str, chance: float) -> bool:
        if happens := self._rng.random() < chance:
            self._events[name] = None
        return happens

    def _start(self) -> chess.Board:
        if self._happens("Chess960", 0.04):
            self._player.improvise()
            return chess.Board.from_chess960_pos(self._rng.choice([n for n in range(960) if n not in (518, 534)]))
        board = chess.Board()
        if self._player.left >= 70 and self._happens("joined mid-game", 0.12):
            for san in self._player.next(board, self._rng.randint(8, min(30, self._player.left - 60))).split():
                board.push_san(san)
        return board

    def _props(self, seed: int) -> Props:
        style = self._rng.choice(["staunton", "staunton", "staunton", "soviet"])
        if self._happens("unusual shapes", 0.15):
            style = self._rng.choice(["regence", "bulbous", "faceted"])
        props = wardrobe.random_props(seed, style)
        if self._happens("coloured pieces", 0.08):
            props = wardrobe.coloured(props)
        elif self._happens("black on black", 0.08):
            props = wardrobe.black_on_black(props)
        return wardrobe.dark_square_on_the_right(props) if self._happens("board set wrongly", 0.04) else props

    def _shot(self) -> Shot:
        rng = self._rng
        side, fill = rng.choice([-90, 90]), rng.uniform(0.68, 0.85)
        if self._happens("overhead camera", 0.25):
            return Shot(rng.uniform(78, 89), rng.randrange(4) * 90 + rng.gauss(0, 4), rng.uniform(15, 24), fill=fill)
        if self._happens("low camera", 0.13):
            return Shot(rng.uniform(22, 30), side + rng.gauss(0, 10), rng.uniform(14, 20), fill=fill)
        elevation = rng.uniform(32, 72)
        azimuth = rng.uniform(-180, 180) if elevation > 50 else side + rng.uniform(-35, 35)
        return Shot(elevation, azimuth, rng.uniform(14, 22), rng.gauss(0, 2), fill)

    def _mounted(self, shot: Shot) -> Shot:
        if self._happens("camera sideways or upside down", 0.08):
            shot = shot._replace(roll=shot.roll + self._rng.choice([-90, 90, 180]))
        # A mirror shows only in the squares' colours and the king's side, so it needs a board that is set up as usual.
        usual = not self._events.keys() & {"board set wrongly", "Chess960", "joined mid-game"}
        return shot._replace(mirrored=usual and self._happens("mirrored picture", 0.05))

    def _play_until(self, left: int) -> None:
        stage, (shortest, longest) = self._stage, self._think
        while self._player.left > max(left, 0) and (san := self._player.next(stage.board, 1)):
            stage.think = shortest + (longest - shortest) * self._rng.random() ** 3
            stage.play(san, self._style(stage.board.parse_san(san)))

    def _style(self, move: chess.Move) -> Style:
        rng, board = self._rng, self._stage.board
        other_first = rng.random() < 0.3
        if board.is_castling(move) and self._happens("castling with a pause", 0.15):
            return Style(other_first, pause=rng.uniform(2, 8))
        if move.promotion:
            if move.promotion == chess.QUEEN and self._happens("stand-in for a queen", 0.25):
                return Style(promote_with=rng.choice(("pawn", "upturned rook")))
            self._happens("promotion" if move.promotion == chess.QUEEN else "under-promotion", 1)
            return Style(other_first, pause=rng.choice([0, 0, 2]))
        if board.is_en_passant(move):
            self._happens("en passant", 1)
            return Style(other_first, pause=rng.choice([0, 1]))
        if board.is_capture(move):
            return Style(other_first, pause=1.5 if other_first and rng.random() < 0.1 else 0)
        slides = board.piece_type_at(move.from_square) in (chess.BISHOP, chess.ROOK, chess.QUEEN)
        if slides and chess.SquareSet.between(move.from_square, move.to_square) and self._happens("slid piece", 0.04):
            return Style(slide=rng.uniform(0.8, 3))
        return PLAIN

    def _mishaps(self) -> dict[str, tuple[float, Callable[[], object]]]:
        """Each one's weight, and what stages it. That returns something false if it cannot happen just now."""
        rng, stage, player, u = self._rng, self._stage, self._player, self._rng.uniform

        def run(count: int, act: Callable[[str], object]) -> object:
            return player.left > count + QUIET_PLIES and act(player.next(stage.board, count))

        def hold() -> object:
            move = rng.choice(list(stage.board.legal_moves))
            return stage.hold(chess.square_name(move.from_square), chess.square_name(move.to_square), u(1, 4))

        def take_back() -> object:
            line = player.sideline(stage.board, rng.choice([1, 1, 2, 2, 3]))
            return line and stage.play(line).take_back(len(line.split()), pause=u(0, 1))

        def illegal(stands: bool) -> object:
            return (uci := player.illegal(stage.board, stands)) and stage.illegal(uci, stands, u(3, 10))

        def relight() -> object:
            level = stage.table.timeline.light.last.level
            factor = u(0.25, 0.6) if level > 0.5 else u(2, 3.5)
            return stage.wait(1).relight(Light(min(1.2, level * factor), u(-0.3, 0.3), rng.choice([0, u(40, 180)])))

        def outage(shot: Callable[[], Shot | None]) -> object:
            mirrored = stage.table.timeline.shot.last.mirrored
            return not mirrored and run(rng.randint(10, 16), lambda moves: stage.outage(moves, shot=shot()))

        def anywhere() -> str:
            return rng.choice(chess.SQUARE_NAMES)

        def own() -> str:
            return chess.square_name(rng.choice(list(chess.SquareSet(stage.board.occupied_co[stage.board.turn]))))

        return {
            "hovering hand": (12, lambda: stage.hover(anywhere(), u(1, 4))),
            "held piece": (10, hold),
            "adjusted pieces": (12, lambda: stage.adjust(f"{own()} {own()}")),
            "resting hand": (8, lambda: stage.rest_hand(rng.choice(["a1", "h1", "a8", "h8"]))),
            "head over the board": (8, lambda: stage.lean_over(rng.choice("cdef") + rng.choice("1278"))),
            "blitz": (10, lambda: run(rng.randint(3, 10), stage.blitz)),
            "missed plies": (3, lambda: run(rng.choice([1, 1, 2, 2, 2, 2, 3, 4, 5, 6]), stage.unseen)),
            "takeback": (7, take_back),
            "illegal move": (2, lambda: illegal(True)),
            "illegal move put back": (2, lambda: illegal(False)),
            "board knocked": (6, lambda: stage.wait(1).knock_board(u(-0.4, 0.4), u(-0.4, 0.4), u(-5, 5))),
            "camera knocked": (5, lambda: stage.wait(1).knock_camera(u(-0.06, 0.06), u(-0.04, 0.04), u(-4, 4))),
            "board turned": (2, lambda: stage.wait(1).turn_board(rng.choice([90, 180, 180, -90]))),
            "camera turned": (2, lambda: stage.wait(1).turn_camera(azimuth=rng.choice([-1, 1]) * u(20, 50))),
            "light changed": (6, relight),
            "camera gone ten minutes": (2, lambda: outage(lambda: None)),
            "camera replaced": (2, lambda: outage(self._shot)),
        }

    def _end(self) -> None:
        rng, stage, player = self._rng, self._stage, self._player
        stage.wait(3).think = self._think[0]
        if stage.board.is_game_over():
            self._happens("ended by rule", 1)
        elif self._happens("kings to the centre", 0.3):
            stage.kings_to_centre(rng.choice(("1-0", "0-1", "1/2-1/2")), pause=rng.choice([0, 0, 1.5])).wait(6)
        elif len(stage.board.move_stack) >= 10 and self._happens("analysis afterwards", 0.25):
            back, earlier = rng.randint(4, 8), stage.board.copy()
            for _ in range(back):
                earlier.pop()
            stage.analyse(back, player.sideline(earlier, rng.randint(2, 5), stage.board.move_stack[-back]))
        if self._happens("board cleared", 0.1):
            stage.clear()
        elif self._happens("next game", 0.1):
            stage.set_up(swap_colours=rng.random() < 0.7).wait(3).play(player.opening(rng.randint(4, 8)))
