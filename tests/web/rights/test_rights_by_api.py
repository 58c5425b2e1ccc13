"""Through the API, nothing is granted by absence, and a change is made whole or not at all."""

from datetime import timedelta

import pytest

from web import gym
from web.test_api import Client, route_table
from web.test_programs import token

CARD = "77:48213"


@pytest.fixture
def daemon(state, start_daemon):
    return start_daemon(gym.fill(state), f'[site]\ntime_zone = "{gym.ZONE}"')


@pytest.fixture
def admin(daemon):
    return Client(daemon.http, person_id="007")


@pytest.fixture(params=["enroller", "token"])
def deputy(request, daemon):
    if request.param == "token":
        return token(daemon, "--scope", "people")
    return Client(daemon.http, person_id="9")


def opens(daemon, card):
    return daemon.http.post("/sim/card", json={"card": card}).json()["outcome"] == "accept"


def refusal(answer):
    return answer.status_code, answer.json()["code"]


def in_days(days):
    return str(gym.today() + timedelta(days))


@pytest.mark.parametrize(
    "steps",
    [
        [{"group": None}],
        [{"groups": []}],
        [{"suspended": True, "remove_groups": ["Staff"]}, {"suspended": False}],
    ],
)
def test_whoever_loses_their_last_group_gets_in_nowhere(daemon, api, steps):
    assert opens(daemon, "90:104")
    for details in steps:
        person = api("PATCH", "person", details, id="104")
    assert (person["memberships"], person["suspended"]) == ([], False)
    assert not opens(daemon, "90:104")


def test_only_someone_added_without_a_group_field_joins_the_default_group(daemon, admin, api):
    def added(number, **details):
        details |= {"card": f"91:{number}", "no_hand_until": "9999-12-31"}
        person = api("POST", "person", details, id=f"n{number}")
        return person["groups"], opens(daemon, person["card"])

    assert added(1) == (["Everyone"], True)
    assert added(2, group=None) == added(3, groups=[]) == ([], False)
    api("PUT", "groups/default", {"name": None})
    assert added(4) == ([], False)
    assert admin("PATCH", "/person?id=n4", json={"allow_no_group": True}).status_code == 422


def test_a_pass_keeps_an_end_and_is_used_up(daemon, admin, api):
    wanted = {"name": "Vi", "valid_until": in_days(1), "card": CARD, "uses": 2}
    for wrong, code in [({"doors": ["attic"]}, "unknown_door"), ({"uses": 0}, "value_too_low")]:
        assert admin("POST", "/passes", json=wanted | wrong).json()["code"] == code
    visitor = api("POST", "passes", wanted)["person"]["id"]
    assert [opens(daemon, CARD) for _ in range(3)] == [True, True, False]
    for end in (in_days(1), in_days(-1)):
        api("PATCH", "person", {"valid_until": end}, id=visitor)
        cleared = {"valid_until": None}
        one = admin("PATCH", "/person", params={"id": visitor}, json=cleared)
        many = admin("PATCH", "/people", json={"ids": [visitor], "details": cleared})
        assert refusal(one) == refusal(many) == (400, "pass_too_long")
        assert api("GET", "person", id=visitor)["valid_until"] == end


def test_an_empty_body_clears_neither_a_pin_nor_a_role(admin, api):
    for path, key, held in [
        ("/person/pin?id=7", "pin", "has_pin"),
        ("/person/role?id=9", "role", "role"),
    ]:
        person = {"id": path.partition("=")[2]}
        answer = admin("PUT", path, json={})
        assert (answer.status_code, answer.json()["field"]) == (422, key)
        assert api("GET", "person", **person)[held]
        admin("PUT", path, json={key: None}).raise_for_status()
        assert not api("GET", "person", **person)[held]


def test_only_an_admin_lifts_an_admins_suspension(deputy, api):
    deputy("PATCH", "/person?id=102", json={"suspended": True}).raise_for_status()
    deputy("PATCH", "/person?id=104", json={"suspended": True}).raise_for_status()
    resumed, before = {"suspended": False}, api("GET", "people", count=100)
    for method, path, body in [
        ("PATCH", "/person?id=102", resumed),
        ("PUT", "/person?id=102", resumed),
        ("PATCH", "/people", {"ids": ["104", "102"], "details": resumed}),
        ("DELETE", "/person?id=102", None),
        ("DELETE", "/people", {"ids": ["104", "102"]}),
    ]:
        assert refusal(deputy(method, path, json=body)) == (403, "suspended_by_admin")
    assert api("GET", "people", count=100) == before
    assert deputy("PATCH", "/person?id=104", json=resumed).json()["suspended_by"] == []
    assert api("PATCH", "person", resumed, id="102")["suspended_by"] == []


def test_a_deputy_gives_no_endless_pass(deputy):
    endless = deputy("POST", "/passes", json={"name": "Vi", "valid_until": "9999-12-31"})
    assert refusal(endless) == (400, "pass_too_long")
    issued = deputy("POST", "/passes", json={"name": "Vi", "valid_until": in_days(1)}).json()
    for end in (None, "9999-12-31", in_days(100)):
        longer = deputy(
            "PATCH", "/person", params={"id": issued["person"]["id"]}, json={"valid_until": end}
        )
        assert refusal(longer) == (400, "pass_too_long")


def test_a_token_that_only_reads_sees_no_whole_card(daemon, admin, api):
    api("PATCH", "person", {"add_cards": [CARD]}, id="104")
    api("POST", "passes", {"name": "Vi", "valid_until": in_days(1), "card": "77:48214"})
    assert [opens(daemon, card) for card in (CARD, "77:48215")] == [True, False]
    reader = token(daemon)
    paths = [
        path.removeprefix("/api/admin")
        for method, path in route_table()
        if method == "GET" and "/api/admin/" in path
    ]
    answers = {
        path: reader("GET", path) for path in [*paths, "/people?count=100", "/person?id=104"]
    }
    assert all(answers[path].is_success for path in ("/people.csv", "/log", "/log.csv", "/inside"))
    assert [
        path
        for path, answer in answers.items()
        if "77:4821" in answer.text or "90:104" in answer.text
    ] == []
    assert answers["/person?id=104"].json()["cards"] == ["…04", "…13"]
    assert CARD in admin("GET", "/people.csv").text
    for part in (CARD, "48213"):
        found = [
            each("GET", "/people", params={"q": part}).json()["total"] for each in (admin, reader)
        ]
        assert found == [1, 0]


def test_a_refused_change_changes_nothing(daemon, admin, api):
    before = api("GET", "people", count=100), api("GET", "log")
    without_a_hand = {"pin": "9999", "add_cards": ["90:104"], "no_hand_until": "9999-12-31"}
    for method, path, body, code in [
        ("PATCH", "/person?id=7", without_a_hand, "card_taken"),
        ("POST", "/person?id=new", without_a_hand, "card_taken"),
        (
            "PATCH",
            "/people",
            {"ids": ["100", "103"], "details": {"add_cards": [CARD]}},
            "card_taken",
        ),
        (
            "PATCH",
            "/people",
            {"ids": ["100", "nobody"], "details": {"suspended": True}},
            "unknown_person",
        ),
        ("DELETE", "/people", {"ids": ["100", "nobody"]}, "unknown_person"),
        ("DELETE", "/people", {"ids": ["100", "007"]}, "last_admin"),
    ]:
        assert admin(method, path, json=body).json()["code"] == code
    assert (api("GET", "people", count=100), api("GET", "log")) == before
    api("PATCH", "person", {"no_hand_until": "9999-12-31"}, id="7")
    typed = [
        daemon.http.post("/sim/keypad", json={"id": "7", "pin": pin}) for pin in ("9999", "1234")
    ]
    assert [each.json()["outcome"] for each in typed] == ["reject", "accept"]


def test_a_second_card_leaves_the_first(daemon, api):
    assert api("PATCH", "person", {"add_cards": [CARD]}, id="104")["cards"] == ["90:104", CARD]
    assert opens(daemon, "90:104") and opens(daemon, CARD)
