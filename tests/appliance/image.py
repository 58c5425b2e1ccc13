"""What the Raspberry Pi image's recipe asks for, read as rpi-image-gen reads it."""

import re
from pathlib import Path

import yaml

RECIPE = Path(__file__).parents[2] / "systemd/image"


def config():
    return yaml.safe_load((RECIPE / "config/palmgate.yaml").read_text())


def device():
    """Over the default of rpi-image-gen's layer device-user-credentials."""
    return {"user1sudo": "none"} | config()["device"]


def relations(field):
    """The packages that a field of the Debian package's control file names."""
    listed = re.search(rf"^{field}: (.*)", (RECIPE / "../deb/control").read_text(), re.MULTILINE)[1]
    return {each.split()[0] for each in listed.split(",")}


def packages():
    """Recommendations are not followed, and sudo is purged unless the user may use it."""
    layer = yaml.safe_load((RECIPE / "layer/palmgate.yaml").read_text())
    purged = {"sudo"} if device()["user1sudo"] == "none" else set()
    return ({*layer["mmdebstrap"]["packages"]} | relations("Depends")) - purged
