"""Training the move models on rated games."""
