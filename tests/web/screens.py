"""Work the pages as a finger does. PALMGATE_SCREENSHOTS names a folder for a picture of each."""

import os
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PASSWORD = "open1234"
SIZES = {"800x480": (800, 480), "720x1280": (720, 1280)}
WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}
expect.set_options(timeout=60_000)

LAYOUT_FAULTS = """() => {
  const top = [...document.querySelectorAll("dialog")].at(-1) ?? document;
  const faults = [...top.querySelectorAll("button, input")].filter((node) => {
    const box = node.getBoundingClientRect();
    const scrolls = node.closest(".body, .simulator");
    const cut = box.right > innerWidth || (box.bottom > innerHeight && !scrolls);
    return box.width && (box.width < 48 || box.height < 48 || cut);
  });
  return faults.map((node) => node.outerHTML.slice(0, 150));
}"""


class Screen:
    def __init__(self, browser, url, size):
        self.size, self.errors = size, []
        width, height = SIZES.get(size, (1400, 760))
        context = browser.new_context(viewport={"width": width, "height": height}, has_touch=True)
        self.page = context.new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on(
            "console", lambda m: "Security Policy" in m.text and self.errors.append(m.text)
        )
        self.page.goto(url)

    @property
    def top(self):
        return self.page.locator("main:visible, dialog").last

    def tap(self, *labels):
        for label in labels:
            exact = self.top.get_by_role("button", name=label, exact=True)
            # The whole label: a row that only starts alike may be on the page that is leaving.
            by_row = self.top.locator(f'button.row:has(> span:first-child:text-is("{label}"))')
            exact.or_(by_row).first.tap()

    def type(self, text):
        keys = self.top.locator(".keyboard")
        keys.wait_for()
        for letter in text:
            key = keys.get_by_role("button", name="Space" if letter == " " else letter, exact=True)
            for switch in ("ABC", "Shift", "áüñ", "#+="):
                wanted = {
                    "Shift": letter.isalpha() and letter.isascii(),
                    "áüñ": not letter.isascii(),
                }
                button = keys.get_by_role("button", name=switch, exact=True)
                if wanted.get(switch, True) and not key.count() and button.count():
                    button.tap()
            key.tap()

    def answer(self, question, text, confirm="OK"):
        dialog = self.page.get_by_role("dialog", name=question, exact=True)
        dialog.wait_for()
        self.type(text) if self.size in SIZES else dialog.locator("input").fill(text)
        if confirm:
            self.tap(confirm)

    def sign_in(self, person_id="007"):
        self.tap(*["Admin"] * (self.size in SIZES), "Sign in")
        self.answer("Your ID", person_id)
        self.answer("Password", PASSWORD)
        self.sees("Sign out")

    def sees(self, text):
        expect(self.top).to_contain_text(text)

    def inspect(self, name, text):
        """Check a screen's accessibility and touch targets."""
        self.sees(text)
        if folder := os.environ.get("PALMGATE_SCREENSHOTS"):
            self.page.screenshot(
                path=Path(folder) / f"{self.size}-{name}.png", animations="disabled"
            )
        assert self.page.evaluate(LAYOUT_FAULTS) == []
        assert self.page.locator("b").count() == 0
        results = Axe().run(self.page, options=WCAG)
        assert results.violations_count == 0, results.generate_report()
