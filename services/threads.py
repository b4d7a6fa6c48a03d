"""For commands that follow boards."""

import os


def leave_cores_to_boards() -> None:
    """Boards run side by side already, and a library's pool only spins between their small jobs.

    Call it before NumPy is imported.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import cv2

    cv2.setNumThreads(1)
