"""Chess and tree search compiled with Numba, so that self-play is not held to the speed of python-chess.

Read `rules.py` first, then `search.py`. `planes.py` is the compiled twin of `moves/mcts/planes.py`.
"""
