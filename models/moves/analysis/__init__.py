"""Combines move models and an engine into advice: suggestions, evaluations and traps.

Read `analyzer.py` first. A server runs it in another process: `pool.py` starts `child.py`, and the
two speak `protocol.py`. `registry.py` opens models by name, and `uci_server.py` plays as an engine.
`game_analysis.py` goes through a whole game, for its review.
"""
