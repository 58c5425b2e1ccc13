import os
import runpy
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from hatchling.build import build_sdist, build_wheel

ROOT = Path(__file__).parents[2]
HOOK = runpy.run_path(str(ROOT / "hatch_build.py"))
MODELS = ROOT / HOOK["MODELS"]


def test_the_wheel_alone_runs_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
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
    assert "Apache License" in (tmp_path / "installed/palmgate/vision/models/LICENSE").read_text()


def test_a_source_archive_carries_the_models(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with tarfile.open(tmp_path / build_sdist(str(tmp_path))) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"hatch_build.py", *(f"{HOOK['MODELS']}/{name}" for name in HOOK["SHA256"])} <= names


def test_an_offline_build_takes_the_models_from_a_wheel_in_a_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PALMGATE_MODELS", str(tmp_path))
    with zipfile.ZipFile(tmp_path / "mediapipe-0.10.21-any.whl", "w") as wheel:
        for file in MODELS.iterdir():
            wheel.write(file, f"mediapipe/modules/{file.name}")
    HOOK["provide_models"](tmp_path / "built")
    for name in HOOK["SHA256"]:
        assert (tmp_path / "built" / name).read_bytes() == (MODELS / name).read_bytes()


def test_a_model_with_another_hash_stops_the_build(tmp_path, monkeypatch):
    given = shutil.copytree(MODELS, tmp_path / "given")
    (given / "hand_landmark_lite.tflite").write_bytes(b"another model")
    monkeypatch.setenv("PALMGATE_MODELS", str(given))
    with pytest.raises(RuntimeError, match=r": hand_landmark_lite\.tflite$"):
        HOOK["provide_models"](tmp_path / "built")
    assert not (tmp_path / "built").exists()
