import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from forked import PALMGATE
from hub.sites import Server, free_port
from palmgate.errors import PalmgateError
from palmgate.service.hub.identity import make_hub
from support import (
    ALICE,
    error_line,
    frame,
    is_running,
    lines,
    open_site,
    palmgate,
    wait_until,
)


def test_from_one_kiosk_to_a_site_by_command(state, tmp_path, start_daemon):
    def at_hub(*arguments):
        return palmgate("--state", state, *arguments)

    assert "no hub" in error_line(at_hub("hub", "serve", "--port", "0"))
    assert "HOST:PORT" in error_line(at_hub("hub", "init", "--address", "somewhere"))
    at_hub("hub", "init", "--address", f"127.0.0.1:{free_port()}")
    serve = [*PALMGATE, "--state", state, "hub", "serve", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as hub:
        try:
            url = hub.stdout.readline().split()[2]
            invitation = at_hub("hub", "invite", "back door", "--everyone").stdout.split()[-1]
            assert (
                palmgate("--state", tmp_path / "door", "join", invitation).stdout
                == "Joined as back door.\n"
            )
            # Without its daemon, a door's command reaches the hub by itself.
            assert palmgate("--state", tmp_path / "door", "people", "add", "new").returncode == 0
            door = start_daemon(tmp_path / "door")
            wait_until(lambda: "arriving" not in lines(door.cli("status", "--json"))[0]["warnings"])
            assert door.place(frame(ALICE))["person"] == "007"
            door.settled_relay()
            at_hub("unlock", "--door", "back door")
            assert door.cli("people", "remove", "007", "--yes").returncode == 0
            assert door.place(frame(ALICE))["outcome"] == "reject"
            assert door.settled_relay() == [True, False] * 2
            assert [each["id"] for each in lines(at_hub("people", "list", "--json"))] == [
                "7",
                "new",
            ]
            (entry,) = lines(at_hub("log", "--json", "--event", "granted"))
            assert (entry["door"], entry["person"], entry["name"]) == ("back door", "007", None)
            (listed,) = lines(at_hub("hub", "doors", "--json"))
            assert (listed["state"], listed["pending"]) == ("online", 0)
            assert httpx.get(f"{url}/api/site", trust_env=False).json()["is_hub"]
            assert at_hub("status").stdout.startswith("The hub is running.")
            checked = {each["check"] for each in lines(at_hub("doctor", "--json"))}
            assert "database" in checked
            assert not checked & {"camera", "door", "pins", "relay safety"}
            assert "Bob" in at_hub("hub", "revoke", "back door").stdout
            children = Path(f"/proc/{hub.pid}/task").glob("*/children")
            (nats,) = (int(pid) for each in children for pid in each.read_text().split())
        finally:
            hub.kill()
    wait_until(lambda: not is_running(nats))
    stopped = {each["check"]: each["fix"] for each in lines(at_hub("doctor", "--json"))}
    assert "start palmgate-hub" in stopped["daemon"]
    assert not stopped.keys() & {"camera", "door", "pins", "relay safety"}


def test_a_running_kiosk_becomes_the_hub_and_another_joins_it(state, tmp_path, start_daemon):
    first, second = start_daemon(state), start_daemon(tmp_path / "second")
    first.cli("hub", "init", "--address", f"localhost:{free_port()}")
    wait_until(lambda: (state / "nats/server.log").exists())
    second.cli("join", first.cli("hub", "invite", "back", "--everyone").stdout)
    wait_until(lambda: lines(second.cli("status", "--json"))[0]["hands"] == 2)
    assert [each.place(frame(ALICE))["person"] for each in (first, second)] == ["007", "007"]
    wait_until(
        lambda: {each["door_in"] for each in lines(first.cli("inside", "--json"))} == {"back"}
    )


def test_a_hub_says_why_it_cannot_start(hub, tmp_path, monkeypatch):
    with closing(open_site(tmp_path / "second")) as site:
        make_hub(site, hub.site.hub.identity.address, "test")
    with pytest.raises(PalmgateError, match="which the doors connect to, cannot be used"):
        (second := Server(tmp_path / "second")).start()
    second.stop()
    hub.stop()
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(PalmgateError, match="apt install nats-server"):
        hub.start()
