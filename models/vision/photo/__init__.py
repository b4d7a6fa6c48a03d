"""Reads one photo to a FEN, where there is no game to say what to expect.

Start with `read.py`. It gathers evidence with `augmentation.py`, and `position.py` combines that
with `prior.py`. `confidence.py` says how sure each square is, and `annotate.py` draws the result.
"""
