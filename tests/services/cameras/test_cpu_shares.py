"""The boards' turns on the cores, in simulated time."""

import heapq
import random

import pytest
from boardcast.services.cameras.cpu_shares import CpuScheduler, RecentUse

READING = 0.01
SEARCH = 0.5


class SimulatedBoard(RecentUse):
    """Takes turns of `cost` seconds, and rests for `rest` seconds after each."""

    def __init__(self, cost, rest):
        super().__init__()
        self.cost = cost
        self.rest = rest
        self.waits = []


def simulate(boards, cores=2, seconds=60, warm_up=10):
    """Note each board's waits after the warm-up, and return the most turns that ran at once."""
    now = 0.0
    scheduler = CpuScheduler(cores, lambda: now)
    events = [(number / 1000, number) for number in range(len(boards))]
    waiting = {}
    running = set()
    most_running = 0
    while now < seconds:
        now, number = heapq.heappop(events)
        if number in running:
            running.remove(number)
            scheduler.release(boards[number])
            heapq.heappush(events, (now + boards[number].rest, number))
        else:
            waiting[number] = (now, scheduler.request(boards[number]))

        for number, (asked_at, has_begun) in list(waiting.items()):
            if has_begun.is_set():
                del waiting[number]
                running.add(number)
                heapq.heappush(events, (now + boards[number].cost, number))
                if now > warm_up:
                    boards[number].waits.append(now - asked_at)
        most_running = max(most_running, len(running))
        assert not waiting or len(running) >= cores, "a core is idle"
    return most_running


def test_cheap_boards_never_wait_for_a_search():
    cheap = [SimulatedBoard(READING, rest=0.3) for _ in range(8)]
    searching = [SimulatedBoard(SEARCH, rest=0) for _ in range(6)]
    simulate(searching + cheap)
    assert max(wait for board in cheap for wait in board.waits) <= 4 * READING
    assert min(len(board.waits) for board in searching) >= 20


def test_boards_that_want_more_than_there_is_get_equal_time_whatever_their_turns_cost():
    boards = [SimulatedBoard(cost, rest=0) for cost in (0.02, 0.02, 0.05, 0.05, 0.1, 0.1)]
    assert simulate(boards) == 2
    assert [len(board.waits) * board.cost for board in boards] == pytest.approx([50 * 2 / 6] * 6, rel=0.05)


def test_a_board_that_was_expensive_is_soon_as_good_as_any():
    searched, steady = RecentUse(), RecentUse()
    searched.add(10 * SEARCH, now=0)
    steady.add(READING, now=60)
    assert searched.at(60) < steady.at(60) < searched.at(10)


@pytest.mark.parametrize("seed", range(8))
def test_no_board_starves_and_turns_are_bounded(seed):
    rng = random.Random(seed)
    cores = rng.choice([2, 4])
    boards = [SimulatedBoard(rng.choice([0.02, 0.1, SEARCH, 2]), rng.choice([0, 0.1, 1])) for _ in range(12)]
    assert simulate(boards, cores, seconds=40) <= 2 * cores
    assert all(board.waits for board in boards)


def test_a_turn_that_fails_is_given_back():
    scheduler = CpuScheduler(1, lambda: 0.0)
    with pytest.raises(RuntimeError), scheduler.turn(RecentUse()):
        next_turn = scheduler.request(RecentUse())
        assert not next_turn.is_set()
        raise RuntimeError
    assert next_turn.is_set()
