"""Whether this machine, its cameras and its servers are ready for a round. It changes nothing."""
