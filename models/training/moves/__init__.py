"""Trains the human move model on rated games: its trunk, nudges, heads and mate term.

Read `trainer.py` first. `rated_games.py` reads the games, for the other move models too.
"""
