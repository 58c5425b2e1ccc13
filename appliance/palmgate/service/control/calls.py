"""Run a service function as the state's one writer, whether or not the daemon is up.

A call goes over the daemon's Unix socket as JSON, typed by the function's own annotations. When no
daemon holds the state's lock, the caller takes it and runs the function itself.

Each call has its own connection, and each side ends its message by ending its half of that. While
the function gets on, the daemon sends spaces, so that a long job can be told from a hung daemon.
An open file among the arguments goes along as its descriptor.
"""

import json
import logging
import os
import select
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Concatenate, ParamSpec, Protocol, TypeVar

from palmgate.errors import PalmgateError
from palmgate.phrases import say
from palmgate.service.control.listener import Connection, Listener
from palmgate.service.control.wire import (
    Function,
    call_from_wire,
    call_to_wire,
    error_from_wire,
    error_to_wire,
    from_wire,
    hints,
    result_as_json,
)
from palmgate.service.site.forwarding import AT_THE_HUB
from palmgate.service.site.loops import Loops
from palmgate.service.site.site import Site
from palmgate.service.upkeep.ledger_copies import copy_news
from palmgate.store.files import StateError, StateLock, give_to_owner
from palmgate_hardware.errors import DeviceError

SOCKET_FILE = "control.sock"
LOCK_PATIENCE_S = 120.0
BEAT_S = 1.0
SILENCE_S = 15.0  # systemd's watchdog ends a frozen daemon sooner than this
STANDSTILL_S = 60.0  # a command whose thread has not run for this long is stuck
CHUNK_BYTES = 1 << 20
_REMEDY = "restart it (`sudo systemctl restart palmgate`), check what was done, and try again"
logger = logging.getLogger(__name__)

Params = ParamSpec("Params")
Result = TypeVar("Result")


class DaemonError(PalmgateError):
    """The daemon gave no answer. It may have done what was asked, or not."""


class Caller(Protocol):
    def __call__(
        self,
        function: Callable[Concatenate[Site, Params], Result],
        /,
        *args: Params.args,
        **kwargs: Params.kwargs,
    ) -> Result: ...


@contextmanager
def connect(state: Path, open_site: Callable[[], Site]) -> Iterator[Caller]:
    with ExitStack() as stack:
        lock = stack.enter_context(closing(StateLock(state)))
        if line := wait_for_turn(state, lock):
            line.close()
            yield partial(_ask_daemon, state)
        else:
            site = stack.enter_context(closing(open_site()))
            stack.callback(copy_news, site)
            yield partial(_run_here, site)


def wait_for_turn(state: Path, lock: StateLock) -> socket.socket | None:
    """Take the lock, or return a line to the daemon that holds it."""
    give_up_at = time.monotonic() + LOCK_PATIENCE_S
    while not lock.try_acquire():
        with suppress(FileNotFoundError, ConnectionRefusedError):
            return _dial(state)
        if time.monotonic() > give_up_at:
            raise StateError(
                f"{state} is in use by another palmgate command, "
                "or by a daemon that is starting or stopping"
            )
        time.sleep(0.05)
    return None


class ControlServer:
    """The daemon's end. Only the state's owner and root can reach the socket."""

    def __init__(self, site: Site, loops: Loops, functions: Sequence[Function]) -> None:
        self._site = site
        self._functions = {_name(function): function for function in functions}
        self._file = site.state.folder / SOCKET_FILE
        self._file.unlink(missing_ok=True)
        self._socket = socket.socket(socket.AF_UNIX)
        with _socket_path(site.state.folder) as path:
            self._socket.bind(path)
        self._file.chmod(0o600)
        give_to_owner(self._file)
        self._listener = Listener(
            loops, say("listened_commands", "commands"), self._socket, self._take
        )

    def close(self) -> None:
        self._listener.close()
        self._socket.close()
        self._file.unlink(missing_ok=True)

    def _take(self, line: Connection) -> None:
        threading.Thread(target=self._serve, args=(line,), name="a command", daemon=True).start()

    def _serve(self, line: Connection) -> None:
        with line, suppress(OSError), ExitStack() as stack:
            line.settimeout(SILENCE_S)
            start, descriptors, *_ = socket.recv_fds(line, 1, 1)
            files = [stack.enter_context(os.fdopen(each, "r+b")) for each in descriptors]
            request = start + _receive(line)
            if _is_abandoned(line):  # an unlock must not happen long after it was given up
                return
            line.work()
            with _beating(line):
                answer = self._answer(request, files)
            line.sendall(answer)

    def _answer(self, message: bytes, files: Sequence[BinaryIO]) -> bytes:
        try:
            request = json.loads(message)
            function = self._functions[request["function"]]
            arguments = call_from_wire(function, request["with"], files)
            return b'{"result": %b}' % result_as_json(function, self._site, **arguments)
        except (PalmgateError, DeviceError, OSError) as error:
            failure: Exception = error
        except Exception as error:
            logger.exception("a command failed")
            failure = DaemonError(f"the daemon could not do that ({error!r}): see its output")
        return json.dumps(error_to_wire(failure)).encode()


def _is_abandoned(line: socket.socket) -> bool:
    (hang_ups := select.poll()).register(line, select.POLLHUP)
    return bool(hang_ups.poll(0))


@contextmanager
def _beating(line: Connection) -> Iterator[None]:
    """Tell the caller that this thread gets on, or else that it is stuck."""
    is_done, own_clock = threading.Event(), time.pthread_getcpuclockid(threading.get_ident())

    def beat() -> None:
        used_ns, moved_at = 0, time.monotonic()
        with suppress(OSError):
            while not is_done.wait(BEAT_S):
                if used_ns != (used_ns := time.clock_gettime_ns(own_clock)):
                    moved_at = time.monotonic()
                if time.monotonic() - moved_at > STANDSTILL_S:
                    line.sendall(json.dumps({"stuck": True}).encode())
                    break
                line.sendall(b" ")
        if not is_done.is_set():
            line.close()  # so that stuck commands do not take up every place

    (beater := threading.Thread(target=beat, name="a command's beat", daemon=True)).start()
    try:
        yield
    finally:
        is_done.set()
        beater.join()


def _run_here(site: Site, function: Function, *args: Any, **kwargs: Any) -> Any:
    if not (site.link and function.__name__ in AT_THE_HUB):
        return function(site, *args, **kwargs)
    from palmgate.service.uplink.uplink import Uplink  # slow, so loaded only here

    with closing(Uplink(site, site.link, Loops(site.journal))):
        site.link.wait_until_current()
        return function(site, *args, **kwargs)


def _ask_daemon(state: Path, function: Function, *args: Any, **kwargs: Any) -> Any:
    files: list[BinaryIO] = []
    arguments = call_to_wire(function, args, kwargs, files)
    request = json.dumps({"function": _name(function), "with": arguments}).encode()
    try:
        with _dial(state) as line:
            socket.send_fds(line, [request[:1]], [file.fileno() for file in files])
            line.sendall(request[1:])
            line.shutdown(socket.SHUT_WR)
            answer = json.loads(_receive(line))
    except TimeoutError as error:
        raise DaemonError(f"the daemon does not answer: {_REMEDY}") from error
    except (OSError, json.JSONDecodeError) as error:
        raise DaemonError("the daemon stopped before it answered: check, then try again") from error
    if "stuck" in answer:
        raise DaemonError(f"the daemon is stuck on this command: {_REMEDY}")
    if "error" in answer:
        raise error_from_wire(answer)
    return from_wire(hints(function)["return"], answer["result"])


def _dial(state: Path) -> socket.socket:
    with ExitStack() as unless_connected, _socket_path(state) as path:
        line = unless_connected.enter_context(socket.socket(socket.AF_UNIX))
        # Python's own timeout would fail at once while the daemon's queue is full.
        patience = struct.pack("ll", *divmod(int(SILENCE_S * 1e6), 1_000_000))
        line.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, patience)
        try:
            line.connect(path)
        except BlockingIOError as error:
            raise DaemonError(f"the daemon does not answer: {_REMEDY}") from error
        line.settimeout(SILENCE_S)
        unless_connected.pop_all()
        return line


def _receive(line: socket.socket) -> bytes:
    return b"".join(iter(partial(line.recv, CHUNK_BYTES), b""))


def _name(function: Function) -> str:
    return f"{function.__module__}.{function.__name__}"


@contextmanager
def _socket_path(state: Path) -> Iterator[str]:
    """A short path to the socket, by way of a descriptor: Linux allows only 107 bytes."""
    folder = os.open(state, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET_FILE}"
    finally:
        os.close(folder)
