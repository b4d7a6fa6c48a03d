"""The game itself: readings in, a legal record out. No I/O and no clock."""
