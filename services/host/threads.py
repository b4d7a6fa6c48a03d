"""Limits the thread pools of numerical libraries, for the commands that follow boards."""

import os

from ...models.malloc import limit_malloc_arenas


def limit_library_threads() -> None:
    """Make OpenBLAS and OpenCV single-threaded, and limit malloc's arenas. Call this before NumPy is imported.

    Boards already run in parallel, and a library's thread pool would only waste CPU between their small jobs.
    """
    limit_malloc_arenas()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import cv2

    cv2.setNumThreads(1)
