"""The move model `search`: a policy-value network under Monte Carlo tree search.

Read `model.py` first, and then `tree.py`, which is the search. `batch_search.py` runs the network
on the positions that `planes.py` encodes. `mate_search.py` proves short mates without it, and
`basic_mates.py` those of a lone queen or rook.
"""

from .model import SearchModel

__all__ = ["SearchModel"]
