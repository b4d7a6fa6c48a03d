"""Training the search model: a supervised start, then self-play."""
