"""Training the diffusion planner."""
