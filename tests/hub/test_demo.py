import os
import re
import signal
import subprocess
from pathlib import Path

from forked import PALMGATE
from palmgate.evaluation.bench.daemon import family
from support import error_line, is_running, lines, palmgate
from web.screens import running_first


def test_the_demo_of_a_site_tells_its_story_takes_commands_and_leaves_nothing(tmp_path):
    without_browser = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [*PALMGATE, "demo", "--doors", "2"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | without_browser,
    ) as demo:
        try:
            story = ""
            while "Commands work too" not in story:
                line = demo.stdout.readline()
                assert line, story
                story += line
            hub = Path(re.search(r"--state (\S+)", story)[1])
            listed = lines(palmgate("--state", hub, "hub", "doors", "--json"))
            processes = [pid for daemon in family(demo.pid)[1:] for pid in family(daemon)]
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.stdout.read() == ""
    assert demo.returncode == 0
    assert re.findall(r"(\d+) at (\w+) +(accepted|reject)", story) == [
        ("001", "front", "accepted"),
        ("001", "office", "reject"),
        ("002", "office", "accepted"),
        ("001", "front", "reject"),
        ("002", "office", "reject"),
        ("003", "front", "accepted"),
    ]
    assert {each["name"]: each["state"] for each in listed} == {
        "front": "online",
        "office": "online",
    }
    assert len(processes) > 3
    assert not any(map(is_running, processes))
    assert not hub.parent.exists()


def test_the_demo_says_how_to_get_nats(tmp_path):
    hidden = running_first("import shutil; shutil.which = lambda *_, **__: None", tmp_path)
    assert "apt install nats-server" in error_line(palmgate("demo", "--doors", 3, env=hidden))
