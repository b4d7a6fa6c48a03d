"""Routes for reviews and for the static site.

Read `games.py` first: a public broadcaster serves its routes too. `site.py` is for the console.
"""
