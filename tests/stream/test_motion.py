import numpy as np
from boardcast.stream.motion import MotionGate

BOARD = np.repeat(np.where(np.indices((8, 8)).sum(0) % 2, 0.3, 0.7).ravel(), 48).reshape(64, 48)


def painted(*squares, shade=0.05):
    patches = BOARD.copy()
    patches[list(squares)] = shade
    return patches


def read_frames(frames, interval=0.1):
    """The frames that the gate lets through, by number, each with its moving squares."""
    gate = MotionGate()
    rng = np.random.default_rng(0)
    read = {}
    for number, frame in enumerate(frames):
        patches = frame + rng.normal(0, 0.004, frame.shape)
        moving = gate.admit(number * interval, patches)
        if moving is not None:
            gate.mark_read(number * interval, patches)
            read[number] = np.flatnonzero(moving).tolist()
    return read


def test_a_still_board_is_read_only_now_and_then():
    assert 10 <= len(read_frames([BOARD] * 600)) <= 20


def test_a_change_is_read_on_the_first_frame_after_it_comes_to_rest():
    read = read_frames([BOARD] * 50 + [painted(number) for number in range(10)] + [painted(36)] * 5)
    assert [number for number in read if 50 <= number <= 61] == [61]


def test_a_hand_that_keeps_moving_hides_its_own_squares_only():
    waving = [painted(36, 52, number % 2) for number in range(10)]
    read = read_frames([BOARD] * 50 + waving)
    assert read[51] == [0, 1]


def test_nothing_is_read_while_a_hand_is_making_its_move():
    arm = [painted(*range(32, 36), 36 + number % 2) for number in range(8)]
    read = read_frames([BOARD] * 50 + arm + [painted(36, 52)] * 3)
    assert [number for number in read if number >= 50] == [59]


def test_a_move_beside_a_hand_that_never_rests_is_read_within_a_second_or_so():
    read = read_frames([BOARD] * 50 + [painted(9, 10, number % 2) for number in range(13)])
    assert [squares for number, squares in read.items() if number >= 50] == [[0, 1]]


def test_a_reading_that_was_lost_opens_the_gate_again_and_one_that_was_sure_spares_a_recheck():
    def next_read(give_feedback):
        gate = MotionGate()
        gate.mark_read(0.0, BOARD)
        give_feedback(gate)
        return next(tenths for tenths in range(1, 50) if gate.admit(tenths / 10, BOARD) is not None)

    feedbacks = [MotionGate.mark_unread, lambda gate: gate.mark_certain(-1.0), lambda gate: gate.mark_certain(0.0)]
    assert list(map(next_read, feedbacks)) == [1, 5, 20]


def test_a_change_of_exposure_is_no_change():
    steady, dimmed = read_frames([BOARD] * 100), read_frames([BOARD] * 50 + [BOARD * 0.6] * 50)
    assert dimmed.keys() == steady.keys()


def test_every_frame_of_a_time_lapse_is_read_whole():
    assert read_frames([painted(number) for number in range(5)], interval=2.0) == {n: [] for n in range(5)}


def test_a_board_comes_to_rest_even_if_its_frames_are_far_apart():
    gate = MotionGate()
    at_rest = []
    for time, patches in enumerate([BOARD, BOARD, painted(36), painted(36)]):
        gate.admit(time, patches)
        gate.mark_read(time, patches)
        at_rest.append(gate.is_at_rest)
    assert at_rest == [False, True, False, True]
