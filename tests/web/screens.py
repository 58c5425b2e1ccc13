"""Work the pages as a finger does. PALMGATE_SCREENSHOTS names a folder for a picture of each."""

import os
import sys
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PASSWORD = "open1234"
SIZES = {"800x480": (800, 480), "720x1280": (720, 1280)}
LAYERS = ("ABC", "abc", "áüñ", "#+=", "ąěş", "абв", "αβγ")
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

SETTLED = """async (node) => {
  while ("settling" in node.dataset) await new Promise((resolve) => setTimeout(resolve, 10));
}"""
# Words of titles and buttons that run over two lines, and titles that are cut off.
BROKEN_TEXT = r"""() => {
  const top = [...document.querySelectorAll("dialog")].at(-1) ?? document;
  const broken = [];
  for (const node of top.querySelectorAll("h1, .headline, button")) {
    const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      for (const { 0: word, index } of texts.currentNode.data.matchAll(/\p{L}+/gu)) {
        const range = new Range();
        range.setStart(texts.currentNode, index);
        range.setEnd(texts.currentNode, index + word.length);
        if (word.length < 30 && range.getClientRects().length > 1) broken.push(word);
      }
    }
  }
  const cut = [...top.querySelectorAll("#walk-up :is(.stage, .detail), h1")];
  const isCut = (node) => node.scrollHeight > node.clientHeight + 4;
  return [...broken, ...cut.filter(isCut).map((node) => node.textContent)];
}"""


def running_first(code, folder):
    """The environment for a daemon that runs this code before its own."""
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}


def as_admin(daemon, method, path, **options):
    """What another admin does meanwhile, through the API."""
    session = daemon.http.post("/api/session", json={"id": "007", "password": PASSWORD}).json()
    headers = {"Authorization": f"Bearer {session['token']}"}
    answer = daemon.http.request(method, f"/api/admin/{path}", headers=headers, **options)
    return answer.raise_for_status().json()


class Screen:
    def __init__(self, browser, url, size):
        self.size, self.errors, self._changes = size, [], []
        width, height = SIZES.get(size, (1400, 760))
        context = browser.new_context(viewport={"width": width, "height": height}, has_touch=True)
        self.page = context.new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on(
            "console", lambda m: "Security Policy" in m.text and self.errors.append(m.text)
        )
        self.page.on("response", self._note_unknown_input)
        self.page.on("request", self._note_change)
        self.page.goto(url)

    def _note_change(self, request):
        path = request.url.partition("/api/admin/")[2]
        is_harmless = path in ("", "session", "card") or "dry_run=true" in path
        if request.method != "GET" and not is_harmless:
            self._changes.append(request)

    def sent(self):
        """The requests that could change something, since this was last asked."""
        changes, self._changes = self._changes, []
        return changes

    def _note_unknown_input(self, answer):
        """A page may hide that a request was refused, as it does for a picture."""
        if answer.status == 422:
            self.errors.append(f"422 for {answer.request.method} {answer.url}")

    @property
    def top(self):
        return self.page.locator("main:visible, dialog").last

    def control(self, label):
        exact = self.top.get_by_role("button", name=label, exact=True)
        # The whole label: a row that only starts alike may be on the page that is leaving.
        by_row = self.top.locator(f'button.row:has(> span:first-child:text-is("{label}"))')
        return exact.or_(by_row).first

    def tap(self, *labels):
        for label in labels:
            self.control(label).evaluate(SETTLED)  # sooner than Playwright's own retries
            self.control(label).tap()

    def double_tap(self, label, gap_ms):
        """Two touches on one spot, the second whatever is there by then."""
        first = self.control(label)
        first.tap(trial=True)
        box = first.bounding_box()
        spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.touchscreen.tap(*spot)
        self.page.wait_for_timeout(gap_ms)
        self.page.touchscreen.tap(*spot)

    def type(self, text):
        keys = self.top.locator(".keyboard button")
        keys.first.evaluate(SETTLED)
        for letter in text:
            shown = keys.all_text_contents()
            if letter == " ":
                keys.and_(self.page.locator(".wide")).tap()
                continue
            for layer in LAYERS:
                if layer in shown and not {letter, letter.swapcase()} & set(shown):
                    keys.nth(shown.index(layer)).tap()
                    shown = keys.all_text_contents()
            if letter not in shown:
                keys.and_(self.page.locator("[aria-pressed]")).tap()  # Shift
                shown = keys.all_text_contents()
            keys.nth(shown.index(letter)).tap()

    def answer(self, question, text, confirm="OK"):
        """In place of whatever the field holds."""
        field = self.page.get_by_role("dialog", name=question, exact=True).locator(
            "input, textarea"
        )
        field.fill("" if self.size in SIZES else text)
        if self.size in SIZES:
            self.type(text)
        if confirm:
            self.tap(confirm)

    def pick_day(self, day, confirm="OK"):
        """Turn the calendar to a day such as 2027-03-01, and touch it."""
        shown = self.top.locator("[data-day]").first.get_attribute("data-day")
        for unit, part in (("year", slice(0, 4)), ("month", slice(5, 7))):
            ahead = int(day[part]) - int(shown[part])
            self.tap(*[f"{'Next' if ahead > 0 else 'Previous'} {unit}"] * abs(ahead))
        self.top.locator(f'[data-day="{day}"]').tap()
        if confirm:
            self.tap(confirm)

    def pick_time(self, time, confirm="OK"):
        hour, minute = map(int, time.split(":"))
        self.tap(f"{hour:02}", f":{minute - minute % 5:02}", *["A minute later"] * (minute % 5))
        if confirm:
            self.tap(confirm)

    def sign_in(self, person_id="007"):
        self.tap(*["Admin"] * (self.size in SIZES), "Sign in")
        self.answer("Your ID", person_id)
        self.answer("Password", PASSWORD)
        self.sees("Sign out")

    def sees(self, text):
        expect(self.top).to_contain_text(text)

    def look(self, name, text):
        """Check a screen's touch targets, and that its text is whole."""
        self.sees(text)
        if folder := os.environ.get("PALMGATE_SCREENSHOTS"):
            self.page.screenshot(
                path=Path(folder) / f"{self.size}-{name}.png", animations="disabled"
            )
        assert self.page.evaluate(LAYOUT_FAULTS) == []
        assert self.page.evaluate(BROKEN_TEXT) == []
        assert self.page.locator("b").count() == 0

    def inspect(self, name, text):
        """Check its accessibility as well, which takes a while."""
        self.look(name, text)
        results = Axe().run(self.page, options=WCAG)
        assert results.violations_count == 0, results.generate_report()
