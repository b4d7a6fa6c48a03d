"""Drives the console in a phone-sized browser, by what its user sees."""

import chess
from playwright.sync_api import expect

PHONE_VIEWPORT = {"width": 390, "height": 760}
SKIP_TAP_DELAY = (
    "const later = setTimeout; window.setTimeout = (run, ms) => later(run, ms > 300 && ms < 1000 ? 0 : ms);"
)
"""A button that has just appeared ignores taps for a moment. Over all tests, that would add up to minutes."""


class ConsolePage:
    """A page of the console, with what an arbiter does on it."""

    def __init__(self, page, *, skip_tap_delay=True):
        self.page = page
        page.set_viewport_size(PHONE_VIEWPORT)
        if skip_tap_delay:
            page.add_init_script(SKIP_TAP_DELAY)
        self.sheet = page.locator("#sheet")
        self.toast = page.locator(".toast")
        self.main = page.locator("main")

    def sign_in(self, token, screen=None):
        self.page.goto(f"/console#token={token}")
        expect(self.page.locator(".shell")).to_be_visible()
        return self.go(screen) if screen else self

    def go(self, screen):
        self.page.evaluate("hash => location.hash = hash", f"#/{screen}")
        return self

    def control(self, label, within=None):
        return (within or self.main).locator(f'[data-does="{label}"], [aria-label="{label}"]')

    def tap(self, *labels, within=None):
        for label in labels:
            self.control(label, within).click()

    def choose(self, label):
        """Tap a control in the open sheet."""
        self.tap(label, within=self.sheet)

    def fill(self, fields, within=None):
        for label, text in fields.items():
            (within or self.main).get_by_label(label, exact=True).fill(text)

    def tap_squares(self, squares, within=None):
        board = (within or self.main).locator(".board")
        expect(board).to_have_count(1)  # The list of all boards may still be showing.
        side = board.bounding_box()["width"] / 8
        for square in map(chess.parse_square, squares.split()):
            x = chess.square_file(square) + 0.5
            y = 7.5 - chess.square_rank(square)
            board.click(position={"x": x * side, "y": y * side})

    def type_moves(self, moves):
        self.page.fill("#moves-entered", moves)
        self.page.press("#moves-entered", "Enter")

    def select_move(self, san):
        self.main.locator(".ply").filter(has=self.page.get_by_text(san, exact=True)).click()

    def expect_moves(self, moves):
        expect(self.main.locator(".ply .san")).to_have_text(moves.split())

    def expect_toast(self, text):
        expect(self.toast).to_contain_text(text)

    def card(self, board):
        return self.main.locator(f'[data-board="{board}"]')
