"""Training the detectors."""
