"""An invitation in the boot partition's setup file."""

import subprocess

from forked import PALMGATE
from palmgate.service.hub import doors
from support import lines, palmgate, wait_until


def provision(state, boot, invitation):
    """Returns the command that systemd runs afterwards."""
    (boot / "palmgate-setup.toml").write_text(f'invitation = "{invitation}"')
    assert palmgate("--state", state, "provision", "--boot", boot).returncode == 0
    return [*PALMGATE, "--state", state, "provision", "--boot", boot, "--join"]


def test_it_waits_for_the_hub_while_the_door_runs_and_works_once(hub, tmp_path, start_daemon):
    (boot := tmp_path / "boot").mkdir()
    result = boot / "palmgate-setup-result.txt"
    invitation = doors.invite(hub.site, "back", True, "test").invitation
    hub.stop()
    command = provision(first := tmp_path / "first", boot, invitation)
    daemon = start_daemon(first)
    with subprocess.Popen(command) as joining:
        try:
            wait_until(lambda: "Hub: still trying" in result.read_text())
            hub.start()
            assert joining.wait(120) == 0
        finally:
            joining.kill()
    assert result.read_text().splitlines() == [
        "palmgate-setup.toml was wiped.",
        "Hub: joined as back.",
    ]
    wait_until(lambda: lines(daemon.cli("status", "--json"))[0]["door"] == "back")

    subprocess.run(provision(tmp_path / "second", boot, invitation), check=True, timeout=120)
    assert "Hub: not joined: the invitation is mistyped, used" in result.read_text()
    assert list(tmp_path.glob("*/invitation")) == []
