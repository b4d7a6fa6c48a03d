"""docker-compose.yml without an engine: each container's own command, files and health check, as a process here.

Only hosts, ports and paths are replaced. An address works only if it would in Docker: a service's name on the bridge,
and a published port on the host's network.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path

from benchmarks.rig import PATIENCE, Process, free_port
from tests.support.hall import eventually
from tests.support.live import require

ROOT = Path(__file__).parents[2]
PROGRAMS = "docker-compose redis-server redis-cli mosquitto mosquitto_passwd mosquitto_sub mediamtx wget"
BARE = {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
ADDRESS = re.compile(r"(?:(?P<host>[\w.]+):|(?<![\w.]))(?P<port>6379|1883|8554|9998|8000|8001)\b")
PATH = re.compile(r"(?<![\w/])/(tmp|data|backups|deploy)\b")
ENTRYPOINT = json.loads(re.search(r"^ENTRYPOINT (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1])


class Project:
    """A copy of the checkout's Compose files."""

    def __init__(self, folder):
        require("docker-compose")
        self.folder, self.env = folder, folder / ".env"
        shutil.copytree(ROOT / "deploy", folder / "deploy", ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "docker-compose.yml", folder)

    def make_passwords(self):
        subprocess.run([sys.executable, self.folder / "deploy" / "passwords.py"], check=True, capture_output=True)
        return dict(re.findall(r"^(\w+)=(\w+)$", self.env.read_text(), re.MULTILINE))

    def compose(self, *arguments):
        return subprocess.run(["docker-compose", *arguments], cwd=self.folder, env=BARE, capture_output=True, text=True)

    def services(self, *options):
        done = self.compose(*options, "config", "--format=json")
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout.replace("$$", "$"))["services"]


class Stack(ExitStack):
    """`containers` are named as Compose names them: worker-1, worker-2."""

    def __init__(self, project):
        super().__init__()
        for program in PROGRAMS.split():
            require(program)
        self.passwords, self.services, self.containers = project.make_passwords(), project.services(), {}
        self.folder, self._ports = project.folder, defaultdict(free_port)

    def up(self, *names, **scale):
        """These services, or all, each once those that it depends on are as it needs them. Waits for their health."""
        needs = {name: self.services[name].get("depends_on", {}) for name in names or self.services}
        for name in TopologicalSorter(needs).static_order():
            for other, need in needs[name].items():
                if need["condition"] == "service_healthy":
                    self.containers[f"{other}-1"].wait()
            for number in range(1, scale.get(name, 1) + 1):
                self.containers[f"{name}-{number}"] = container = Container(self, name, number)
                container.start()
        for container in self.containers.values():
            container.wait()

    def port(self, container, port):
        return self._ports[container, int(port)]

    def host_port(self, port):
        """What answers at this port of the host: a published one, or a container on the host's network."""
        for name, service in self.services.items():
            for each in service.get("ports", ()):
                if int(each["published"]) == int(port):
                    return self.port(f"{name}-1", each["target"])
        return self.port("host", port)


class Container:
    def __init__(self, stack, service, number):
        self.name, self._stack, self._service = f"{service}-{number}", stack, stack.services[service]
        self._root = stack.folder / self.name
        self._places = {path: self._root / path[1:] for path in self._service["tmpfs"]}
        for volume in self._service.get("volumes", ()):
            source = Path(volume["source"])
            if volume["type"] == "bind":
                self._places[volume["target"]] = shutil.copytree(source, self._root / source.name)
            else:
                self._places[volume["target"]] = stack.folder / "volumes" / source
        for place in self._places.values():
            place.mkdir(parents=True, exist_ok=True)
        for file in self._root.rglob("*.*"):
            file.write_text(self._local(file.read_text()))

    def start(self):
        entrypoint = self._service["entrypoint"] or (ENTRYPOINT if "build" in self._service else [])
        program, *arguments = [*entrypoint, *(self._service["command"] or ())]
        self.process = self._stack.enter_context(Process(*self._command(Path(program).name, *arguments)))

    def exec(self, *command):
        return subprocess.run(self._command(*command), capture_output=True, text=True, timeout=PATIENCE)

    def is_healthy(self):
        kind, *test = self._service["healthcheck"]["test"]
        return self.exec(*{"CMD": [], "CMD-SHELL": ["sh", "-c"]}[kind], *test).returncode == 0

    def wait(self):
        def is_ready():
            assert self.process.child.poll() is None, f"{self.name} ended:\n{self.log}"
            return self.is_healthy()

        eventually(is_ready)

    @property
    def log(self):
        return self.process.stdout + self.process.stderr

    def _command(self, *words):
        variables = BARE | {"HOME": self._places["/tmp"], "TMPDIR": self._places["/tmp"]}
        variables |= {name: self._local(value) for name, value in self._service["environment"].items()}
        return ["env", "-i", *(f"{name}={value}" for name, value in variables.items()), *map(self._local, words)]

    def _local(self, text):
        text = ADDRESS.sub(self._address, text.replace("0.0.0.0", "127.0.0.1"))
        return PATH.sub(lambda path: str(self._places[path[0]]), text)

    def _address(self, match):
        host, port, on_the_host = match["host"], match["port"], self._service.get("network_mode") == "host"
        if host in (None, "127.0.0.1"):
            local = self._stack.host_port(port) if on_the_host else self._stack.port(self.name, port)
        else:
            assert host in self._stack.services and not on_the_host, f"{self.name} cannot resolve {host}"
            local = self._stack.port(f"{host}-1", port)
        return f"127.0.0.1:{local}" if host else str(local)
