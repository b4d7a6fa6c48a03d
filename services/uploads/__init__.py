"""Videos, photos and PGN files that staff upload, from their first byte to their games in the archive.

Read `queue.py` first. It keeps the uploads in `spool.py`'s folders, has `child.py` read each in a process of its own,
and stores the games with `importer.py`. `routes.py` is the API, and `schemas.py` the data.
"""
