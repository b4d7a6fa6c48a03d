"""Running the configured cameras, and giving each board its part of a camera's picture.

Read `manager.py` first: it starts and stops cameras as their documents change. `camera_boards.py` is one running
camera, `board_feed.py` one board's frames from it, and `camera_source.py` turns those into the board's moves.
`cpu_shares.py` decides which board works next. To add a kind of camera, see `stream/sources/`.
"""
