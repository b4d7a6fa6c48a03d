"""What one phone costs the server: python benchmarks/phone.py

Chromium runs the camera page over HTTPS, with the demo's game at 1280 x 720 for a camera.
It needs `chromium` on PATH, and a gigabyte of temporary space.
"""

import tempfile
import time
from importlib.resources import files
from pathlib import Path

import av
import chess.pgn
import httpx
from boardcast.services.server import Server
from rig import chromium, wait_for

DEMO = Path(str(files("boardcast.services") / "demo.mp4"))
LEAD_IN, LEAD_OUT = 6, 4
"""Seconds for which the first and last pictures are held."""


def write_clip(path: Path) -> Path:
    with av.open(DEMO) as demo, av.open(path, "w") as clip:
        source = demo.streams.video[0]
        rate = round(source.average_rate or 0)
        stream = clip.add_stream("rawvideo", rate)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = 1280, 720
        for index, frame in enumerate(demo.decode(source)):
            picture = frame.to_ndarray(width=stream.width, height=stream.height, format="yuv420p")
            for _ in range({0: LEAD_IN * rate, source.frames - 1: LEAD_OUT * rate}.get(index, 1)):
                clip.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="yuv420p")))
    return path


def main() -> None:
    with DEMO.with_suffix(".pgn").open() as file:
        played = [move.uci() for move in (chess.pgn.read_game(file) or chess.pgn.Game()).mainline_moves()]
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium(write_clip(Path(folder, "clip.y4m"))) as browser,
        Server(port=0, data=Path(folder, "data"), engine="none") as server,
        httpx.Client(
            base_url=server.url, headers={"Authorization": f"Bearer {server.token}"}, trust_env=False
        ) as staff,
    ):

        def finished() -> list[str] | None:
            time.sleep(1)
            record = staff.get("/api/boards").json()[0]["record"]
            return [ply["uci"] for ply in record["plies"]] if record and record["result"] != "*" else None

        staff.post("/api/cameras/phones", json={"last": 1}).raise_for_status()
        key = staff.get("/api/cameras").json()["cameras"][0]["key"]
        page = browser.new_page(ignore_https_errors=True)
        page.goto(f"{server.url.replace('http', 'https')}/camera#key={key}")
        page.get_by_role("status").get_by_text("well seen").wait_for()
        wall, cpu = time.monotonic(), time.process_time()
        seen = wait_for(finished, "the game to end")
        wall, cpu = time.monotonic() - wall, time.process_time() - cpu
    print(f"{len(seen)} plies in {wall:.0f} s, {'exact' if seen == played else 'WRONG'}; {cpu / wall:.2f} of a core")


if __name__ == "__main__":
    main()
