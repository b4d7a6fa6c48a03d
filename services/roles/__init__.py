"""The server's parts as separate processes, which write to one another through Redis."""
