"""Reviews and the static site, for the server and for the commands. `game/review` says what a review is.

Read `queue.py` first: it has a server's games analysed in the background, and `cache.py` keeps the results.
`files.py` reviews a PGN or a video with no server, and `publish.py` writes a data folder's site.
"""
