"""Trains the tree search's network: a supervised start, then rounds of self-play.

Read `run.py` first, then `rounds.py` and `game_generation.py`, which plays on the fast rules in `compiled`.
`run_folder.py` names the files that let a run resume.
"""
