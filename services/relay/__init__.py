"""A hall's outward link, and the public, read-only broadcaster at its other end."""
