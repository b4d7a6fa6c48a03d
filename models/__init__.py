"""The trained networks: their use, their weights and their training."""
