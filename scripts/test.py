"""Set up all that the tests need and run them: python3 scripts/test.py [pytest's arguments]

Python packages go into .venv, and programs that the machine lacks into .cache.
"""

import os
import sys

from environment import PYTHON, ROOT, hand_over, install
from programs import provide

# A file's tests stay together, since they share servers and renders.
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]

if __name__ == "__main__":
    install("dev", "train")
    folders = provide()
    os.chdir(ROOT)
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the workers already fill the cores
    hand_over([PYTHON, "-m", "pytest", *IN_PARALLEL, *sys.argv[1:]], folders)
