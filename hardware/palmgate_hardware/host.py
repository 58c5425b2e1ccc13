"""The few things that the kiosk asks of its operating system, and that need privileges."""

import subprocess
from datetime import datetime
from pathlib import Path
from typing import Protocol

from palmgate_hardware.errors import DeviceError


class Host(Protocol):
    def set_time(self, at: datetime) -> None: ...

    def mount_stick(self) -> Path:
        """The folder of the USB stick that is plugged in."""

    def reboot(self) -> None: ...


class LinuxHost:
    """Asks systemd and udisks, so polkit decides what the service's user may do."""

    def set_time(self, at: datetime) -> None:
        _run("timedatectl", "--no-ask-password", "set-time", f"@{at.timestamp():.0f}")

    def mount_stick(self) -> Path:
        devices = sorted(Path("/dev/disk/by-id").glob("usb-*-part1"))
        if len(devices) != 1:
            raise DeviceError("plug in one USB stick")
        device = str(devices[0].resolve())
        if not _run("lsblk", "--noheadings", "--output", "MOUNTPOINT", device):
            _run("udisksctl", "mount", "--no-user-interaction", "--block-device", device)
        return Path(_run("lsblk", "--noheadings", "--output", "MOUNTPOINT", device))

    def reboot(self) -> None:
        _run("systemctl", "--no-ask-password", "reboot")


def _run(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise DeviceError(f"{command[0]}: {error}") from error
    if done.returncode:
        raise DeviceError(f"{command[0]}: {done.stderr.strip()}")
    return done.stdout.strip()
