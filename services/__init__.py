"""The programs: this package wires cameras, models, games and the broadcast together, and owns all storage.

Read `server.py` first, for `boardcast serve`, then `app.py`, which `serve` shares with the Redis roles in `cluster/`.
A frame passes through `cameras/`, `pipeline/`, `boards/` and `storage/`, in that order.
`uploads/` reads the files that staff hand in, `cli/` has the commands, and `api.py` the public Python functions.
"""
