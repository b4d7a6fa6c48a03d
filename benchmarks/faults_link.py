"""A TCP link on loopback that can be cut."""

import socket
import threading
from contextlib import suppress
from typing import Self


class Link:
    """What comes to its `port` goes on to another."""

    def __init__(self, to: int, *, recording: bool = False) -> None:
        self.calls: list[bytearray] = []
        """If it is `recording`, what each caller has sent."""
        self._is_recording = recording
        self._to, self._listener = to, socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        self._ends = set[socket.socket]()
        self._lost = set[socket.socket]()
        self._is_cut = False

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        _hang_up(self._listener)
        self._listener.close()
        self.cut(silently=False)

    def cut(self, *, silently: bool) -> None:
        """Silently, as when a router restarts: nobody is told, and what was open never carries another byte."""
        self._is_cut = True
        for end in list(self._ends):
            self._lost.add(end) if silently else _hang_up(end)

    def mend(self) -> None:
        self._is_cut = False

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=(self._listener.accept()[0],), daemon=True).start()

    def _carry(self, near: socket.socket) -> None:
        if self._is_cut:  # A call that is never answered would fail once the link is back.
            return near.close()
        with near, suppress(OSError), socket.create_connection(("127.0.0.1", self._to)) as far:
            self._ends |= {near, far}
            (back := threading.Thread(target=self._copy, args=(far, near), daemon=True)).start()
            if self._is_recording:
                self.calls.append(sent := bytearray())
                self._copy(near, far, sent)
            else:
                self._copy(near, far)
            back.join()
            self._ends -= {near, far}
            self._lost -= {near, far}

    def _copy(self, source: socket.socket, sink: socket.socket, kept: bytearray | None = None) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                if source not in self._lost:
                    if kept is not None:
                        kept += data
                    sink.sendall(data)
        if source not in self._lost:
            _hang_up(sink)


def _hang_up(end: socket.socket) -> None:
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
