import math

from benchmarks.load.viewers import WALL_PATH, move_latencies
from benchmarks.support.crowd import Crowd
from benchmarks.support.scripted_games import Workload
from benchmarks.support.scripted_server import scripted_server
from tests.support.processes import wait_for


def test_every_scripted_move_and_its_advice_reach_the_viewers():
    """The load benchmarks patch the server from inside, so a change there can break them and nothing else."""
    workload = Workload(boards=2, rate=20, played=4, to_play=2, archived=4)
    with scripted_server(workload) as server, Crowd(server.port) as crowd, server.staff() as staff:
        crowd.join(["/ws", WALL_PATH])
        viewers = crowd.viewers.values()
        start = server.play()

        def all_moves_arrived():
            crowd.listen_until_quiet(0)
            return all(math.inf not in move_latencies(viewer, workload, start) for viewer in viewers)

        def advice_arrived():
            crowd.listen_until_quiet(0)
            return any(message.type == "advice" for viewer in viewers for _, message in viewer.messages())

        wait_for(all_moves_arrived, "the moves")
        wait_for(advice_arrived, "advice")
        assert [len(move_latencies(viewer, workload, start)) for viewer in viewers] == [4, 4]
        assert [viewer.count_gaps() for viewer in viewers] == [0, 0]
        _headings, *games = staff.get("/api/archive.csv").text.splitlines()
        assert len(games) == workload.archived + workload.boards
