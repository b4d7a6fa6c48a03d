"""A hidden Markov model of a board, and a beam search for the path through it that best explains a camera's readings.

A state is a position, the way that the board lies in the picture, and a phase: playing, unexplained, analysing or
over. Everything that can happen is a transition with a cost. A hypothesis's score is the log-likelihood of all readings
so far, less the costs along its path, in nats. Paths that reach the same state are merged, and the loser is kept as a
rival, from which `game.tracking` works out each ply's probability.

Read `costs`, `hypothesis` and `search` first. They work with:

- `evidence`: the score of each piece on each square
- `history`: the tree of positions that hypotheses share
- `beam`: the hypotheses, and their scoring and pruning

Each of these proposes one kind of transition: `legal_moves`, `illegal_moves`, `going_back`, `game_end`, `unexplained`,
`orientation`, `repairs` and `piece_identity`. A new kind is another such module, which `search` calls.
"""
