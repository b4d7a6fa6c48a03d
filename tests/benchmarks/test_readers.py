import asyncio
from threading import Barrier

import readers
import throughput
from boardcast.models.vision.choice import USUAL
from boardcast.models.vision.reader import Reader
from servers import RedisServer


def test_every_precision_writes_the_game_that_full_precision_does(shared_data):
    entrants = readers.enter(["half", "int8", "distilled"], USUAL)
    readers.follow(shared_data / "games" / "nandovm_italian", entrants, USUAL)
    assert [(one.same, one.exact) for one in entrants] == [(1, 1)] * 4


def test_every_view_in_redis_becomes_a_reading():
    load = throughput.Load(throughput.demo_shots(1), boards=3, seconds=0)
    with RedisServer() as redis:
        run = asyncio.run(throughput.measure(redis.url, Reader(), load, Barrier(1)))
    assert run.readings == 3 and run.ended > run.began
