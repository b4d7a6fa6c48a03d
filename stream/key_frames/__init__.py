"""Decodes only the key frames of a video while the boards in it are still.

Read `selector.py` first. It asks the source's watchers whether anything has changed, and `packet_sizes.py` whether
something moves.
"""
