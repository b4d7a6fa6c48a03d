"""Turns a rectified board into a `Reading`: evidence about what stands on each square.

Read `onnx_reader.py` first: it runs the reader's network, and `torch_reader.py` does the same on a
GPU. `postprocess.py` makes the reading from the network's output, and `rotations.py` a more careful
one. `board_image.py` defines what passes between the camera side and the reader.
"""
