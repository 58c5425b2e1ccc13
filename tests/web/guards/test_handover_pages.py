"""Every button of an enrollment, as pressed by someone who does not know the password."""

import pytest
from playwright.sync_api import expect

from support import BOB, CAROL, frame, wait_until
from web.screens import PASSWORD, as_admin
from web.test_api import Client

TOKEN = "async () => (await import('/static/js/api.js')).session.token"
LABELS = "nodes => nodes.map((node) => node.ariaLabel ?? node.textContent)"
BUTTONS = {
    "consent": ["Back", "Guardian", "I do not agree", "I agree"],
    "collecting": ["Back to admin", "Cancel"],
    "failed": ["Back to admin", "Start again", "Cancel"],
    "testing": ["Back to admin", "Add a placement", "Cancel"],
    "confirming": ["Back to admin", "Cancel", "Save"],
    "done": ["Back to admin", "Add the other hand", "Set a PIN", "Finish"],
}
SIGN_OUT = {"I do not agree", "Cancel", "Finish"}
ASK_THE_PASSWORD = {"Back", "Back to admin", "Save"}


class Enrolling:
    def __init__(self, daemon, screen):
        self.daemon, self.screen = daemon, screen
        screen.sign_in()
        self.session = Client(daemon.http, screen.page.evaluate(TOKEN))

    def enter(self, person_id):
        self.screen.tap("Enroll", "ID")
        self.screen.answer("ID", person_id)

    def place(self, hand):
        for number, next_step in enumerate(["1 of 3", "2 of 3", "3 of 3", "as a test"]):
            self.screen.sees(next_step)
            self.daemon.place(frame(hand, number))

    def save(self):
        self.screen.tap("Save")
        self.screen.answer("Password", PASSWORD)
        self.screen.sees("Right hand enrolled")

    def go_to(self, step):
        self.enter("5")
        self.screen.tap("Next")
        self.screen.sees("I agree that")
        if step != "consent":
            self.screen.tap("I agree")
            self.screen.sees("1 of 3")
        if step == "failed":
            self.daemon.place(frame(BOB))
        if step == "testing":
            for number in range(3):
                self.daemon.place(frame(CAROL, number))
        if step in ("confirming", "done"):
            self.place(CAROL)
        if step == "done":
            self.save()

    def type_pin(self, pin):
        self.screen.tap("Set a PIN")
        self.screen.answer("PIN", pin)
        self.screen.answer("PIN again", pin)

    def is_handed_over(self):
        answer = self.session("POST", "/unlock")
        assert self.daemon.relay() == []
        return (answer.status_code, answer.json()["code"]) == (403, "handed_over")

    def check_signed_out(self):
        expect(self.screen.page.locator("#admin")).to_be_hidden()
        wait_until(lambda: not self.is_handed_over())
        assert self.session("POST", "/unlock").status_code == 401
        assert not self.daemon.screen()["enrolling"]


@pytest.fixture
def daemon(state, start_daemon):
    return start_daemon(state)


@pytest.fixture
def enrolling(daemon, open_screen):
    return Enrolling(daemon, open_screen(daemon.url, "800x480"))


@pytest.mark.parametrize("step", BUTTONS)
def test_each_way_out_asks_for_the_password_or_signs_out(enrolling, step):
    screen, buttons = enrolling.screen, BUTTONS[step]
    enrolling.go_to(step)
    assert enrolling.is_handed_over()
    wait_until(lambda: screen.top.locator("button").evaluate_all(LABELS) == buttons)
    screen.look(f"handover-{step}", buttons[-1])
    for label in ASK_THE_PASSWORD.intersection(buttons):
        screen.tap(label)
        screen.answer("Password", "guess")
        screen.sees("Wrong password")
        screen.tap("Cancel")
        assert enrolling.is_handed_over()
    screen.tap(*SIGN_OUT.intersection(buttons))
    enrolling.check_signed_out()


def test_the_buttons_that_lead_on_leave_the_screen_handed_over(enrolling):
    screen, daemon = enrolling.screen, enrolling.daemon

    def press(label, result):
        screen.tap(label)
        screen.sees(result)
        assert enrolling.is_handed_over()

    enrolling.go_to("consent")
    screen.tap("Guardian")
    screen.answer("Guardian", "Eva", confirm=None)
    press("OK", "For Eva")
    press("I agree", "1 of 3")
    daemon.place(frame(BOB))
    press("Start again", "1 of 3")
    for number in range(3):
        daemon.place(frame(CAROL, number))
    press("Add a placement", "4 of 4")
    for number in (3, 4):
        daemon.place(frame(CAROL, number))
    enrolling.save()
    assert enrolling.is_handed_over()
    enrolling.type_pin("2468")
    screen.sees("The PIN is set")
    screen.tap("OK")
    assert as_admin(daemon, "GET", "person?id=5")["has_pin"]
    enrolling.type_pin("1357")
    screen.look("handover-pin", "password sets this PIN")
    press("Cancel", "Right hand enrolled")
    enrolling.type_pin("1357")
    screen.answer("Password", PASSWORD)
    screen.sees("The PIN is set")
    press("OK", "Right hand enrolled")
    press("Add the other hand", "1 of 3")
    screen.tap("Back to admin")
    screen.answer("Password", PASSWORD)
    screen.sees("Sign out")
    enrolling.session("POST", "/unlock").raise_for_status()
    assert daemon.settled_relay() == [True, False]


def test_a_persons_page_hands_over_too_and_the_password_leads_back_to_it(enrolling):
    screen = enrolling.screen
    screen.tap("People")
    screen.top.get_by_role("button", name="<b>x</b>").tap()
    screen.tap("Hands")
    screen.sees("I agree that")
    assert enrolling.is_handed_over()
    screen.tap("Back")
    screen.answer("Password", PASSWORD)
    screen.sees("Suspend")
    screen.tap("Hands", "I do not agree")
    enrolling.check_signed_out()


def test_staying_signed_in_does_not_lift_it(state, start_daemon, open_screen):
    daemon = start_daemon(state, "[web]\nidle_s = 10")
    enrolling = Enrolling(daemon, open_screen(daemon.url, "800x480"))
    enrolling.go_to("consent")
    enrolling.screen.tap("Stay signed in")
    enrolling.screen.sees("I agree that")
    assert enrolling.is_handed_over()


def test_an_enrollment_that_breaks_off_signs_out(enrolling):
    enrolling.go_to("collecting")
    enrolling.session("DELETE", "/enrollment").raise_for_status()
    enrolling.screen.sees("No enrollment is under way")
    enrolling.check_signed_out()


def test_a_page_that_missed_the_handover_signs_out(enrolling):
    person = {"id": "5", "is_new": True}
    enrolling.session("POST", "/enrollment/handover", json=person).raise_for_status()
    enrolling.check_signed_out()


@pytest.mark.parametrize(
    ("person_id", "hand", "said", "name"),
    [("7", BOB, "The name stays Bob", "Bob"), ("5", CAROL, "They will be named Rob", "Rob")],
)
def test_a_group_and_a_name_for_a_known_id_are_never_dropped_silently(
    enrolling, person_id, hand, said, name
):
    screen, daemon = enrolling.screen, enrolling.daemon
    as_admin(daemon, "POST", "person?id=5", json={})
    as_admin(daemon, "PUT", "groups?name=Staff", json={"hours": []})
    enrolling.enter(person_id)
    screen.look("enroll-form", "Default group: Everyone")
    screen.tap("Name")
    screen.answer("Name", "Rob")
    screen.tap("Group", "Staff", "Next")
    screen.look(f"enroll-known-{name}", said)
    screen.sees("Staff will be their only group")
    screen.tap("It is them", "I agree")
    enrolling.place(hand)
    enrolling.save()
    screen.tap("Add the other hand")
    screen.sees("1 of 3")
    person = as_admin(daemon, "GET", f"person?id={person_id}")
    assert (person["name"], person["groups"]) == (name, ["Staff"])
