"""One copy of each vision network for all boards, which may run it at once."""

import threading
import zlib
from functools import lru_cache
from pathlib import Path

import onnxruntime

from ..runtime import open_network

MAX_NETWORKS = 8

_loading = threading.Lock()


def shared_network(path: Path) -> onnxruntime.InferenceSession:
    """A file that has been written anew is loaded anew."""
    with _loading:
        return _open_once(path, path.is_file() and path.stat().st_mtime_ns)


@lru_cache(MAX_NETWORKS)
def _open_once(path: Path, _written: int) -> onnxruntime.InferenceSession:
    return open_network(path)


def checksum(path: Path) -> str:
    return _checksum_once(path, path.stat().st_mtime_ns)


@lru_cache(MAX_NETWORKS)
def _checksum_once(path: Path, _written: int) -> str:
    return str(zlib.crc32(path.read_bytes()))
