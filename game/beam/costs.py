"""What each transition of the model costs, in nats: minus the log of how often it happens at a board.

The costs compete with the readings' scores. One clear sight of a move is worth about 12, and any number of sights 21.
"""

# Play

MOVE = 3.0
FURTHER_PLY = 2.0
"""Added for each further ply that is claimed at the same reading."""
LONG_RUN = 1.0
"""Added again for the fifth and sixth, since so many plies can come close to almost any picture."""
MISFIT_AFTER_RUN = 5.0
"""Added, after four or more, for each square that has changed and still disagrees."""
THERE_AND_BACK = 6.0
"""Added when a piece returns from a square where it was never seen. Such a pair of moves would fit any picture."""
HALF_CASTLING = 2.5
"""Added for a king or rook that moves along its rank while it could castle: more often that is castling, half seen."""
KNIGHT_PROMOTION = 2.5
OTHER_UNDERPROMOTION = 4.2
"""A queen is often misread as a bishop, or is really an upturned rook."""

# Illegal moves

IGNORED_CHECK = 11.0
"""Also castling when that is not allowed."""
STILL_IGNORED_CHECK = 5.0
IMPOSSIBLE_MOVE = 15.0
OUT_OF_TURN = 17.0

# Going back

TAKEBACK = 9.0
FURTHER_TAKEBACK = 1.5
"""For each further ply. Two plies back then cost a little more than the two forward that repeat the position."""
CONTINUED_TAKEBACK = 3.0
"""Instead of TAKEBACK, once the players are going back."""
MOVE_AFTER_TAKEBACK = 4.0
"""Added for a ply that is claimed at the same reading as a takeback."""
FORBIDDEN_TAKEBACK = 30.0
"""Added in a round, and after a move that ended the game."""
REDIRECT = 8.0
"""A piece only paused on a square, and then went on to another."""
REDIRECT_IN_PASSING = 3.0
"""Instead, if it was seen there only a moment ago: it was probably on its way."""
SLOW_CASTLING = 4.0
"""A king or rook move turns out to be the first half of castling."""

# The end of a game

GAME_END = 4.0
"""A game ends, other than by the rules. Every transition that leaves play pays this too."""
END_AFTER_TAKEBACK = 3.0
"""Added if the last thing done was a takeback."""
END_UNEXPLAINED = 6.0
"""Added if the footage ends on a board that nothing explains."""
SIGNAL = 4.0
"""Both kings are put in the centre."""
CHANGED_SIGNAL = 3.0
ANALYSIS = 7.0
"""The players go back after the game."""
HASTY_ANALYSIS = 1.5
"""Added for each e-fold by which the last position stood for less than usual."""
REWIND = 3.0
"""They go to another position of the game or of their analysis."""
REWIND_PER_PLY = 0.5
LONG_ANALYSIS = 0.8
"""Added for each ply of a long line. Analysis soon goes back again, and a game does not."""
ANALYSIS_WAS_PLAY = 7.0
"""What was taken for analysis is a game after all. The cost for its length is refunded."""
BEYOND_THE_END = 2.5
"""Added for each ply that goes on from the last position, which is much more often play."""
REARRANGEMENT = 14.0
"""They set up a position that was never on the board."""

# Positions that no known move leads to

UNEXPLAINED = 12.0
"""The board stops following any game. This is refunded when something explains it after all."""
UNEXPLAINED_AFTER_GAME = 7.0
"""The same once the game is over, when the pieces are usually put away."""
SQUARE = 3.0
"""Each square that changes with no move. Two cost more than a ply, so legal play always wins."""
NEW_PIECE = 3.0
"""Added if a piece appears on the square, since it could have been of any type."""
PUT_BACK = 8.0
"""An unexplained board returns to the position that it left."""
NEW_GAME = 7.0
GAP = 9.0
"""Moves were missed while the board was out of sight."""
JOIN_AT_FIRST_SIGHT = 7.5
JOIN = 14.0
"""A game is already in progress when the board comes into sight."""
JUMP_SQUARE = 1.75
"""Instead of SQUARE when many change at once, and in a position that is read from the picture."""
IN_PLAIN_SIGHT = 4.0
"""Added to GAP and JOIN if the board has stayed in sight."""
IMPOSSIBLE_CHANGE = 3.5
"""Added to GAP for each piece that play cannot have brought where it is. It may be misread."""
PIECE_BACK_HOME = 1.5
"""Added to GAP for each piece that has returned to a starting square."""
SHARED_DEVELOPMENT = 0.7
"""Added to JOIN for each piece that stands just where the last game had moved one."""

# How the board lies, and what was misread

MIRRORED = 6.0
WRONG_COLOURS = 11.0
"""Each player has a dark square at the right."""
ROTATION = 10.0
"""The board is turned in front of a camera that has not moved."""
MIRROR_IMAGE = 4.0
"""Kings and queens have been mistaken for each other all along."""
CHESS960 = 10.0
MISSING_PIECE = 8.0
"""A game began without one of its pieces."""
MISREAD_TYPES_SHARE = 0.5
"""How much the pictures count against a corrected type. A piece that is misread once is misread everywhere."""
MISTAKEN_TYPE = 2.0
"""A move is legal after all, because a piece's type was misread."""
MISSED_PIECE = 6.0
"""A position that was read from the picture had one more piece, which could not be seen until it moved."""
REPAIR = 11.0
"""An earlier move was misread."""
