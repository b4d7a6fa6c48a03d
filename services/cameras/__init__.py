"""The running cameras, and the feeds that they give their boards."""
