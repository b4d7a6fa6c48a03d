from tests.support.live import sans
from tests.support.server import ok
from tests.support.uploads import UPLOADED, ended, send


def test_an_upload_passes_a_broadcaster_in_the_largest_parts_and_is_read_by_the_store(split):
    junk = send(split.staff, {"junk.mp4": bytes(range(256)) * 20_000}, part=4 * 1024**2)
    ok(split.staff.delete(f"/api/uploads/{junk}"))
    assert ended(split.staff, send(split.staff, {"a.pgn": b"1. e4 e5 2. d4 *"}, part=8))["games"] == [1]
    ok(split.staff.post(f"{UPLOADED}/1/split", json={"index": 2}))
    assert [sans(ok(split.public.get(f"{UPLOADED}/{game}"))) for game in (1, 2)] == [["e4", "e5"], ["d4"]]
