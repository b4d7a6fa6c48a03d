"""Staging what happens at a board, and turning it into video frames or simulated readings."""
