import re
import shutil
from contextlib import closing

from playwright.sync_api import expect

from hub.sites import free_port
from palmgate.access.details import Details
from palmgate.service.people import people
from support import BOB, back_up, frame, open_site
from web.screens import running_first

# Holds back what the daemon does after an answer, here its restart, until a file appears.
SLOW_RESTART = """
import asyncio, os, sys
if "serve" in sys.orig_argv:
    from starlette.background import BackgroundTask
    async def run_late(task):
        while not os.path.exists("{go}"):
            await asyncio.sleep(0.05)
        task.func()
    BackgroundTask.__call__ = run_late
"""


def enter_setup_code(screen, daemon):
    screen.tap("Enter setup code")
    screen.answer("Setup code", "".join(filter(str.isdigit, daemon.cli("setup-code").stdout)))


def test_after_a_restore_the_screen_waits_for_the_restored_site(
    state, tmp_path, start_daemon, open_screen
):
    (stick := tmp_path / "new-stick").mkdir()
    with closing(open_site(state)) as site:
        back_up(site, stick / "site.backup", "12345678")
    env = running_first(SLOW_RESTART.format(go=tmp_path / "go"), tmp_path)
    daemon = start_daemon(tmp_path / "new", env=env)
    screen = open_screen(daemon.url, "800x480")
    enter_setup_code(screen, daemon)
    screen.tap("Restore a backup", "site.backup")
    screen.answer("Passphrase", "12345678")
    screen.inspect("restored", "3 people")
    screen.sees("anyone removed or suspended since may be back")
    screen.tap("OK")
    screen.inspect("restarting", "The kiosk is starting again")
    (tmp_path / "go").touch()
    screen.sees("Place your hand")
    screen.sign_in()
    assert daemon.place(frame(BOB))["person"] == "7"


def test_a_restore_asks_before_it_widens_access_and_says_what_it_gave_back(
    state, tmp_path, start_daemon, open_screen
):
    (stick := tmp_path / "state-stick").mkdir()
    newer = shutil.copytree(state, tmp_path / "newer")
    with closing(open_site(newer)) as site:
        people.add_person(site, "12", Details(name="Eva"), "test")
        back_up(site, stick / "newer.backup", "12345678")
    daemon = start_daemon(state, port=str(free_port()))
    daemon.cli("people", "edit", "7", "--suspend")
    screen = open_screen(daemon.url, "800x480")
    screen.tap("Admin")
    enter_setup_code(screen, daemon)
    screen.tap("Restore a backup", "newer.backup", "Next")
    screen.answer("Passphrase", "12345678")
    screen.inspect("restore-widens", "That widens access")
    screen.tap("Cancel")
    assert "Eva" not in daemon.cli("people", "list").stdout
    screen.tap("OK", "Restore anyway")
    screen.inspect("given-back", "Access that was taken away since then stays so")
    expect(screen.top.locator(".card")).to_have_text(
        [re.compile("^Given back.*12"), re.compile("^Not given back.*7")]
    )
    screen.tap("OK")
    screen.sees("Place your hand")
    assert "Eva" in daemon.cli("people", "list").stdout
    assert daemon.place(frame(BOB))["reason"] == "suspended"
