"""Fitting the reader to a club's own boards, from its recorded games."""
