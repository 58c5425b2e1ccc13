import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.build import build_wheel


def test_the_wheel_alone_runs_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        wheel.extractall(tmp_path / "installed")
    monkeypatch.chdir(tmp_path)
    env = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}

    def python(*arguments):
        return subprocess.check_output([sys.executable, *arguments], env=env, text=True)

    for package in ("palmgate", "palmgate_hardware", "palmgate_migrations", "palmgate_systemd"):
        assert python("-c", f"import {package} as p; print(p.__file__)").startswith(str(tmp_path))
    assert (tmp_path / "installed/palmgate/web/static/kiosk.html").exists()
    story = python("-m", "palmgate", "demo", "--check")
    assert "accepted as 001: the door opened" in story
    assert "A stranger  reject" in story
