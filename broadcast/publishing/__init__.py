"""Pages that need no server: a game with its review, and a static site of an archive's games.

Read `game_page.py` first. `site.py` puts such pages and an index together, `diagram.py` places the pieces, and
`templates.py` fills in the templates, which are in `broadcast/web/review` with their styles and scripts.
"""
