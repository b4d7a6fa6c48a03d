"""Install Boardcast into .venv and run its demo: python3 scripts/demo.py [options of `boardcast demo`]"""

import sys

from environment import BIN, hand_over, install

if __name__ == "__main__":
    install()
    hand_over([BIN / "boardcast", "demo", *sys.argv[1:]])
