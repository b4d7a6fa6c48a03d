"""Rendering and training. Needs the `train` extra."""
