"""Every route refuses what it does not know, and then changes nothing."""

import asyncio
from dataclasses import dataclass
from typing import Annotated
from unittest.mock import Mock

import httpx
import pytest
from fastapi import Body, Query
from pydantic import BaseModel

from palmgate.web.app import hub_app, remote_app
from support import BOB, frame, palmgate, png
from web.guards.routes import every_route
from web.screens import PASSWORD
from web.test_api import Client

TAKE_A_FILE = {
    ("POST", "/api/admin/import"),
    ("PUT", "/api/admin/upgrade/package"),
    ("PUT", "/api/admin/upgrade/signature"),
    ("POST", "/sim/place"),
    ("PUT", "/sim/view"),
}
TAKE_ANY_SETTING = {("PATCH", "/api/admin/settings"), ("PATCH", "/api/admin/setup/settings")}


def refused_field(answer):
    assert answer.status_code == 422, (answer.request, answer.text)
    assert answer.json().keys() == {"error", "code", "message", "field"}
    return answer.json()["field"]


def test_every_route_refuses_an_unknown_parameter_or_key(state, start_daemon):
    daemon = start_daemon(state)
    http, admin = daemon.http, Client(daemon.http, person_id="007").token
    code = palmgate("--state", state, "setup-code").stdout.partition(": ")[2].strip()
    installer = http.post("/api/setup-session", json={"code": code}).json()["token"]
    log, routes = daemon.log(), every_route()
    assert len(routes) > 100
    for route in routes:
        token = installer if "/setup/" in route[1] else admin
        headers = {"Authorization": f"Bearer {token}"}
        assert refused_field(http.request(*route, params={"typo": 1}, headers=headers)) == "typo"
        if route in TAKE_A_FILE:
            continue
        answer = http.request(*route, json={"typo": 1}, headers=headers)
        if route in TAKE_ANY_SETTING:
            assert answer.status_code == 400 and "typo" in answer.text
        else:
            assert refused_field(answer) == "typo"
    assert (daemon.log(), daemon.relay()) == (log, [])


def test_who_is_asking_is_checked_first(state, start_daemon):
    http = start_daemon(state).http
    for route in every_route():
        if route[1].startswith("/api/admin/"):
            assert http.request(*route, params={"typo": 1}, json={"typo": 1}).status_code == 401
    assert Client(http, person_id="9")("POST", "/unlock?typo=1").status_code == 403


def test_a_slip_changes_nothing(state, start_daemon):
    daemon = start_daemon(state)
    admin, members = Client(daemon.http, person_id="007"), b"id,name\n12,Eva"
    before, log = admin("GET", "/people").json(), daemon.log()
    for field, method, path, options in [
        ("dryrun", "POST", "/import?dryrun=true", {"content": members}),
        ("dry_run", "POST", "/import?dry_run=true&dry_run=false", {"content": members}),
        ("hand", "DELETE", "/person/hands?id=7&hand=left", {}),
        ("side", "DELETE", "/person/hands?id=7", {"json": {"side": "left"}}),
        ("side", "DELETE", "/person/hands?id=7", {"content": iter([b'{"side": "left"}'])}),
        ("body", "DELETE", "/person/hands?id=7", {"content": b"side=left"}),
        ("id", "DELETE", "/person?id=9&id=7", {}),
        ("dures", "PUT", "/person/pin?id=7", {"json": {"pin": "9999", "dures": True}}),
        ("body", "PUT", "/person/pin?id=7", {"content": b'{"pin": "9999"}'}),  # not sent as JSON
        ("nmae", "PATCH", "/people", {"json": {"ids": ["7"], "details": {"nmae": "Bo"}}}),
    ]:
        assert refused_field(admin(method, path, **options)) == field
    assert (admin("GET", "/people").json(), daemon.log()) == (before, log)


def test_files_and_repeated_parameters_still_arrive(state, start_daemon):
    daemon = start_daemon(state)
    admin = Client(daemon.http, person_id="007")
    query = {"map": ["id=Ref", "name=Who"]}
    done = admin("POST", "/import", params=query, content=b"Ref,Who\n12,Eva").json()
    assert done["result"]["added_names"] == ["Eva"]
    assert admin("GET", "/log?event=sign-in&event=changed").status_code == 200
    assert daemon.http.post("/sim/place", content=iter([png(frame(BOB))])).json()["person"] == "7"
    signing_in = {"id": "007", "password": PASSWORD, "desk": True}
    assert daemon.http.post("/api/session", json=signing_in).status_code == 200


@dataclass
class Leaf:
    size: int = 0


class Branch(BaseModel):
    leaves: dict[str, list[Leaf]] = {}


@pytest.mark.parametrize("make_app", [hub_app, lambda parts: remote_app(parts, ["localhost"])])
def test_a_new_route_is_strict_without_asking(make_app):
    parts = Mock(metrics=None)
    parts.site.settings.site.language = "en"
    app = make_app(parts)

    @app.post("/tree")
    def plant(
        branch: Annotated[Branch | None, Body(embed=True)] = None,
        tags: Annotated[set[str] | None, Query(alias="tag")] = None,
    ) -> None: ...

    def post(path, **options):
        http = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost")
        return asyncio.run(http.post(path, **options))

    good, bad = ({"branch": {"leaves": {"a": [{key: 1}]}}} for key in ("size", "sise"))
    assert post("/tree?tag=a&tag=b", json=good).status_code == 200
    assert refused_field(post("/tree", json=bad)) == "sise"
    assert refused_field(post("/tree?tags=a")) == "tags"
