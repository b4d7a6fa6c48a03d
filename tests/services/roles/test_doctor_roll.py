from boardcast.services.doctor import servers
from boardcast.services.doctor.examination import Examination

from benchmarks.rig import PATIENCE
from tests.support.hall import eventually


def test_the_doctor_names_the_roles_that_are_alive_and_those_that_are_missing(split, monkeypatch):
    for name in ("PATIENCE", "ROLL_PATIENCE"):
        monkeypatch.setattr(servers, name, PATIENCE)

    def roles():
        return list(Examination(split.data, redis=split.redis.url).findings(["servers"]))[-1]

    assert (roles().verdict, roles().remedy) == (
        "fail",
        "Start `boardcast ingest`, `boardcast worker`, `boardcast advisor`.",
    )
    split.add_ingest()
    split.add_worker()
    eventually(lambda: roles().verdict == "warn")
    assert roles().figures == {"store": 1, "broadcast": 1, "ingest": 1, "worker": 1}
