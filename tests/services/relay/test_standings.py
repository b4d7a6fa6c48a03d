"""A public broadcaster works out the standings itself, from what the hall's public may see."""

from boardcast.services.relay.url import KEY_VARIABLE

from tests.support.clocks import ShiftedClocks
from tests.support.relays import KEY, PublicServer, RelayRecorder
from tests.support.server import eventually, ok, running_server
from tests.support.standings import SWISS, import_results, points, standings, trf


def test_imported_results_are_relayed_once_due_and_without_hidden_players(tmp_path, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    clocks = ShiftedClocks(monkeypatch)
    with (
        PublicServer(tmp_path / "public") as public,
        RelayRecorder(public.port) as tap,
        running_server(tmp_path, relays=[tap.address], model="none") as venue,
    ):
        venue.set_up(delay_minutes=0.25)
        venue.round([("Abel, Ann", "Dunn, Dee")])
        import_results(venue, trf(SWISS))
        (cole,) = ok(venue.staff.get("/api/players?search=Cole"))
        ok(venue.staff.patch(f"/api/players/{cole['id']}", json={"alias": "Knight Owl"}))
        venue.set_up(name="All sent")
        eventually(lambda: standings(public.client)["event"]["name"] == "All sent")
        assert points(public.client) == {"Abel, Ann": 0, "Dunn, Dee": 0}
        assert [word for word in ("imported_result", "Bell", "1-0") if word in tap.text()] == []

        clocks.later(0.3)
        eventually(lambda: points(public.client).get("Abel, Ann") == 2.5)
        assert standings(public.client) == standings(venue.public)
        assert [word for word in ("Cole", "400103", ":1800") if word in tap.text()] == []
        assert public.client.get("/api/events/1.trf").status_code == 401
