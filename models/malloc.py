"""Keeps glibc's malloc from holding on to memory that networks and pictures have used. Other systems need nothing."""

import ctypes
import os
import platform

_M_ARENA_MAX = -8
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def limit_malloc_arenas() -> None:
    """Allow one arena for each core. Call this before threads are started.

    By default threads get eight for each core, and each arena keeps as much as it has ever needed at once. With a
    thread for each board, memory then keeps creeping up.
    """
    if _GLIBC is not None:
        _GLIBC.mallopt(_M_ARENA_MAX, os.cpu_count() or 1)


def release_free_memory() -> None:
    """Give the free pages inside the arenas back to the system. It does not hold the GIL."""
    if _GLIBC is not None:
        _GLIBC.malloc_trim(0)
