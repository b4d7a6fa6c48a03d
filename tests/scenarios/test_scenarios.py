"""Everything that a game must survive, each through simulated readings and through rendered pictures.

A scenario's expectation is written out in full, and is first checked against what was staged.
"""

from collections.abc import Callable
from dataclasses import dataclass

import chess
import pytest
from boardcast.game.events import Revised, StatusChanged, fold
from boardcast.game.tracking.tracker import Tracker
from boardcast.models.synthetic.film.builder import FilmBuilder
from boardcast.models.synthetic.film.frames import frames
from boardcast.models.synthetic.film.gestures import MoveStyle
from boardcast.models.synthetic.film.readings import readings
from boardcast.models.synthetic.film.scene_props import black_on_black, club_props, coloured, dark_square_on_the_right
from boardcast.models.synthetic.film.timeline import CameraShot, LightState
from boardcast.services.pipeline.board_pipeline import BoardPipeline
from boardcast.stream.frame import Frame

SIZE = (448, 336)
RATE = 5
TYPICAL_SET = 0.8

ITALIAN = "r1bqk2r/pppp1ppp/2n2n2/2b1p3/2B1P3/3P1N2/PPP2PPP/RNBQK2R w KQkq - 1 5"
OPEN_FILES = "r4rk1/pp3ppp/2n2n2/8/8/2N2N2/PP3PPP/R4RK1 w - - 0 15"
PAWN_RACE = "8/1P4k1/6p1/8/8/6P1/1p4K1/8 w - - 0 50"
KINGS_NEAR = "8/p4pp1/3k4/8/8/4K3/P4PP1/8 w - - 0 40"
CHESS960_START = "bqnbrkrn/pppppppp/8/8/8/8/PPPPPPPP/BQNBRKRN w KQkq - 0 1"
MOVES_DURING_OUTAGE = "Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5 Bb3 d6"
OPENING = "e4 e5 Nf3 Nc6"


@dataclass(frozen=True)
class Game:
    plies: str
    """SAN, with `gap` for a gap and `illegal:g1g3` for an illegal move."""
    status: str = "playing"
    result: str = "*"


@dataclass(frozen=True)
class Scenario:
    act: Callable[[FilmBuilder], object]
    games: Game | list[Game]
    fen: str | None = None
    fen_known: bool = True
    """Whether the tracker is given `fen`."""
    chess960: bool = False
    setting: dict | None = None
    """Arguments for the stage."""
    notice: str | None = None
    """Words in a notice. Without them, no notice may raise a doubt."""
    attention: str | None = None
    """The square that a call for attention must name."""
    revised: bool = False
    doubts: range = range(0)
    """The plies that may be doubted."""
    must_doubt: bool = False
    problem: str | None = None

    @property
    def expected(self):
        return self.games if isinstance(self.games, list) else [self.games]

    def film(self):
        start = chess.Board(self.fen or chess.STARTING_FEN, chess960=self.chess960)
        stage = FilmBuilder(start, think=1.0, pace=0.6, **(self.setting or {})).wait(0.6)
        self.act(stage)
        return stage.film()


def plain(moves, status="playing", result="*", **options):
    return Scenario(lambda s: s.play(moves), Game(moves, status, result), **options)


def styled(fen, moves, style, reply=""):
    return Scenario(lambda s: s.play(moves, style).play(reply), Game(f"{moves} {reply}".strip()), fen)


def midway(disturbance, **options):
    """Something that comes between two pairs of opening moves, and changes nothing."""
    return Scenario(lambda s: disturbance(s.play("e4 e5").wait(1)).play("Nf3 Nc6"), Game(OPENING), **options)


def taken_back(line, then):
    count = len(line.split())
    return Scenario(
        lambda s: s.play(f"e4 {line}").take_back(count).play(then), Game(f"e4 {then}"), revised=True, doubts=range(1, 2)
    )


def signalled(result):
    """The first king's step, to the centre, is a legal move, and the hand goes away after it."""
    return Scenario(
        lambda s: s.play("g3 g6").kings_to_centre(result, pause=1.0).wait(4),
        Game("g3 g6", "finished", result),
        KINGS_NEAR,
    )


SCENARIOS = {
    # Hands and heads
    "hand hovers": midway(lambda s: s.hover("d4", 1.5)),
    "hand rests on a corner": midway(lambda s: s.rest_hand("h1"), notice="a last move may be missing"),
    "head over the board": Scenario(
        lambda s: s.play("e4").lean_over("e7").play("e5").wait(1).sit_back().play("Nf3"),
        Game("e4 e5 Nf3"),
        setting={"shot": CameraShot(elevation=80)},
    ),
    "piece held and put back": midway(lambda s: s.hold("b1", over="c3", seconds=1.5)),
    "pieces adjusted": midway(lambda s: s.adjust("e4 d1")),
    "rook slid through a square": styled(OPEN_FILES, "Rae1", MoveStyle(slide=2), "h6"),
    "rook let go half-way": styled(OPEN_FILES, "Rae1", MoveStyle(slide=2, let_go=True), "h6"),
    "capture, taker first": styled(ITALIAN, "Nxe5 Nxe5", MoveStyle()),
    "capture, victim first": styled(ITALIAN, "Nxe5 Nxe5", MoveStyle(other_first=True, pause=1.5)),
    "castling, king first": styled(ITALIAN, "O-O", MoveStyle(pause=8), "d6"),
    "castling, rook first": styled(ITALIAN, "O-O", MoveStyle(other_first=True, pause=8), "d6"),
    "en passant": styled("4k3/pp1p4/8/4P3/8/8/PP6/4K3 b - - 0 30", "d5 exd6", MoveStyle(pause=1.5), "Kd7"),
    "promotion": styled(PAWN_RACE, "b8=Q", MoveStyle(pause=1.5), "Kf6"),
    "under-promotion": plain("b8=N b1=R Nc6 Rb5", fen=PAWN_RACE, doubts=range(1, 2)),
    "pawn stands for a queen": styled(PAWN_RACE, "b8=Q", MoveStyle(promote_with="pawn"), "Kh7 Qe5 Kh6 Qe7"),
    "upturned rook stands for a queen": styled(
        PAWN_RACE, "b8=Q", MoveStyle(promote_with="upturned rook"), "Kh7 Qe5 Kh6 Qe7"
    ),
    # Speed, and going back
    "blitz": Scenario(lambda s: s.blitz("e4 d5 exd5 Qxd5 Nc3 Qa5"), Game("e4 d5 exd5 Qxd5 Nc3 Qa5"), doubts=range(6)),
    "two plies missed": Scenario(
        lambda s: s.play("e4").unseen("e5 Nf3").play("Nc6"), Game(OPENING), doubts=range(1, 3)
    ),
    "six plies missed": Scenario(
        lambda s: s.play("e4").unseen("d5 exd5 Qxd5 Nc3 Qxg2 Bxg2").play("c6"),
        Game("e4 d5 exd5 Qxd5 Nc3 Qxg2 Bxg2 c6"),
        doubts=range(1, 7),
    ),
    "one ply taken back": taken_back("f6", "e5 Nf3"),
    "two plies taken back": taken_back("Nf6 Nc3", "c5 Nf3"),
    "three plies taken back": taken_back("d5 exd5 Qxd5", "e6 d4"),
    "retreats and a repetition": plain("Nf3 Nf6 Ng1 Ng8 e4 e5"),
    "deep rewind": Scenario(
        lambda s: s.play("e4 e5 Nf3 Nc6 Bb5").analyse(4, "c5 c3", pause=1), Game("e4 e5 Nf3 Nc6 Bb5", "result_needed")
    ),
    # The camera and the room
    "board knocked": midway(lambda s: s.knock_board(0.4, -0.3, 4)),
    "board turned": midway(lambda s: s.turn_board(90, 0.6)),
    "camera knocked": midway(lambda s: s.knock_camera(0.08, -0.04, 3)),
    "camera turned": midway(lambda s: s.turn_camera(roll=180, seconds=0.6)),
    "light changes": midway(lambda s: s.relight(LightState(level=0.3, warmth=0.3, swing=120))),
    "camera sideways": plain("e4 e5 Nf3", setting={"shot": CameraShot(roll=90)}),
    "camera upside down": plain("e4 e5 Nf3", setting={"shot": CameraShot(roll=180)}),
    "camera overhead": plain("e4 e5 Nf3", setting={"shot": CameraShot(elevation=88, azimuth=180)}),
    "mirrored picture": plain(OPENING, setting={"shot": CameraShot(mirrored=True)}, notice="mirrored"),
    "dark square on the right": plain(
        OPENING, setting={"props": dark_square_on_the_right(club_props())}, notice="set up"
    ),
    "tiny board": Scenario(
        lambda s: s.play("e4 e5"), [], setting={"shot": CameraShot(70, fill=0.29)}, problem="too small"
    ),
    "camera gone ten minutes": Scenario(
        lambda s: s.play("e4 e5").outage(MOVES_DURING_OUTAGE).play("c3 O-O"),
        Game("e4 e5 gap c3 O-O"),
        doubts=range(2, 3),
    ),
    "camera replaced": Scenario(
        lambda s: s.play("e4 e5").outage(MOVES_DURING_OUTAGE, shot=CameraShot(65, -60)).play("c3 O-O"),
        Game("e4 e5 gap c3 O-O"),
        doubts=range(2, 3),
    ),
    "camera replaced between moves": midway(lambda s: s.outage("", shot=CameraShot(65, -60))),
    # Odd sets
    "coloured pieces": plain(OPENING, setting={"props": coloured(club_props(3))}),
    "black on black": plain("e4 e5 Nf3 Nf6", setting={"props": black_on_black(club_props(1))}),
    "unusual shapes": plain(OPENING, setting={"props": club_props(2, "regence")}),
    "dim room": plain(OPENING, setting={"light": LightState(level=0.05, warmth=0.3)}),
    "very low camera": plain(OPENING, setting={"shot": CameraShot(elevation=22, azimuth=82)}),
    # Beginnings
    "joined in the opening": plain("O-O d6 c3 a6", fen=ITALIAN, fen_known=False, notice="joined"),
    "joined mid-game": plain("Rfe1 h6 a3 Rad8", fen=OPEN_FILES, fen_known=False, notice="joined"),
    "Chess960": plain("e4 e5 Ng3 Nd6", fen=CHESS960_START, fen_known=False, chess960=True),
    "Chess960 castling": plain("O-O e5 e4", fen=CHESS960_START, chess960=True),
    "pieces being set up": Scenario(lambda s: s.set_up().play("d4 d5"), Game("d4 d5"), setting={"empty": True}),
    "reset with colours swapped": Scenario(
        lambda s: s.play("e4 e5 Nf3 Nc6 Bb5").set_up(swap_colours=True).play("d4 d5"),
        [Game("e4 e5 Nf3 Nc6 Bb5", "result_needed"), Game("d4 d5")],
    ),
    "two games in one video": Scenario(
        lambda s: s.play("f3 e5 g4 Qh4#").wait(2).set_up().play("c4 c5"),
        [Game("f3 e5 g4 Qh4#", "finished", "0-1"), Game("c4 c5")],
    ),
    # Endings
    "mate": plain("Kh8 Ra8#", "finished", "1-0", fen="6k1/R7/6K1/8/8/8/5PP1/8 b - - 0 60"),
    "stalemate": plain("Kh8 Qf7", "finished", "1/2-1/2", fen="6k1/8/6K1/8/8/5Q2/6PP/8 b - - 0 60"),
    "insufficient material": plain("Rd4+ Kxd4", "finished", "1/2-1/2", fen="3r4/6k1/8/8/4K3/8/8/5B2 b - - 0 60"),
    "seventy-five moves": plain("Ra2 Rh7", "finished", "1/2-1/2", fen="4k2r/8/8/8/8/8/8/R3K3 w - - 148 120"),
    "fivefold repetition": plain(" ".join(["Kf3 Ke6 Ke3 Kd6"] * 4), "finished", "1/2-1/2", fen=KINGS_NEAR),
    "kings signal a win for White": signalled("1-0"),
    "kings signal a win for Black": signalled("0-1"),
    "kings signal a draw": signalled("1/2-1/2"),
    "analysis after resignation": Scenario(
        lambda s: s.play("e4 e5 Qh5 g6 Qxe5+").wait(5).analyse(4, "c5 Nf3 d6"),
        Game("e4 e5 Qh5 g6 Qxe5+", "result_needed"),
    ),
    "analysis after mate": Scenario(
        lambda s: s.play("e4 f6 d4 g5 Qh5#").wait(5).analyse(4, "c5 c3"), Game("e4 f6 d4 g5 Qh5#", "finished", "1-0")
    ),
    "board cleared": Scenario(lambda s: s.play("g3 g6").wait(2).clear(), Game("g3 g6", "result_needed"), KINGS_NEAR),
    # Illegal moves
    "illegal move left standing": Scenario(
        lambda s: s.play("e4 e5").illegal("g1g3").wait(8), Game("e4 e5", "needs_attention"), attention="g3"
    ),
    "illegal move put back": midway(lambda s: s.illegal("g1g3", stands=False, noticed_after=8), attention="g3"),
    "play goes on after an illegal move": Scenario(
        lambda s: s.play("e4 e5").illegal("g1g3").wait(8).play("Nc6 Bc4 d6"),
        Game("e4 e5 illegal:g1g3 Nc6 Bc4 d6"),
        attention="g3",
        doubts=range(2, 3),
    ),
    "missed plies in an unknown order": Scenario(
        lambda s: s.play("e4 e5").unseen("Nf3 Nc6 Bc4 Bc5").play("c3"),
        Game("e4 e5 Nf3 Nc6 Bc4 Bc5 c3"),
        doubts=range(2, 6),
        must_doubt=True,
    ),
}
every_scenario = pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=list(SCENARIOS))


def written(plies):
    return " ".join({"move": ply.san, "gap": "gap", "illegal": f"illegal:{ply.uci}"}[ply.kind] for ply in plies)


def placement(fen):
    return fen.split()[0]


def check(scenario, film, events):
    records = fold(events)
    if scenario.must_doubt:  # any order may be written, so long as it is doubted
        (record,) = records
        (true,) = film.games
        assert sorted(written(record.plies).split()) == sorted(scenario.games.plies.split())
        assert placement(record.fen) == placement(true.plies[-1].fen)
        assert all(record.plies[index].inferred for index in scenario.doubts[:-1])
        assert any(record.plies[index].doubt for index in scenario.doubts)
    else:
        assert [Game(written(record.plies), record.status, record.result) for record in records] == scenario.expected
        for record, true in zip(records, film.games, strict=False):
            assert (placement(record.start_fen), record.chess960) == (placement(true.start_fen), true.chess960)
            assert placement(record.fen) == placement(true.plies[len(record.plies) - 1].fen)
    for record in records:
        assert [ply.doubt for index, ply in enumerate(record.plies) if ply.doubt and index not in scenario.doubts] == []
    notices = [notice for record in records for notice in record.notices]
    if scenario.notice:
        assert any(scenario.notice in notice.text for notice in notices), notices
    elif not scenario.doubts:
        assert [notice.text for notice in notices if notice.doubt] == []
    calls = [event.reason for event in events if isinstance(event, StatusChanged) and event.status == "needs_attention"]
    if scenario.attention:
        assert any(scenario.attention in reason for reason in calls), calls
    if scenario.revised:
        assert any(isinstance(event, Revised) and event.index == 1 for event in events)
    return records


@every_scenario
def test_the_staging_is_what_is_expected(scenario):
    staged = [Game(written(game.plies), game.status, game.result) for game in scenario.film().games]
    if scenario.problem:
        assert staged, "there must be a game to miss"
    elif scenario.expected[0].status == "needs_attention":
        assert staged[0].plies.startswith(f"{scenario.games.plies} illegal:")
    else:
        assert staged == scenario.expected


@every_scenario
def test_through_readings(scenario):
    film = scenario.film()
    tracker = Tracker(
        chess.Board(scenario.fen, chess960=scenario.chess960) if scenario.fen and scenario.fen_known else None
    )
    seen = readings(film, difficulty=TYPICAL_SET, size=SIZE)
    events = [event for reading in seen for event in tracker.see(reading).events]
    check(scenario, film, events + tracker.finish().events)


@every_scenario
def test_through_pictures(scenario):
    film = scenario.film()
    pipeline = BoardPipeline(fen=scenario.fen if scenario.fen_known else None)
    updates = [pipeline.see(Frame(image, time)) for image, time in frames(film, SIZE, RATE)]
    problem = pipeline.problem
    updates.append(pipeline.finish())
    records = check(scenario, film, [event for update in updates for event in update.events])
    assert scenario.problem in (problem or "") if scenario.problem else problem is None
    pictures = {key for update in updates for key in update.pictures}
    for record, true in zip(records, film.games, strict=False):
        for index, (ply, played) in enumerate(zip(record.plies, true.plies, strict=False)):
            assert ply.picture in pictures
            if index not in scenario.doubts:  # it is timed neither before the last move nor after the next
                earliest = true.plies[index - 1].clear_at if index else 0
                latest = true.plies[index + 1].clear_at if index + 1 < len(true.plies) else film.timeline.end
                assert earliest <= ply.time <= latest, played.san
