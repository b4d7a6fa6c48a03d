"""The HTTP and websocket routes, a module for each subject."""
