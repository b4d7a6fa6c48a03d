"""Boardcast's roles as real processes on loopback, around a real Redis. Each can be killed, stopped and started again.

with Cluster(folder) as cluster:
    cluster.add("store"), cluster.add("worker"), cluster.add("ingest", "--camera", address), cluster.add("broadcast")
    cluster.wait()
    cluster.staff().get("/api/console")
"""

import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

import httpx
from rig import BOARDCAST, PATIENCE, free_port, wait_for
from servers import RedisServer

START_PATIENCE = 3 * PATIENCE
"""A dozen processes may be starting at once."""


class Role:
    """One `boardcast` command. It keeps its port when it is started again."""

    def __init__(self, command: str, *arguments: object, environment: Mapping[str, str]) -> None:
        self.command, self.port = command, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.said: list[tuple[float, str]] = []
        """Each line of output in all its lives, with the Unix time."""
        self._arguments = [*BOARDCAST, command, *map(str, arguments), "--host", "127.0.0.1", "--port", str(self.port)]
        self._environment = {**os.environ, **environment}
        self.start()

    def start(self) -> None:
        """Its output goes through a pipe, and so is heard even while it can write no file."""
        self._born = len(self.said)
        self.child = child = subprocess.Popen(
            self._arguments,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        self._listening = threading.Thread(target=self._listen, args=(child,), daemon=True)
        self._listening.start()

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()

    def stop(self) -> None:
        self.child.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self.child.send_signal(signal.SIGCONT)

    def end(self) -> int:
        """As a service manager does. Returns its exit status."""
        self.child.terminate()
        self.resume()
        return self.child.wait(PATIENCE)

    @property
    def output(self) -> str:
        """Since it was last started."""
        return "\n".join(line for _, line in self.said[self._born :])

    @property
    def name(self) -> str:
        """As the store knows it."""
        return wait_for(lambda: re.search(r"(\S+) has joined the store", self.output), f"the {self.command}'s name")[1]

    def is_healthy(self) -> bool:
        """Raises RuntimeError if it has ended."""
        if self.child.poll() is not None:
            self._listening.join(1)
            raise RuntimeError(f"the {self.command} ended with status {self.child.returncode}:\n{self.output}")
        with suppress(httpx.TransportError):
            return _http.get(f"{self.url}/healthz").is_success
        return False

    def wait(self) -> None:
        """Until it is healthy."""
        deadline = time.monotonic() + START_PATIENCE
        while not self.is_healthy():
            if time.monotonic() > deadline:
                raise TimeoutError(f"the {self.command} is not healthy:\n{self.output}")
            time.sleep(0.2)

    def _listen(self, child: subprocess.Popen[str]) -> None:
        assert child.stdout
        with child.stdout:
            self.said.extend((time.time(), line.rstrip()) for line in child.stdout)


class Cluster:
    """Leaving its block kills all that it started."""

    def __init__(self, folder: Path) -> None:
        self.data = folder / "data"
        self.roles: list[Role] = []
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self.redis = self._stack.enter_context(RedisServer())
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def add(self, command: str, *arguments: object, redis: bool = True, **environment: str) -> Role:
        """Starts it, and does not wait. The store is given its data folder."""
        if command == "store":
            arguments = (*arguments, "--data", self.data, "--lichess", "http://127.0.0.1:9")
        if redis:
            environment["BOARDCAST_REDIS"] = self.redis.url
        self.roles.append(role := Role(command, *arguments, environment=environment))
        self._stack.callback(role.kill)
        return role

    def all(self, command: str) -> list[Role]:
        return [role for role in self.roles if role.command == command]

    def holder(self, command: str, what: str) -> Role:
        """The role that the store last gave `board 3` or `camera 3` to."""
        name = self.all("store")[0].output.rpartition(f"{what} goes to ")[2].split()[0]
        return next(role for role in self.all(command) if role.child.poll() is None and role.name == name)

    def wait(self) -> None:
        """Until all are healthy."""
        for role in self.roles:
            role.wait()

    @property
    def token(self) -> str:
        """The organiser's."""
        return (self.data / "token").read_text().strip()

    def staff(self, through: Role | None = None) -> httpx.Client:
        """The organiser's client of a broadcaster, by default the first."""
        url, headers = (through or self.all("broadcast")[0]).url, {"Authorization": f"Bearer {self.token}"}
        client = httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=PATIENCE, verify=False)
        return self._stack.enter_context(client)

    def transcript(self, since: float = 0.0) -> str:
        """What all have said, in order, with the seconds from `since`."""
        lines = ((at, f"{role.command}:{role.port} {line}") for role in self.roles for at, line in role.said)
        return "\n".join(f"{at - since:6.1f} {line}" for at, line in sorted(lines, key=lambda x: x[0]) if at >= since)


_http = httpx.Client(trust_env=False, timeout=5, verify=False, limits=httpx.Limits(max_keepalive_connections=0))
