"""The command that runs the door."""

import signal
import threading
from typing import Annotated

import typer

from palmgate.cli.context import invoked
from palmgate_systemd.notify import notify
from palmgate_systemd.runtime import record_url

Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help="On loopback. 0 takes a free one.")
]


def serve(
    context: typer.Context,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Use mock pins and a simulated camera.")
    ] = False,
    port: Port = None,
) -> None:
    """Run the door until stopped."""
    from palmgate.cli.daemon.assembly import Daemon, run_until  # other commands need no web server

    def announce(daemon: Daemon) -> None:
        print(f"Serving on {daemon.url}" + (" with simulated hardware." if simulate else "."))
        record_url(daemon.url)
        notify("READY=1")

    port = invoked(context).settings.web.port if port is None else port
    run_until(stop_signal(), invoked(context), announce, simulate=simulate, port=port)


def stop_signal() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    return stopping
