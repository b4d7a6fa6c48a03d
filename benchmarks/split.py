"""A board followed as an ingest and a worker follow it, with no Redis: shots go as bytes, and verdicts come late."""

from collections import deque
from collections.abc import Iterable, Iterator

from boardcast.game.reading import Reading
from boardcast.models.vision.choice import USUAL, Vision
from boardcast.models.vision.judge import judge
from boardcast.models.vision.shot import Shot, Verdict
from boardcast.services.lookout import Lookout
from boardcast.stream.frame import Frame


def readings_apart(frames: Iterable[Frame], late: float, vision: Vision = USUAL) -> Iterator[Reading]:
    """Each verdict reaches the lookout `late` seconds after its shot."""
    lookout, verdicts = Lookout(vision), deque[Verdict]()
    reader, pieces = lookout.watcher.reader, vision.piece_reader()
    for frame in frames:
        while verdicts and verdicts[0].time + late <= frame.time:
            lookout.steer(verdicts.popleft())
        if aimed := lookout.aim(frame):
            shot = Shot.from_bytes(aimed.to_bytes())
            reading, verdict = judge(reader, shot, reader.read(shot.view), pieces)
            verdicts.append(Verdict.from_bytes(verdict.to_bytes()))
            if reading:
                yield reading
