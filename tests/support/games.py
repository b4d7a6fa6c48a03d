"""Small made-up games, pictures and videos."""

from fractions import Fraction

import av
import chess
import cv2
import numpy as np
from boardcast.game.events import GameStarted, MovePlayed
from boardcast.game.record import Ply
from boardcast.game.tracking.tracker import Tracker


def jpeg(shade, width=64):
    return cv2.imencode(".jpg", np.full((48, width, 3), shade, np.uint8))[1].tobytes()


def plies_of(moves, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    plies = []
    for san in moves.split():
        plies.append(Ply(uci=board.push_san(san).uci(), san=san, fen=board.fen(), elapsed=4.0, picture=f"after-{san}"))
    return plies


def events_of(moves, game=1):
    played = [MovePlayed(game=game, index=index, ply=ply) for index, ply in enumerate(plies_of(moves))]
    return [GameStarted(game=game, start_fen=chess.STARTING_FEN), *played]


def write_video(path, seconds=4, rate=25, codec="libx264", options=None, rotation=0, audio_seconds=0):
    """Write dark noise, 96 wide and 64 high, with a white patch at the top left."""
    rng = np.random.default_rng(0)
    with av.open(f"file:{path}", "w", options=options) as output:
        stream = output.add_stream(codec, Fraction(rate), {"g": "12"})
        stream.width = 96
        stream.height = 64
        if rotation:
            stream.set_display_rotation(rotation)
        sound = output.add_stream("aac", 8000, layout="mono") if audio_seconds else None
        for _ in range(round(seconds * rate)):
            image = rng.integers(0, 90, (64, 96, 3), np.uint8)
            image[:16, :16] = 255
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        output.mux(stream.encode())
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * audio_seconds), np.float32), "fltp", "mono")
            silence.sample_rate = 8000
            silence.pts = 0
            output.mux(sound.encode(silence) + sound.encode())
    return path


def truncate_file(path, share, to=None):
    """Keep only the first `share` of a file's bytes, in place or in the file `to`."""
    content = path.read_bytes()
    target = path if to is None else to
    target.write_bytes(content[: int(len(content) * share)])
    return target


def note_takebacks(monkeypatch):
    """Return a dict that gets each tracker's `takebacks` as its footage ends, by the number of its game's plies."""
    noted = {}
    finish = Tracker.finish

    def finish_and_note(tracker, time):
        update = finish(tracker, time)
        noted[len(tracker.record.plies)] = tracker.takebacks
        return update

    monkeypatch.setattr(Tracker, "finish", finish_and_note)
    return noted
