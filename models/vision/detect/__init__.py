"""Detectors: boards and pieces as boxes in the camera's own picture."""
