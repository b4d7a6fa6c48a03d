from tests.support.server import eventually, ok
from tests.support.standings import SWISS, import_results, points, trf


def test_results_and_clocks_pass_through_a_broadcaster(split):
    split.set_up(time_control="90+30")
    split.round([("Abel, Ann", "Dunn, Dee")])
    ok(split.staff.patch("/api/boards/1/games/1/clocks", json={"white": 60, "paused": True}))
    current = eventually(lambda: split.board(1, split.public)["clocks"]["current"])
    assert current == {"white": 60, "black": 5430, "paused": True}

    import_results(split, trf(SWISS))
    eventually(lambda: points(split.public)["Abel, Ann"] == 2.5)
    assert ok(split.staff.get("/api/events/1.trf")).text.count("\n001 ") == 5
