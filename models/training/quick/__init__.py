"""Quicker readers made from the full one: rounded to 8 bits, or distilled into a smaller network."""
