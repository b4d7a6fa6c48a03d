"""A public broadcaster in a thread, and a tap on the hall's link to it."""

import asyncio
import socket
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from boardcast.services.listener import Doors
from boardcast.services.relay.address import parse_relays
from boardcast.services.relay.public import PublicBroadcaster
from websockets.frames import Opcode
from websockets.server import ServerProtocol

from benchmarks.rig import PATIENCE
from tests.support.live import client_of

KEY = "relay-key-zq-0123456789"


class Public:
    def __init__(self, data, relays=()):
        self.data, self.port, self._relays = data, 0, relays

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        doors, stopping = Doors("127.0.0.1", self.port, self.data), threading.Event()
        with ExitStack() as stack:
            self.broadcaster = stack.enter_context(PublicBroadcaster(self.data, doors, parse_relays(self._relays)))
            running = stack.enter_context(ThreadPoolExecutor(1)).submit(asyncio.run, self.broadcaster.run(stopping))
            stack.callback(running.result, PATIENCE)
            stack.callback(stopping.set)
            self.url, self.port = doors.url, doors.listener.getsockname()[1]
            self.address, self.client = f"ws://127.0.0.1:{self.port}", stack.enter_context(client_of(self.url))
            self._stack = stack.pop_all()

    def stop(self):
        self._stack.close()

    def boards(self):
        return self.client.get("/api/boards").json()


class Tap:
    """Passes connections on to a port of this machine, and keeps every byte that the callers send."""

    def __init__(self, port):
        self.is_cut, self._port, self._calls, self._sockets = False, port, [], []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"ws://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def cut(self):
        """Until `is_cut` is cleared."""
        self.is_cut = True
        while self._sockets:
            with self._sockets.pop() as each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def text(self):
        """All that has crossed, unmasked and unpacked."""
        parts = []
        for call in self._calls:
            protocol, unpacker = ServerProtocol(), zlib.decompressobj()
            head, _, frames = bytes(call).partition(b"\r\n\r\n")
            if not frames:
                continue
            protocol.receive_data(head + b"\r\n\r\n")
            protocol.send_response(protocol.accept(*protocol.events_received()))
            protocol.receive_data(frames)
            parts.append(head)
            for frame in protocol.events_received():
                parts.append(unpacker.decompress(frame.data) if frame.opcode is Opcode.BINARY else bytes(frame.data))
        return b"".join(parts).decode(errors="replace")

    def _accept(self):
        with suppress(OSError):
            while caller := self._listener.accept()[0]:
                self._sockets.append(caller)
                if self.is_cut or (far := self._dial()) is None:
                    caller.close()
                    continue
                self._sockets.append(far)
                self._calls.append(call := bytearray())
                for ends in ((caller, far, call), (far, caller, bytearray())):
                    threading.Thread(target=_pump, args=ends, daemon=True).start()

    def _dial(self):
        with suppress(OSError):
            return socket.create_connection(("127.0.0.1", self._port))


def _pump(source, sink, kept):
    with suppress(OSError):
        while data := source.recv(65536):
            kept += data
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def assert_gapless(messages, last):
    """Each board's events follow its first snapshot one by one, up to `last`, and no later snapshot skips any."""
    seqs = {}
    for message in messages:
        for state in message["boards"] if message["type"] == "snapshot" else ():
            assert seqs.setdefault(state["board"], state["seq"]) == state["seq"]
        if "seq" in message:
            assert message["seq"] == seqs[message["board"]] + 1
            seqs[message["board"]] += 1
    assert seqs == last
