"""A finished game's review, as data and as text. Nothing here runs a model.

Read `report.py` first. It makes a `Review` for two ratings from a `GameAnalysis`, which `analysis.py` defines and which
depends on the moves alone. `judgement.py` and `accuracy.py` score the moves, `turning_points.py` picks the lessons,
`sentences.py` and `material.py` word them, and `annotated_pgn.py` writes it all as PGN.
"""
