"""Turns a camera's readings into the events of a game. Read `tracker` first.

Each reading passes through these steps:

1. `adaptation` and `set_learner` correct the reader for this chess set, and `corrections` and `overruled_squares` weigh
   in what an arbiter has entered.
2. `game.beam` finds the path that best explains all readings so far. That path changes freely, and `move_prior`
   picks among close ones.
3. `confirmation` cuts it to the part that the board has been seen to reach.
4. `record_writer` makes the record of that part, and emits the difference from the last. `confidence` gives each ply
   its probability, `notices` has the remarks about the game, and `alerts` says when to call a person.

`checkpoint` saves what is still undecided, so that another tracker can take over.
"""
