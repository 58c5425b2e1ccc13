"""What the daemon leaves in its runtime folder for the units around it."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

OUTPUTS_FILE = "outputs.json"
URL_FILE = "url"


def runtime_folder() -> Path | None:
    """None unless systemd runs the service."""
    folder = os.environ.get("RUNTIME_DIRECTORY")
    return Path(folder) if folder else None


def record_outputs(chip: int | None, pins: Sequence[int]) -> None:
    """The settings file may say something else by the time of a crash."""
    _publish(OUTPUTS_FILE, json.dumps([chip, pins]))


def record_url(url: str) -> None:
    _publish(URL_FILE, url)


def _publish(name: str, text: str) -> None:
    if folder := runtime_folder():
        (folder / name).write_text(text)
        (folder / name).chmod(0o644)
