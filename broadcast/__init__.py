"""Everything between the stored games and the people who run or watch an event.

Start with `schemas`, which has the data types. `tournament` keeps the players, rounds and tokens,
and `pairings` imports pairings files. `live` applies the delay and sends each change to viewers,
`queries` searches and reports, `lichess` pushes rounds to Lichess, and `replication` copies a view
to another process. `api` serves all this over HTTP and websockets, and `web` has the pages. A
loop that grows with the boards or the archive goes through `slices`.

This package opens no camera and no database. `services` supplies both, through the interfaces in
`tournament.ports`, `tournament.repository` and `schemas.stored_game`.
"""
