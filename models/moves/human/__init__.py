"""The move model `human`, which predicts the moves of people of a given rating.

Read `model.py` first. `transformer.py` ranks the moves, and `heads.py` corrects that with the features from
`features.py`, which `tactics.py` computes. `mate_term.py` then favours the forced mates that `mates.py` finds.
"""
