"""A hub without a door, and a kiosk that joins it, from their pages alone."""

import signal
import subprocess
from contextlib import closing

import pytest
from playwright.sync_api import expect

from forked import PALMGATE
from hub.conftest import needs_nats  # noqa: F401
from hub.sites import free_port
from palmgate.access.details import Details
from palmgate.service.people import people, staff
from support import ALICE, BOB, enroll_generated, open_site, palmgate, wait_until
from web import gym
from web.desks import Desk
from web.screens import PASSWORD


@pytest.fixture
def desk(state, browser):
    (gym.fill(state) / "palmgate.toml").write_text(gym.SETTINGS)
    palmgate("--state", state, "hub", "init", "--address", f"127.0.0.1:{free_port()}")
    serve = [*PALMGATE, "--state", state, "hub", "serve", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as hub:
        try:
            with closing(Desk(browser, f"{hub.stdout.readline().split()[2]}/admin")) as desk:
                yield desk
        finally:
            hub.terminate()


@pytest.fixture
def kiosk(tmp_path, start_daemon):
    """Its member 104 is not the hub's, but Alice and Bob are."""
    with closing(open_site(tmp_path / "pool")) as site:
        people.add_person(site, "104", Details(name="Noor Haddad"), "test")
        enroll_generated(site, "007", ALICE)
        enroll_generated(site, "7", BOB)
        people.add_person(site, "1", Details(name="Pool admin"), "test")
        staff.set_role(site, "1", "admin", PASSWORD, "test")
    (tmp_path / "pool-stick").mkdir()
    return start_daemon(tmp_path / "pool", "[door]\nunlock_s = 60", port=str(free_port()))


def test_a_door_from_its_invitation_to_its_revocation(desk, kiosk, open_screen, tmp_path):
    desk.sign_in()
    desk.visit("Doors")
    desk.sees("This hub has no door yet")
    desk.tap("Invite a door")
    desk.fill({"Name": "pool"})
    desk.tap("Who may use it", "Everyone", "Make the invitation")
    desk.inspect("invitation", "Invitation for pool")
    with desk.page.expect_download() as download:
        desk.tap("Download it for a stick")
    download.value.save_as(tmp_path / "pool-stick" / download.value.suggested_filename)
    desk.tap("OK")
    desk.sees("Invited, and not yet joined")

    screen = open_screen(kiosk.url, "800x480")
    screen.sign_in("1")
    screen.tap("Settings", "Join a hub", "Read it from the USB stick", "invitation-pool.txt")
    screen.tap("Join a hub")
    screen.sees("is now the door “pool”")
    screen.tap("OK")
    screen.sees("Place your hand")
    wait_until(lambda: "Jonas" in kiosk.cli("people", "list").stdout)
    screen.sign_in()  # the hub's admin, who could join it again
    screen.tap("Settings")
    screen.sees("With a new invitation")
    screen.page.goto("about:blank")
    desk.sees("poolLocked")
    desk.tap("Unlock once")
    desk.sees("poolUnlocked")
    desk.tap("Lock down all doors", "Start lockdown")
    desk.sees("poolLockdown")
    assert kiosk.relay() == [True, False]
    desk.tap("End lockdown everywhere", "End lockdown")
    desk.sees("poolLocked")
    wait_until(lambda: kiosk.http.post("/sim/card", json={"card": "90:109"}).json()["person"])
    issue_a_pass_for_the_pool(desk, kiosk)
    desk.visit("Overview")
    desk.inspect("hub", "Jonas Adeyemi")

    desk.top.get_by_role("button", name="Go to Clashes").click()
    desk.inspect("clashes", "Elif Adeyemi (104)")
    desk.tap("Merge the 2 with the same ID and hand")
    desk.sees("Alice and Bob")
    desk.tap("Merge")
    expect(desk.page.locator("main .card")).to_have_count(1)
    desk.tap("Keep as their own person")
    desk.answer("ID", "104")
    desk.sees("is taken")
    desk.answer("ID", "204")
    desk.sees("Nothing is left to settle")

    desk.visit("Doors")
    desk.tap("Unlock all once")
    desk.sees("Anyone can walk in at pool")
    kiosk.process.send_signal(signal.SIGSTOP)
    try:
        desk.tap("Unlock once")
        desk.sees("Not at every door")
        desk.tap("OK")
        desk.page.evaluate("location.hash = '#/person?id=103'")
        desk.tap("Suspend", "Suspend")
        desk.sees("Let back in")
        desk.visit("Doors")
        desk.sees("Offline since")
        desk.sees("1 removal not confirmed")
        expect(desk.control("Unlock once")).to_be_hidden()
        expect(desk.control("Unlock all once")).to_be_hidden()
        desk.tap("More about pool")
        desk.inspect("other-door", "removed or suspended IDs: 103")
        desk.tap("Revoke its kiosk", "Revoke its kiosk")
        desk.sees("Noor Haddad204")
        desk.tap("OK")
        desk.sees("poolRevoked")
    finally:
        kiosk.process.send_signal(signal.SIGCONT)

    desk.visit("Doors")
    for name, audience in (("pool", "Everyone"), ("sauna", "Only groups that name it")):
        desk.tap("Invite a door")
        desk.fill({"Name": name})
        desk.tap("Make the invitation")
        desk.sees(f"Who may use it{audience}Copy")
        desk.tap("OK")


def issue_a_pass_for_the_pool(desk, kiosk):
    desk.visit("Visitors")
    desk.tap("New pass")
    desk.fill({"Name": "Ida Lund"})
    desk.tap("Doors", "pool", "OK")
    desk.inspect("pass-at-a-hub", "Doorspool")
    desk.tap("Issue the pass")
    pin = desk.top.locator(".secret").text_content().replace(" ", "")
    desk.tap("OK")
    desk.follow("Ida Lund")
    desk.sees("DoorspoolNumber of entriesNo limit")
    wait_until(lambda: "Ida Lund" in kiosk.cli("people", "list").stdout)
    assert kiosk.http.post("/sim/keypad", json={"pin": pin}).json()["outcome"] == "accept"


def test_whom_one_side_had_shut_out_stays_out_until_an_admin_decides(desk, tmp_path, start_daemon):
    """The hub has suspended its 102, and the door its 103."""
    with closing(open_site(tmp_path / "side")) as site:
        people.add_person(site, "a", Details(name="Chiara A.", card="90:102"), "test")
        people.add_person(site, "b", Details(card="90:103", suspended=True), "test")
    desk.sign_in()
    desk.visit("Doors")
    desk.tap("Invite a door")
    desk.fill({"Name": "side"})
    desk.tap("Make the invitation")
    invitation = desk.top.locator(".secret").text_content()
    desk.tap("OK")
    palmgate("--state", tmp_path / "side", "join", invitation).check_returncode()
    start_daemon(tmp_path / "side")
    desk.visit("Overview")
    desk.top.get_by_role("button", name="Go to Clashes").click()
    desk.inspect("withdrawn", "Dmitri Adeyemi (103)The hub and the door side disagree")
    desk.sees("Chiara A. (a) is turned away")
    desk.sees("Dmitri Adeyemi (103) is turned away")
    desk.tap("Let them in")
    desk.sees("had shut Dmitri Adeyemi (103) out")
    desk.tap("Let them in")
    expect(desk.page.locator("main .card")).to_have_count(2)
    desk.tap("Chiara A. (a)")
    desk.sees("A clash at the hub is not settled yet")
    desk.page.evaluate("location.hash = '#/person?id=103'")
    desk.sees("AccessActive")
