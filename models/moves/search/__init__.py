"""A policy-value network under Monte Carlo tree search."""
