"""Routes for an event's results. Read `tables` first: it gives them out, and `imports` takes a file of them in."""
