"""Finding boards in a picture and reading their squares."""
