"""Every way to spoil a film, the games that it suits, and what a right record of it is."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks.spoiled import camera, obstacles, timeline
from benchmarks.spoiled.film import SpoiledFilm
from benchmarks.spoiled.verdict import Expectation


@dataclass(frozen=True)
class SpoilKind:
    spoilers: tuple[Callable[[SpoiledFilm], None], ...]
    expects: Expectation
    min_stills: int
    needs_high_camera: bool
    """Positions can be staged only where pieces do not lean over other squares."""
    needs_sequel: bool


def kind(
    *spoilers: Callable[[SpoiledFilm], None],
    expects: Expectation = "game",
    min_stills: int = 9,
    high: bool = False,
    sequel: bool = False,
) -> SpoilKind:
    return SpoilKind(spoilers, expects, min_stills, high, sequel)


_wobble = partial(camera.shake, squares=0.08, degrees=0.3, hertz=(1.0, 2.2))
_150_kbit = partial(camera.compress, bit_rate=150_000)
_analysis = partial(kind, expects="game_or_doubt", min_stills=18, high=True)

KINDS = {
    "clean": kind(),
    "handheld": kind(partial(camera.shake, squares=0.5, degrees=2.5, hertz=(0.1, 0.8))),
    "wobble": kind(_wobble),
    "bumps": kind(camera.bumps),
    "hunting": kind(camera.hunting),
    "flicker": kind(camera.flicker),
    "barrel": kind(camera.barrel),
    "fisheye": kind(camera.fisheye),
    "row_out": kind(partial(camera.row_out, squares=1.0), expects="off_picture"),
    "half_row_out": kind(partial(camera.row_out, squares=0.5), expects="off_picture"),
    "corner_out": kind(camera.corner_out),
    "150_kbit": kind(_150_kbit),
    "corrupt": kind(partial(camera.compress, bit_rate=400_000, corrupt_share=0.04)),
    "smeared": kind(obstacles.hand_moves, camera.smear),
    "night": kind(camera.night),
    "glare": kind(camera.glare),
    "spectator": kind(obstacles.spectator),
    "hand_moves": kind(obstacles.hand_moves),
    "hand_rests": kind(obstacles.hand_rests),
    "clock": kind(partial(obstacles.cover_corner, thing="clock")),
    "cup": kind(partial(obstacles.cover_corner, thing="cup")),
    "scoresheet": kind(partial(obstacles.cover_corner, thing="scoresheet")),
    "neighbour": kind(obstacles.neighbour),
    "diagram": kind(partial(obstacles.diagram, share=0.38)),
    "diagram_large": kind(partial(obstacles.diagram, share=0.55)),
    "cut_to_studio": kind(partial(timeline.cutaways, to="studio"), min_stills=14),
    "cut_to_board": kind(partial(timeline.cutaways, to="board"), min_stills=14),
    "cut_to_diagram": kind(partial(timeline.cutaways, to="diagram"), min_stills=14),
    "blitz": kind(partial(timeline.blitz, hands=False)),
    "blitz_hands": kind(partial(timeline.blitz, hands=True)),
    "timelapse": kind(timeline.timelapse),
    "slideshow": kind(timeline.slideshow),
    "join": kind(partial(timeline.late_start, low=10, high=24), min_stills=24),
    "join_early": kind(partial(timeline.late_start, low=3, high=6), min_stills=14),
    "left_out": kind(timeline.leave_out, min_stills=28),
    "outage": kind(partial(timeline.outage, picture="none"), min_stills=24),
    "outage_black": kind(partial(timeline.outage, picture="black"), min_stills=24),
    "outage_frozen": kind(partial(timeline.outage, picture="frozen"), min_stills=24),
    "outage_short": kind(partial(timeline.outage, picture="none", low=8, high=12, seconds=8), min_stills=24),
    "outage_at_end": kind(partial(timeline.outage, picture="black", at_end=True), min_stills=24),
    "takeback": kind(timeline.takeback, min_stills=14, high=True),
    "analysis_2_3": _analysis(partial(timeline.analysis, low=2, high=3, stepwise=True)),
    "analysis_4_10": _analysis(partial(timeline.analysis, low=4, high=10, stepwise=True)),
    "analysis_jump": _analysis(partial(timeline.analysis, low=4, high=10, stepwise=False)),
    "second_game": kind(partial(timeline.second_game, first=0), sequel=True),
    "second_game_hasty": kind(partial(timeline.second_game, first=2), sequel=True),
    "cut_into_game": kind(timeline.cut_into_game, sequel=True),
    "hidden_at_end": kind(obstacles.hidden_at_end),
    "quick_reset": kind(timeline.quick_reset),
    "hall": kind(obstacles.hand_moves, _wobble, camera.flicker, _150_kbit),
}

FIXED_KINDS = {
    "without_21_to_27": kind(partial(timeline.leave_out, stills=range(21, 28))),
    "without_29_to_35": kind(partial(timeline.leave_out, stills=range(29, 36))),
    "without_35_to_41": kind(partial(timeline.leave_out, stills=range(35, 42))),
    "cut_into_butler_game15": kind(partial(timeline.cut_into_game, sequel="butler_game15", first=12)),
}
"""Kinds that are never drawn at random. Each is for a case that was once recorded wrongly."""
