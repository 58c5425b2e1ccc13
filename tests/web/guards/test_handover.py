"""Once the screen is turned to someone else, its session can only enroll that one person."""

import pytest

from palmgate.access.roles import ForbiddenError, NotSignedInError
from palmgate.service.hands.handover import Subject
from palmgate.service.kiosk.lockouts import SiteLockouts
from palmgate.service.people.sessions import Sessions
from support import BOB, CAROL, frame
from web.guards.routes import every_route
from web.screens import PASSWORD, as_admin
from web.test_api import PUBLIC, Client

FOR_THE_ENROLLMENT = {
    *("GET /enrollment", "POST /enrollment", "DELETE /enrollment", "POST /enrollment/another"),
    *("POST /enrollment/confirm", "PUT /enrollment/pin"),
    *("POST /session", "POST /session/confirm", "DELETE /session"),
}
NEWCOMER = {"id": "5", "is_new": True, "name": "Carol"}
KNOWN = {"id": "7", "is_new": False}
HANDED_OVER = (403, "handed_over")


def refusal(answer):
    return answer.status_code, (answer.json() or {}).get("code")


class Admin(Client):
    def __init__(self, daemon):
        super().__init__(daemon.http, person_id="007")
        self.daemon = daemon
        self.consent = self("GET", "/settings").json()["privacy.consent_text"]

    def start(self, person):
        return self("POST", "/enrollment", json=person | {"agreed_to": self.consent})

    def place(self, hand):
        for image in [frame(hand, number) for number in range(4)]:
            self("GET", "/enrollment").raise_for_status()
            self.daemon.place(image)

    def save(self, password=PASSWORD):
        return self("POST", "/enrollment/confirm", json={"password": password})

    def enroll(self, person, hand):
        self.start(person).raise_for_status()
        self.place(hand)
        self.save().raise_for_status()

    def set_pin(self, pin, **more):
        return self("PUT", "/enrollment/pin", json={"pin": pin, **more})


@pytest.fixture
def daemon(state, start_daemon):
    return start_daemon(state)


@pytest.fixture
def admin(daemon):
    return Admin(daemon)


@pytest.mark.parametrize("step", ["consent", "started without the consent page", "saved"])
def test_every_route_but_the_enrollments_own_is_refused(daemon, admin, step):
    if step == "consent":
        admin("POST", "/enrollment/handover", json=NEWCOMER).raise_for_status()
    elif step == "saved":
        admin.enroll(NEWCOMER, CAROL)
    else:
        admin.start(NEWCOMER).raise_for_status()
    allowed = set()
    for method, path in sorted(every_route(), key=lambda r: r == ("DELETE", "/api/admin/session")):
        if not path.startswith("/api/admin/"):  # these take no token, so it adds nothing to them
            assert path in PUBLIC or path.startswith(("/api/screen", "/sim/"))
        elif refusal(admin(method, path := path.removeprefix("/api/admin"))) != HANDED_OVER:
            allowed.add(f"{method} {path}")
    assert allowed == FOR_THE_ENROLLMENT
    assert admin("POST", "/unlock").status_code == 401
    assert daemon.relay() == []


def test_only_the_password_lifts_it_and_ends_the_enrollment(daemon, admin):
    admin.start(NEWCOMER).raise_for_status()
    admin("POST", "/session").raise_for_status()
    admin("DELETE", "/enrollment").raise_for_status()
    wrong = admin("POST", "/session/confirm", json={"password": "guess"})
    assert refusal(wrong) == (403, "wrong_password")
    as_admin(daemon, "POST", "session/confirm", json={"password": PASSWORD})  # another session
    assert refusal(admin("POST", "/unlock")) == HANDED_OVER
    assert daemon.relay() == []
    admin.start(NEWCOMER).raise_for_status()
    admin("POST", "/session/confirm", json={"password": PASSWORD}).raise_for_status()
    assert not daemon.screen()["enrolling"]
    admin("POST", "/unlock").raise_for_status()
    assert daemon.settled_relay() == [True, False]


def test_only_the_person_that_the_admin_entered_can_be_enrolled(daemon, admin):
    admin("PUT", "/groups?name=Staff", json={"hours": []}).raise_for_status()
    admin("POST", "/enrollment/handover", json=NEWCOMER).raise_for_status()
    others = [{"id": "6"}, KNOWN, {"name": "Eve"}, {"name": None}, {"group": "Staff"}]
    for other in others:
        assert refusal(admin.start(NEWCOMER | other)) == HANDED_OVER
    admin.enroll(NEWCOMER, CAROL)
    carol = {"id": "5", "is_new": False}
    for other in (KNOWN, {"name": "Eve"}, {"group": "Staff"}):
        assert refusal(admin.start(carol | other)) == HANDED_OVER
    admin.start(carol | {"side": "left"}).raise_for_status()


def test_another_sessions_enrollment_is_out_of_reach(daemon, admin):
    admin("POST", "/enrollment/handover", json=NEWCOMER).raise_for_status()
    other = Admin(daemon)
    other.start(KNOWN).raise_for_status()
    admin("DELETE", "/enrollment").raise_for_status()
    for answer in (admin("GET", "/enrollment"), admin("POST", "/enrollment/another"), admin.save()):
        assert refusal(answer) == (404, "no_enrollment")
    other("GET", "/enrollment").raise_for_status()


def test_a_first_pin_is_chosen_once_and_only_after_the_hand_is_saved(daemon, admin):
    admin("POST", "/person?id=5", json={"name": "Carol"}).raise_for_status()
    assert refusal(admin.set_pin("2468")) == (403, "hand_not_saved")
    admin.start({"id": "5", "is_new": False}).raise_for_status()
    admin.place(CAROL)
    assert refusal(admin.save("guess")) == (403, "wrong_password")
    assert refusal(admin.set_pin("2468")) == (403, "hand_not_saved")
    admin.save().raise_for_status()
    assert admin.set_pin("1").status_code == 400
    assert admin.set_pin(None).status_code == admin.set_pin("2468", id="7").status_code == 422
    admin.set_pin("2468").raise_for_status()
    assert as_admin(daemon, "GET", "person?id=5")["has_pin"]
    assert refusal(admin.set_pin("1357")) == (403, "pin_needs_password")
    as_admin(daemon, "PUT", "person/pin?id=5", json={"pin": None})
    assert refusal(admin.set_pin("1357")) == (403, "pin_needs_password")


def test_replacing_a_pin_takes_the_password(daemon, admin):
    def opens(pin):
        return daemon.http.post("/sim/keypad", json={"id": "7", "pin": pin}).json()["outcome"]

    admin.enroll(KNOWN, BOB)
    assert refusal(admin.set_pin("2468")) == (403, "pin_needs_password")
    assert refusal(admin.set_pin("2468", password="guess")) == (403, "wrong_password")
    admin.set_pin("1357", password=PASSWORD).raise_for_status()
    assert refusal(admin("POST", "/unlock")) == HANDED_OVER
    admin("DELETE", "/session").raise_for_status()
    as_admin(daemon, "PATCH", "person?id=7", json={"no_hand_until": "9999-12-31"})
    assert [opens(pin) for pin in ("1234", "2468", "1357")] == ["reject", "reject", "accept"]


def test_a_first_pin_that_would_open_the_door_by_itself_takes_the_password(admin):
    admin("POST", "/person?id=5", json={"no_hand_until": "9999-12-31"}).raise_for_status()
    admin.enroll({"id": "5", "is_new": False}, CAROL)
    assert refusal(admin.set_pin("2468")) == (403, "pin_needs_password")


def test_an_api_token_cannot_enroll_nor_take_a_screen_back(daemon, admin):
    made = admin("POST", "/tokens", json={"name": "HR", "scope": "administer"})
    program = Client(daemon.http, made.json()["token"])
    admin.start(NEWCOMER).raise_for_status()
    for path, body in [("", KNOWN | {"agreed_to": admin.consent}), ("/handover", KNOWN)]:
        answer = program("POST", f"/enrollment{path}", json=body)
        assert refusal(answer) == (403, "token_cannot_enroll")
    assert program("GET", "/enrollment").status_code == 404
    assert program("POST", "/enrollment/confirm", json={"password": PASSWORD}).status_code == 404
    assert program("PUT", "/enrollment/pin", json={"pin": "2468"}).status_code == 403
    program("POST", "/session/confirm", json={"password": PASSWORD}).raise_for_status()
    assert refusal(admin("POST", "/unlock")) == HANDED_OVER
    admin("GET", "/enrollment").raise_for_status()


def test_staying_signed_in_ends_ten_minutes_after_the_admin_was_last_there(site, clock):
    sessions = Sessions(site, SiteLockouts(site), "screen")
    token, bob = sessions.sign_in("007", PASSWORD), Subject("7", is_new=False)

    def stay(minutes):
        for _ in range(minutes):
            clock.advance(seconds=60)
            who = sessions.identify(token, is_activity=True, may_be_handed_over=True)
            sessions.hand_over(who, bob)  # as starting again does
        return who

    sessions.check_password(stay(9), PASSWORD)
    stay(10)
    with pytest.raises(ForbiddenError):
        sessions.identify(token, is_activity=True)
    with pytest.raises(NotSignedInError):
        stay(1)
