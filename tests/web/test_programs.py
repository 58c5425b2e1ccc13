"""What another program needs: a site set up over SSH, scoped tokens and stable errors."""

from datetime import UTC, datetime, timedelta

from support import error_line, lines, wait_until
from web.test_api import Client, route_table

HARMLESS = {"GET /settings", "GET /time-zones", "POST /session", "DELETE /session"}
SCOPES = {
    "people": {
        *("GET /people", "PATCH /people", "GET /groups", "GET /holidays", "GET /inside"),
        *(f"{method} /person" for method in ("GET", "POST", "PUT", "PATCH", "DELETE")),
        *("PUT /person/pin", "PUT /person/id", "DELETE /person/hands", "POST /passes"),
        *("DELETE /people", "POST /import", "GET /import/sources"),
    },
    "door": {
        *("GET /health", "POST /unlock", "POST /lock", "PUT /lockdown", "DELETE /alarms"),
        *("DELETE /passback", "GET /doors"),
    },
}


def token(daemon, *options):
    made = daemon.cli("tokens", "create", "a program", "--owner", "007", *options)
    return Client(daemon.http, made.stdout.strip())


def test_a_token_can_do_only_what_its_scope_allows(state, start_daemon):
    daemon = start_daemon(state)
    routes = [(m, p.removeprefix("/api/admin")) for m, p in route_table() if "/api/admin/" in p]

    def allowed(client):
        return {
            f"{m} {path}" for m, path in routes if client(m, path).status_code != 403
        } - HARMLESS

    least = allowed(token(daemon))
    assert {each.split()[0] for each in least} == {"GET"}
    assert "GET /log" in least
    assert least.isdisjoint({"GET /tokens", "GET /person/data"})
    clients = {scope: token(daemon, "--scope", scope) for scope in SCOPES}
    assert {scope: allowed(client) for scope, client in clients.items()} == SCOPES
    assert clients["people"]("PUT", "/person/pin?id=007", json={"pin": "1111"}).status_code == 403
    admin = Client(daemon.http, person_id="007")
    assert admin("POST", "/tokens", json={"name": "x", "scope": "everything"}).status_code == 422
    made = admin("POST", "/tokens", json={"name": "x", "scope": "door"}).json()["token"]
    assert Client(daemon.http, made)("GET", "/people").json()["code"] == "scope_missing"


def test_put_adds_or_changes_and_errors_have_codes(state, start_daemon):
    admin = Client(start_daemon(state).http, person_id="007")
    missing = admin("GET", "/person?id=new")
    assert (missing.status_code, missing.json()["code"]) == (404, "unknown_person")
    assert admin(
        "PUT", "/person?id=new", json={"name": "Ada", "valid_until": "2099-01-01"}
    ).is_success
    changed = admin("PUT", "/person?id=new", json={"valid_from": "2098-01-01T16:00"}).json()
    assert [changed[key] for key in ("name", "valid_from", "valid_until")] == [
        "Ada",
        "2098-01-01T16:00:00",
        "2099-01-01",
    ]
    refused = [
        admin("PUT", "/person?id=new", json={"card": "hello world"}),
        admin("PUT", "/person?id=new", json={"valid_from": "soon"}),
        admin("PATCH", "/settings", json={"door.unlock_s": 999}),
        admin("PATCH", "/settings", json={"door.mode": "hand_then_pin"}),
        admin("GET", "/nothing"),
    ]
    assert [(each.json()["code"], each.json()["field"]) for each in refused] == [
        ("impossible_card", "card"),
        ("value_not_time", "valid_from"),
        ("value_too_high", "door.unlock_s"),
        ("pins_needed", None),
        ("unknown_request", None),
    ]


def test_a_days_work_by_command(tmp_path, start_daemon):
    daemon = start_daemon(tmp_path / "new")
    password = {"PALMGATE_PASSWORD": "a long password"}
    daemon.cli("staff", "add-admin", "boss", env=password)
    assert Client(daemon.http, person_id="boss", password="a long password")(
        "GET", "/log"
    ).is_success
    assert "last admin" in error_line(daemon.cli("staff", "role", "boss", "none"))
    until = f"{datetime.now(UTC) + timedelta(2):%Y-%m-%d} 9:00"
    (issued,) = lines(daemon.cli("people", "pass", "Vi Sitor", "--until", until, "--json"))
    assert (
        daemon.http.post("/sim/keypad", json={"pin": issued["pin"]}).json()["outcome"] == "accept"
    )
    daemon.cli("people", "rename", issued["person"]["id"], "guest")
    assert [(each["id"], each["name"]) for each in lines(daemon.cli("inside", "--json"))] == [
        ("guest", "Vi Sitor")
    ]
    daemon.cli("visits", "--csv", tmp_path / "visits.csv")
    assert "guest,Vi Sitor,True," in (tmp_path / "visits.csv").read_text()
    assert (
        "Vi Sitor (guest), by PIN" in daemon.cli("log", "--name", "sitor", "--door", "main").stdout
    )
    daemon.settled_relay()
    daemon.cli("clock", "--confirm")
    daemon.cli("unlock", "--until", (datetime.now(UTC) + timedelta(hours=1)).isoformat())
    assert "held open until" in daemon.cli("status").stdout
    daemon.cli("lock")
    wait_until(lambda: daemon.relay() == [True, False, True, False])
