from boardcast.services.roles.letters import Judged, Route
from boardcast.services.roles.spool import LAST_RETRY, MAX_VIEWS, WINDOW, Spool
from hypothesis import given
from hypothesis import strategies as st


def route(epoch=1, after=0.0, worker="one"):
    return Route(stint="s", worker=worker, epoch=epoch, after=after, ended=False)


def spooling():
    sent = []
    return Spool(1, lambda _, view: sent.append(view)), sent


@given(st.lists(st.sampled_from(["add", "add", "deliver", "lose", "unanswered", "tick"]), max_size=120))
def test_every_view_is_read_once_and_in_order_whatever_is_lost(steps):
    (spool, wire), read, added = spooling(), [], 0
    spool.follow(route())
    last = 0.0
    for step in [*steps, *["tick", *["deliver"] * 30] * 40]:
        if step == "add":
            spool.add(5.0, str(added).encode())  # Equal times must still be told apart.
            added += 1
        elif step == "tick":
            spool.tick(LAST_RETRY)
        elif wire:
            view = wire.pop(0)
            if step != "lose" and view.previous <= last < view.mark:
                read.append(int(view.shot))
                last = view.mark
            if step == "deliver":
                spool.acknowledge(Judged(board=1, epoch=1, through=last, spent=last))
    assert (read, len(spool), wire) == (list(range(added)), 0, [])


def test_only_a_window_is_on_its_way_and_a_new_epoch_gets_what_is_not_spent():
    spool, sent = spooling()
    spool.follow(route(worker=None))
    for second in range(1, 21):
        spool.add(second, b"view")
    assert sent == []
    spool.follow(route(2))
    assert [view.mark for view in sent] == list(range(1, WINDOW + 1))
    spool.acknowledge(Judged(board=1, epoch=1, through=20, spent=20))
    assert (len(spool), len(sent)) == (20, WINDOW)
    spool.acknowledge(Judged(board=1, epoch=2, through=6, spent=3))
    sent.clear()
    spool.follow(route(3, after=1))
    assert (sent[0].mark, sent[0].previous, sent[0].lost, sent[0].epoch) == (4, 0, 0, 3)


def test_an_overflow_drops_the_oldest_and_says_so():
    spool, sent = spooling()
    for second in range(1, MAX_VIEWS + 3):
        spool.add(second, b"view")
    spool.follow(route())
    assert (len(spool), sent[0].mark, sent[0].lost) == (MAX_VIEWS, 3, 2)
