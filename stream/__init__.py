"""Frames from files, folders and cameras, and the choice of those worth reading."""
