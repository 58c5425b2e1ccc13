"""Work the pages as someone at a desk does."""

import os
import re
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from web.screens import PASSWORD, WCAG, Screen

SIDEWAYS = (
    "[...document.querySelectorAll('html, .body')].some((e) => e.scrollWidth > e.clientWidth)"
)


class Desk(Screen):
    def __init__(self, browser, url):
        super().__init__(browser, url, "desk")
        self.page.set_viewport_size({"width": 1366, "height": 768})

    def close(self):
        self.page.context.close()
        assert self.errors == []

    def sign_in(self, person_id="007"):
        self.fill({"Your ID": person_id, "Password": PASSWORD})
        self.page.keyboard.press("Enter")
        self.page.get_by_role("button", name="Sign out").wait_for()

    def visit(self, name, title=None):
        self.page.get_by_role("navigation").get_by_role("link", name=name).click()
        self.is_on(title or name)

    def follow(self, name):
        self.top.get_by_role("link", name=name).first.click()

    def is_on(self, title):
        expect(self.page.locator("main h1")).to_have_text(title)

    def fill(self, fields):
        for label, text in fields.items():
            with_any_hint = self.top.get_by_label(re.compile(f"^{label}"))
            with_any_hint.and_(self.page.locator("input")).fill(text)

    def column(self, place):
        return self.page.locator(f"main tbody td:nth-child({place})")

    def inspect(self, name, text):
        """Check a page's accessibility, and that it fits the window."""
        self.sees(text)
        if folder := os.environ.get("PALMGATE_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"desk-{name}.png", animations="disabled")
        assert not self.page.evaluate(SIDEWAYS)
        assert self.page.locator("b").count() == 0
        results = Axe().run(self.page, options=WCAG)
        assert results.violations_count == 0, results.generate_report()
