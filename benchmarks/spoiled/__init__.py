"""Real games' stills, made into videos and spoiled as a playing hall would spoil them.

Read `main.py` first, then `kinds.py`, which lists the ways to spoil a `film.py`. They are in `camera.py`,
`obstacles.py` and `timeline.py`. `cases.py` chooses and runs cases, and `verdict.py` scores them.
"""
