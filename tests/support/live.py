"""What the tests of cameras, servers and pages share."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

import httpx
import pytest
from websockets.sync.client import connect

from benchmarks.rig import BOARDCAST, PATIENCE

SCHOLARS_MATE = ["e4", "e5", "Qh5", "Nc6", "Bc4", "Nf6", "Qxf7#"]
"""The moves of the clip that the `scholars` fixture gives."""
AFTER_NC6 = 125
"""A frame of it with four plies played and no hand in view."""


def require(program):
    if not shutil.which(program):
        (pytest.fail if os.getenv("CI") == "true" else pytest.skip)(f"needs {program} on PATH; scripts/test.py has it")


def boardcast(*arguments):
    command = [*BOARDCAST, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, encoding="utf-8", timeout=PATIENCE)


def client_of(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=PATIENCE)


def sans(record):
    return [ply["san"] for ply in record["plies"]] if record else []


class Listener:
    """A websocket client that keeps what it is sent."""

    def __init__(self, socket):
        self.socket, self.messages = socket, []

    def until(self, kind, **fields):
        deadline = time.monotonic() + PATIENCE  # The heartbeat would keep a plain timeout from ever running out.
        while True:
            self.messages.append(message := json.loads(self.socket.recv(deadline - time.monotonic())))
            if message["type"] == kind and all(message.get(name) == value for name, value in fields.items()):
                return message


@contextmanager
def listening(url, path="/ws"):
    with connect(f"{url.replace('http', 'ws')}{path}", proxy=None) as socket:
        yield Listener(socket)
