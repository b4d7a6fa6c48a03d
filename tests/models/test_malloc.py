import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has these arenas")


def test_many_threads_share_one_arena_for_each_core():
    script = """
import ctypes, os, threading
from boardcast.models.malloc import limit_malloc_arenas

os.cpu_count = lambda: 2
limit_malloc_arenas()
together = threading.Barrier(13)
for _ in range(12):
    threading.Thread(target=lambda: (bytearray(5000), together.wait())).start()
together.wait()
ctypes.CDLL(None).malloc_stats()
"""
    report = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    assert report.count("Arena ") == 2
