"""Tell systemd that the service is ready or alive, as in sd_notify(3)."""

import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    """Never blocks or fails, since the door's loop calls it. Without systemd it does nothing."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender, suppress(OSError):
            abstract = "\0" + address[1:] if address.startswith("@") else address
            sender.sendto(message.encode(), socket.MSG_DONTWAIT, abstract)
