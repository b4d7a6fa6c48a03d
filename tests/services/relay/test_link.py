import asyncio
import random

import pytest
from boardcast.broadcast.webserver import MAX_INCOMING_MESSAGE
from boardcast.services.relay import link
from boardcast.services.relay.link import INWARD, Beat, Broken, Link
from boardcast.services.tasks import in_background


def looped():
    frames = asyncio.Queue()
    return Link(frames.put, frames.get), frames


def test_lines_of_any_length_cross_in_frames_that_a_viewer_might_send():
    chance = random.Random(0)
    sent = [chance.randbytes(chance.choice([1, 500, 20_000])).hex().encode() for _ in range(20)]

    async def scenario():
        wire, frames = looped()
        await wire.say(Beat(), after=sent)
        assert max(map(len, frames._queue)) == MAX_INCOMING_MESSAGE
        lines = wire.lines()
        assert [await anext(lines) for _ in sent] == sent
        assert INWARD.validate_json(await anext(lines)) == Beat()

    asyncio.run(scenario())


def test_silence_noise_and_an_endless_line_break_it_but_humming_does_not(monkeypatch):
    for name, value in {"SILENCE": 0.01, "BEAT": 0, "MAX_LINE": 100}.items():
        monkeypatch.setattr(link, name, value)

    async def scenario():
        (silent, _), (noisy, frames), (endless, _), (humming, _) = (looped() for _ in range(4))
        await frames.put(b"GET / HTTP/1.1")
        await endless._write(b"x" * 101)
        for wire, cause in ((silent, "silent"), (noisy, "unreadable"), (endless, "unreadable")):
            with pytest.raises(Broken, match=cause):
                await anext(wire.lines())
        monkeypatch.setattr(link, "SILENCE", 60)
        async with in_background(humming.hum()):
            first = asyncio.ensure_future(anext(humming.lines()))
            await asyncio.sleep(0.01)
            await humming.say(Beat())
            assert INWARD.validate_json(await first) == Beat()

    asyncio.run(scenario())
