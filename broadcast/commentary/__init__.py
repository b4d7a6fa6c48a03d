"""What a stream shows, and the commentator's desk that directs it. Nothing here changes a record or is stored.

Read `desk` first: each audience has one, which knows only that audience's hub. `featured` ranks the boards and chooses
one, `news` words the reasons and keeps the feed, and `variation` plays moves beyond a game. `video` serves the camera
overlay.
"""
