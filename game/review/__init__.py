"""A finished game's review, as data and as text. Nothing here runs a model.

Read `judgement.py` first: it says what counts as an error.
"""
