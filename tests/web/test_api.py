import re
import socket
import ssl
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest

from palmgate.access.details import Details
from palmgate.access.people import PersonError
from palmgate.access.roles import NotSignedInError, TooManyTriesError
from palmgate.service.kiosk.lockouts import SiteLockouts
from palmgate.service.people import people, removal, staff
from palmgate.service.people.sessions import Sessions
from palmgate.web.app import kiosk_app
from palmgate.web.request_checks import RequestGuard
from support import ALICE, BOB, CAROL, STRANGER, error_line, frame, palmgate, wait_until
from web.screens import PASSWORD

PUBLIC = {
    "/",
    "/admin",
    "/healthz",
    "/api/openapi.json",
    "/api/site",
    "/api/session",
    "/api/setup-session",
}
FOR_ENROLLERS = {
    *("GET /people", "GET /groups", "GET /holidays", "GET /settings", "GET /time-zones"),
    *("GET /person", "POST /person", "PATCH /person", "DELETE /person", "PUT /person/pin"),
    *("POST /card", "PUT /person", "PUT /person/id", "DELETE /person/hands", "PATCH /people"),
    *("DELETE /people", "POST /passes", "GET /inside"),
    *("GET /enrollment", "POST /enrollment", "DELETE /enrollment", "POST /enrollment/another"),
    *("POST /enrollment/confirm", "POST /session", "POST /session/confirm", "DELETE /session"),
    *("POST /enrollment/handover", "PUT /enrollment/pin"),
}


class Client:
    def __init__(self, http, token=None, person_id=None, password=PASSWORD):
        self.http = http
        self.token = (
            token
            or http.post("/api/session", json={"id": person_id, "password": password}).json()[
                "token"
            ]
        )

    def __call__(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        return self.http.request(method, f"/api/admin{path}", headers=headers, **options)


def route_table():
    """Of the kiosk's app on real hardware, hidden routes included."""
    parts = SimpleNamespace(
        kiosk=SimpleNamespace(entrance=SimpleNamespace(on_attempt=[])), metrics=None
    )
    app = kiosk_app(parts, None)
    listed = {
        (method.upper(), path) for path, item in app.openapi()["paths"].items() for method in item
    }
    return sorted(
        listed
        | {
            ("GET", route.path)
            for route in app.routes
            if getattr(route, "path", None) and not getattr(route, "include_in_schema", False)
        }
    )


def test_every_admin_route_checks_identity_and_role(state, start_daemon):
    http = start_daemon(state).http
    admin_routes = [
        (m, path.removeprefix("/api/admin"))
        for m, path in route_table()
        if path.startswith("/api/admin/")
    ]
    others = {
        path for _, path in route_table() if not path.startswith(("/api/admin/", "/api/screen"))
    }
    assert others == PUBLIC | {"/static"}
    assert len(admin_routes) > 40
    enroller, allowed = Client(http, person_id="9"), set()
    for method, path in sorted(admin_routes, key=lambda route: route == ("DELETE", "/session")):
        assert http.request(method, f"/api/admin{path}").status_code == 401, path
        assert Client(http, "made up")(method, path).status_code == 401, path
        if enroller(method, path).status_code != 403:
            allowed.add(f"{method} {path}")
    assert allowed == FOR_ENROLLERS
    assert enroller("GET", "/people").status_code == 401


def test_an_enroller_cannot_touch_an_admin_and_the_last_admin_stays(state, start_daemon):
    http = start_daemon(state).http
    admin, enroller = Client(http, person_id="007"), Client(http, person_id="9")
    consent = enroller("GET", "/settings").json()["privacy.consent_text"]
    changes = [("DELETE", "/person", None), ("PATCH", "/person", {"suspended": True})]
    for method, path, body in [
        *changes,
        ("PUT", "/person/pin", {"pin": "1111"}),
        ("POST", "/enrollment", {"id": " 007", "is_new": False, "agreed_to": consent}),
    ]:
        query = {} if path == "/enrollment" else {"id": "007 "}
        assert enroller(method, path, params=query, json=body).status_code == 403
    assert (
        enroller("PATCH", "/person", params={"id": "7"}, json={"role": "admin"}).status_code == 422
    )
    for method, path, body in [*changes, ("PUT", "/person/role", {"role": "enroller"})]:
        assert "last admin" in admin(method, path, params={"id": "007"}, json=body).json()["error"]
    assert "last admin" in error_line(
        palmgate("--state", state, "people", "remove", "007", "--yes")
    )
    admin("PATCH", "/person", params={"id": "9"}, json={"suspended": True}).raise_for_status()
    assert enroller("GET", "/people").status_code == 401


def test_sign_in_is_rate_limited_and_a_setup_code_gets_the_admin_back_once(state, start_daemon):
    daemon = start_daemon(state)
    http, old = daemon.http, Client(daemon.http, person_id="007")
    assert http.post("/api/setup-session", json={"code": ""}).status_code == 401
    tries = [
        http.post("/api/session", json={"id": "9", "password": each})
        for each in ["x"] * 5 + [PASSWORD]
    ]
    assert [each.status_code for each in tries] == [401] * 5 + [429]
    code = palmgate("--state", state, "setup-code").stdout.partition(": ")[2].strip()
    installer = Client(http, http.post("/api/setup-session", json={"code": code}).json()["token"])
    assert installer("POST", "/unlock").status_code == 403
    installer(
        "POST", "/setup/admin", json={"id": "007", "password": "new secret"}
    ).raise_for_status()
    assert installer("GET", "/health").status_code == old("GET", "/health").status_code == 401
    assert http.post("/api/setup-session", json={"code": code}).status_code == 401
    assert (
        Client(http, person_id="007", password="new secret")("GET", "/people").json()["total"] == 3
    )
    assert daemon.place(frame(ALICE))["name"] == "Alice"


def test_only_activity_keeps_a_session_alive(site, clock):
    sessions = Sessions(site, SiteLockouts(site), "screen")
    token = sessions.sign_in("007", PASSWORD)
    for is_activity in (True, False):
        clock.advance(seconds=100)
        assert sessions.identify(token, is_activity=is_activity).actor == "screen:007"
    clock.advance(seconds=21)
    with pytest.raises(NotSignedInError):
        sessions.identify(token, is_activity=True)


def test_the_public_screen_shows_no_score_and_not_which_ids_exist(state, start_daemon):
    daemon, seen = start_daemon(state), []
    for typed_id in ("7", "nobody"):
        told = [daemon.http.post("/api/screen/keypad", json={"id": typed_id, "pin": "0000"}).text]
        told.append(daemon.http.get("/api/screen").json()["state"]["result"] | {"number": 0})
        daemon.http.post("/api/screen/keypad", json={"id": typed_id})
        told.append(daemon.http.get("/api/screen").json()["state"]["waiting_for"])
        daemon.place(frame(CAROL))
        seen.append(
            [*told, daemon.http.get("/api/screen").json()["state"]["result"] | {"number": 0}]
        )
    assert seen[0] == seen[1]
    assert seen[0][-1] == {
        "number": 0,
        "outcome": "reject",
        "message": "not_recognized",
        "name": None,
    }
    wait_until(lambda: daemon.http.get("/api/screen/preview.jpg").status_code == 404)
    daemon.place(frame(BOB))
    daemon.settled_relay()
    assert daemon.http.get("/api/screen").json()["state"]["result"] is None


def test_enrolling_anothers_hand_opens_nothing_and_an_unwatched_enrollment_ends(
    state, start_daemon
):
    daemon = start_daemon(state)
    admin = Client(daemon.http, person_id="007")
    wanted = {
        "id": "5",
        "is_new": True,
        "agreed_to": admin("GET", "/settings").json()["privacy.consent_text"],
    }
    assert admin("POST", "/enrollment", json=wanted | {"agreed_to": "yes"}).status_code == 400
    assert admin("POST", "/enrollment", json=wanted | {"id": "7"}).status_code == 400
    image = frame(BOB)
    admin("POST", "/enrollment", json=wanted).raise_for_status()
    assert daemon.place(image)["outcome"] == "enrolling"
    assert admin("GET", "/enrollment").json()["error"] == "this hand is already enrolled as 7"
    assert daemon.relay() == []
    wait_until(lambda: not daemon.http.get("/api/screen").json()["state"]["enrolling"])
    assert daemon.place(image)["person"] == "7"


def test_settings_change_at_once_keep_comments_and_leave_wiring_alone(state, start_daemon):
    daemon = start_daemon(state, "# by the installer\n[door]\nunlock_s = 2")
    admin = Client(daemon.http, person_id="007")
    for wrong in ({"gpio.relay": 22}, {"door.unlock_s": 999}, {"site.time_zone": "Europe"}):
        assert admin("PATCH", "/settings", json=wrong).status_code == 400
    changes = {"door.mode": "id_then_hand", "door.open_hours": ["mon-sun 00:00-24:00"]}
    admin("PATCH", "/settings", json=changes).raise_for_status()
    assert daemon.place(frame(ALICE))["reason"] == "id_required"
    assert daemon.relay() == []
    assert (state.parent / "daemon.toml").read_text().startswith("# by the installer")


def test_the_network_gets_admin_routes_only_over_tls(state, start_daemon):
    with closing(socket.create_server(("127.0.0.1", 0))) as free:
        port = free.getsockname()[1]
    remote = (
        f'[remote]\nenabled = true\naddress = "127.0.0.1"\nport = {port}\nnames = ["localhost"]'
    )
    start_daemon(state, remote)
    trust = ssl.create_default_context(cafile=state / "tls.pem")
    with httpx.Client(
        base_url=f"https://localhost:{port}", verify=trust, trust_env=False, timeout=60
    ) as http:
        admin = Client(http, person_id="007")
        program = Client(http, admin("POST", "/tokens", json={"name": "HR"}).json()["token"])
        assert program("GET", "/people", params={"q": "ALI"}).json()["total"] == 1
        assert program.token.encode() not in (state / "palmgate.db").read_bytes()
        paths = " ".join(http.get("/api/openapi.json").json()["paths"])
        assert not re.search("screen|sim|enrollment|setup", paths)
        assert http.get("/api/screen").status_code == http.get("/sim/relay").status_code == 404
        assert http.get("/", headers={"Host": "site.example"}).status_code == 400
        assert http.get("/", headers={"Origin": f"http://localhost:{port}"}).status_code == 403
        for body in (bytes(70_000), iter([bytes(70_000)])):
            assert http.post("/api/session", content=body).status_code == 413
        admin("DELETE", "/tokens", params={"id": admin("GET", "/tokens").json()[0]["id"]})
        assert program("GET", "/people").status_code == 401
    with pytest.raises(httpx.TransportError):
        httpx.get(f"http://127.0.0.1:{port}/", trust_env=False)


def test_a_websocket_is_refused_before_any_route_sees_it():
    sent = []

    async def send(message):
        sent.append(message["type"])

    guard = RequestGuard(app=None, names=["localhost"], body_limits={})
    with pytest.raises(StopIteration):
        guard({"type": "websocket"}, None, send).send(None)
    assert sent == ["websocket.close"]


def test_the_last_admin_cannot_be_shut_out_by_a_date_or_beside_an_expired_one(site):
    for details in (Details(valid_until="2099-01-01"), Details(valid_from="2099-01-01")):
        with pytest.raises(PersonError, match="last admin"):
            people.edit_person(site, "007", details, "test")
    staff.set_role(site, "7", "admin", PASSWORD, "test")
    people.edit_person(site, "7", Details(valid_until="2020-01-01"), "test")
    with pytest.raises(PersonError, match="last admin"):
        removal.remove_person(site, "007", "test")
    with pytest.raises(PersonError, match="last admin"):
        staff.set_role(site, "007", None, None, "test")
    people.edit_person(site, "7", Details(valid_until=None), "test")
    removal.remove_person(site, "007", "test")


def test_a_password_reset_by_setup_code_ends_the_pause(site):
    guard = SiteLockouts(site)
    screen, desk = Sessions(site, guard, "screen"), Sessions(site, guard, "desk")
    for sessions, typed in [(screen, "007"), (desk, "007"), *((screen, n) for n in "abc")]:
        for _ in range(5):
            with pytest.raises(NotSignedInError):
                sessions.sign_in(typed, "wrong")
    with pytest.raises(TooManyTriesError):
        screen.sign_in("9", PASSWORD)
    screen.sign_in_installer(staff.new_setup_code(site, "test"))
    staff.make_admin_by_code(site, "007", "", "new secret")
    assert screen.sign_in("007", "new secret")
    assert desk.sign_in("007", "new secret")


def test_placements_keep_no_admin_signed_in(state, start_daemon):
    daemon = start_daemon(state, "[web]\nidle_s = 5")
    admin = Client(daemon.http, person_id="007")
    consent = admin("GET", "/settings").json()["privacy.consent_text"]
    wanted = {"id": "5", "is_new": True, "agreed_to": consent}
    admin("POST", "/enrollment", json=wanted).raise_for_status()

    def is_signed_out():
        daemon.place(frame(STRANGER))
        return admin("GET", "/enrollment").status_code == 401

    wait_until(is_signed_out)


def test_an_import_offers_what_a_list_leaves_open_and_takes_the_answers(state, start_daemon):
    daemon = start_daemon(state)
    admin, data = Client(daemon.http, person_id="007"), "Ref;Name\n1;Přemysl\n".encode("cp1250")

    def post(status, **query):
        answer = admin("POST", "/import", content=data, params={"source": "gym", **query})
        assert answer.status_code == status
        return answer.json()

    asked = post(400)
    assert (asked["code"], asked["field"]) == ("which_encoding", "encoding")
    assert {"value": "cp1250", "samples": ["Přemysl"]} in asked["question"]["choices"]
    assert [each["name"] for each in post(400, encoding="cp1250")["columns"]] == ["Ref", "Name"]
    done = post(200, encoding="cp1250", map=["id=Ref", "name=Name"])
    assert (done["result"]["added_names"], done["ignored_columns"]) == (["Přemysl"], [])
    assert admin("GET", "/import/sources").json() == [{"name": "gym", "people": 1}]
    (file := state.parent / "list.csv").write_bytes(data + b"2;Bo\n")
    said = daemon.cli("people", "import", file, "--source", "gym").stdout
    assert "add 2: Bo (groups Everyone)\n" in said
