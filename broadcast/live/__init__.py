"""What each audience, the public or the staff, sees of the games, and how that reaches its viewers.

Read `log_view` first: it passes stored events through the `delay` into a `hub`. The hub builds messages with
`serializer`, and sends them through `channels` to each `viewer`, or offers them for `polling`. Other code follows a
hub with `Hub.subscribe` and the `hub_events`. `view` and `archive_view` are the base classes of every view.
`embargo` withholds advice, `lineup` decides what a board shows between games, and `pacing` limits the time that
requests take.
"""
