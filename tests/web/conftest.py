import os
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from palmgate.access.details import Details
from palmgate.service.people import people, staff
from support import open_site
from web.screens import PASSWORD, SIZES, Screen


@pytest.fixture
def state(state):
    """Alice is also an admin, and 9 an enroller."""
    with closing(open_site(state)) as site:
        people.add_person(site, "9", Details(name="<b>x</b>"), "test")
        staff.set_role(site, "007", "admin", PASSWORD, "test")
        staff.set_role(site, "9", "enroller", PASSWORD, "test")
        people.set_pin(site, "7", "1234", False, "test")
    return state


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        assert not os.environ.get("PALMGATE_REQUIRE_BROWSER"), "Chromium is missing"
        pytest.skip("needs Chromium: apt install chromium")
    with sync_playwright() as playwright:
        fake_webcam = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
        yield playwright.chromium.launch(executable_path=chromium, args=fake_webcam)


@pytest.fixture
def open_screen(browser):
    screens = []

    def open_at(url, size):
        screens.append(Screen(browser, url, size))
        return screens[-1]

    yield open_at
    for screen in screens:
        screen.page.context.close()
        assert screen.errors == []


@pytest.fixture(params=SIZES)
def size(request):
    return request.param
