"""Decides which game each pairing and each board has. This package does no I/O.

A change is planned on a copy of the `AssignmentState`, checked, and only then carried out by
`broadcast.tournament.rounds`. So a change that is refused changes nothing.

Read `invariants` first, for the rules that always hold. `state` is the data, `changes` has a
function for each thing that an arbiter can do, `regrouping` splits and joins games, and `undo`
reverses a journal entry.
"""
