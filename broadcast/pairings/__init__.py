"""Pairings read from the files that pairing programs, sensor boards and spreadsheets write."""
