"""The geometry of a board in a picture, with no network: homographies, the camera's pose, crops and grids.

Read `homography.py` first: it defines corners, board coordinates and the rectified view.
`grid_fit.py` finds grids in the pixels, and `checkerboard.py` tests them. `lens_fit.py` measures a wide-angle lens,
and `board_grid.py` places a board in a picture through one.
"""
