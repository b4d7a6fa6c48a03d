"""An arbiter's changes to a game, as pure functions from a record and a command to events.

Read `commands` first, for what can be asked, then `apply`. `move_parser` reads typed moves, `splice` replaces plies
in the middle of a game, and `undo` reverses an earlier change. `fill` enters moves that were never seen, `other_line`
swaps a doubt's two lines, and `regroup` splits and joins games.
"""
