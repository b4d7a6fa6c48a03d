"""Wiring: the command line, the store, and the loops that join the other packages."""
